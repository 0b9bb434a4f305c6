"""`keep_whole`: the user's strings that are one token, whichever segmenter has cut the text."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, count

from fronda.segment.protocol import Segment
from fronda.text.lines import LineBreaks, certain_ends
from fronda.text.normalize import normalize_phrase
from fronda.ud.word import Span

_Token = tuple[Span, bool]
"""A token, and whether a sentence ends after it."""
_SEGMENT_TOKENS = 1000


class KeepWhole:
    """Joins the tokens that spell one of the strings. The longest wins, and a space in it stands for any gap."""

    def __init__(self, strings: Iterable[str]) -> None:
        self.strings = frozenset(map(normalize_phrase, strings))
        self._sorted = sorted(self.strings)

    def apply(self, segments: Iterator[Segment], text: str, line_breaks: LineBreaks) -> Iterator[Segment]:
        if not self._sorted:
            yield from segments
            return
        tokens = ((span, ends and span is spans[-1]) for spans, ends in segments for span in spans)
        found = list[Span]()
        for span, ends_sentence in self._joined(tokens, text, line_breaks):
            found.append(span)
            if ends_sentence or len(found) == _SEGMENT_TOKENS:
                yield Segment(found, ends_sentence)
                found = []
        if found:
            yield Segment(found, False)

    def _joined(self, tokens: Iterator[_Token], text: str, line_breaks: LineBreaks) -> Iterator[_Token]:
        ahead, is_end = deque[_Token](), certain_ends(line_breaks).search

        def has(index: int) -> bool:
            """Whether there is such a token ahead, with no certain end of a sentence before it."""
            if index == len(ahead) and (token := next(tokens, None)):
                ahead.append(token)
            return index < len(ahead) and not (
                index and is_end(text, ahead[index - 1][0][1], ahead[index][0][0])
            )

        while has(0):
            start, match = ahead[0][0][0], None
            for last in count():
                if not has(last):
                    break
                for end in _word_ends(ahead[last][0], text):
                    phrase = normalize_phrase(text[start:end])
                    nearest = self._sorted[min(bisect_left(self._sorted, phrase), len(self._sorted) - 1)]
                    match = (last, end) if nearest == phrase else match
                if not nearest.startswith(phrase):
                    break
            if match is None:
                yield ahead.popleft()
                continue
            last, end = match
            is_last = not has(last + 1)
            *_, (span, ends_sentence) = (ahead.popleft() for _ in range(last + 1))
            if rest := _after(span, end):
                ahead.appendleft((rest, ends_sentence))
            yield (start, end, ()), not rest and ends_sentence and (is_last or text[end - 1] != ".")


def _word_ends(span: Span, text: str) -> list[int]:
    """The token's end. A string may also end before a clitic with an apostrophe, as `New York` does before `'s`."""
    start, end, words = span
    if "".join(words) != text[start:end]:
        return [end]
    cuts = accumulate(map(len, words), initial=start)
    return [*(cut for cut in cuts if start < cut < end and text[cut] in "'’"), end]


def _after(span: Span, cut: int) -> Span | None:
    """What is left of a token after the word that ends at `cut`."""
    start, end, words = span
    rest = [word for word, at in zip(words, accumulate(map(len, words), initial=start)) if at >= cut]
    return (cut, end, rest if len(rest) > 1 else ()) if cut < end else None
