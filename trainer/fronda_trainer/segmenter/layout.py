"""Data augmentation across sentences: dialogue, careless typing, and the choice of a layout."""

import random
from collections.abc import Callable

from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.lines import Lines
from fronda_trainer.segmenter.tokens import (
    FULL_STOPS,
    PARAGRAPH,
    Token,
    Tokens,
    capitalized,
    phrase,
    sign,
    with_gap,
    without_stop,
)

_QUOTES = [
    ('"', '"', ""),
    ("“", "”", ""),
    ("«", "»", ""),
    ("«", "»", " "),
    ("‘", "’", ""),
    ("'", "'", ""),
    ("„", "“", ""),
]
_QUOTE_WEIGHTS = (4, 4, 3, 3, 1, 1, 0.5)


class Layout:
    """Lays consecutive sentences out as people do. Each method takes sentences and returns others."""

    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        self._lexicon, self._rng, self._lines = lexicon, rng, Lines(lexicon, rng)

    def __call__(self, sentences: list[Tokens]) -> list[Tokens]:
        rng, lines = self._rng, self._lines
        layouts: list[Callable[[list[Tokens]], list[Tokens]]] = [
            list,
            self._careless,
            self._dialogue,
            lines.plain,
            lines.headings,
            lines.items,
            lines.markdown,
            lines.broken,
            self._fragments,
        ]
        (layout,) = rng.choices(layouts, (45, 14, 9, 6, 8, 8, 2, 5, 4))
        sentences = layout(sentences)
        is_wrapped = rng.random() < (0.05 if layout == lines.plain else 0.2)
        return lines.wrapped(sentences) if is_wrapped else sentences

    def _fragments(self, sentences: list[Tokens]) -> list[Tokens]:
        """A word or a few with no context, as in a query or a cell, in any case. Many are multiword tokens."""
        rng = self._rng
        words = [
            token
            for tokens in sentences
            for token in tokens
            if token.text.isalpha() and not token.is_doubtful
        ]
        words += [token for token in words if token.rule] * 6
        found = []
        for _ in range(len(words) // 3):
            case, some = (
                rng.choice((str.lower, str.lower, str.capitalize, str.upper)),
                rng.choices(words, k=rng.choice((1, 1, 2, 3))),
            )
            found.append(
                with_gap([token._replace(text=case(token.text), gap=" ") for token in some], PARAGRAPH)
            )
        return found or sentences

    def _careless(self, sentences: list[Tokens]) -> list[Tokens]:
        """Lost spaces and full stops, one case throughout, and other signs at the end."""
        rng, kind, found = self._rng, self._rng.random(), list[Tokens]()
        for tokens, following in zip(sentences, [*sentences[1:], sentences[0]]):
            first, gap = following[0], tokens[-1].gap
            has_stop = len(tokens) > 1 and tokens[-1].text == "." and gap == " "
            if kind < 0.3:
                tokens = [token._replace(text=token.text.lower()) for token in tokens]
                if has_stop and rng.random() < 0.15:
                    tokens[-1] = sign("?")
            elif kind < 0.38:
                tokens = [token._replace(text=token.text.upper()) for token in tokens]
            elif rng.random() < 0.5 or not first.text.istitle():
                pass
            elif kind < 0.5:
                tokens = with_gap(tokens, "") if gap == " " and tokens[-1].text in FULL_STOPS else tokens
            elif kind < 0.6:
                tokens = (
                    [*tokens[:-1], sign(rng.choice(("...", "...", "…", "!", "!!")))] if has_stop else tokens
                )
            elif kind < 0.66 and has_stop:
                tokens = [sign("(", ""), *with_gap(tokens, ""), sign(")")]
            elif has_stop and self._lexicon.is_function_word(first.text.lower()) and first.text != "I":
                if kind < 0.75:
                    tokens = [*tokens[:-1], sign(";")]
                else:
                    tokens = (
                        without_stop(tokens) if kind < 0.86 else capitalized(phrase(tokens, 8, self._rng))
                    )
            found.append(tokens)
        return found

    def _dialogue(self, sentences: list[Tokens]) -> list[Tokens]:
        """A speech tag belongs to the sentence that it follows, and a closing quote to the one that it closes."""
        rng, found = self._rng, list[Tokens]()
        opener, closer, inside = rng.choices(_QUOTES, _QUOTE_WEIGHTS)[0]
        if has_dashes := rng.random() < 0.25:
            opener = closer = rng.choice("—–-")
            inside = rng.choice(("", " "))
        sentences = list(sentences)
        while sentences:
            count = rng.choice((1, 1, 2))
            speech, sentences = [self._exclaimed(tokens) for tokens in sentences[:count]], sentences[count:]
            gap, last = speech[-1][-1].gap, speech[-1][-1].text
            if (
                rng.random() < 0.3
                or last not in FULL_STOPS
                or any(t.text in '"«»“”' for s in speech for t in s)
            ):
                found += speech
                continue
            speech[0] = [sign(opener, inside), *speech[0]]
            kind = rng.random()
            if kind < 0.45:
                said = without_stop(speech[-1]) if last == "." else speech[-1]
                said = [*with_gap(said, ""), sign(",")] if last == "." and not has_dashes else said
                ending = [
                    sign(closer, inside if has_dashes else " "),
                    *self._speech_tag(speech[0][1:]),
                    sign(".", gap),
                ]
                speech[-1] = [*with_gap(said, " " if has_dashes else inside), *ending]
            elif not has_dashes:
                speech[-1] = [*with_gap(speech[-1], inside), sign(closer, gap)]
                if kind < 0.6:
                    speech[0] = [
                        *with_gap(capitalized(phrase(speech[0][1:], 6, self._rng)), inside),
                        sign(":"),
                        *speech[0],
                    ]
            found += speech
        return found

    def _exclaimed(self, tokens: Tokens) -> Tokens:
        if len(tokens) < 2 or tokens[-1].text != "." or self._rng.random() < 0.5:
            return tokens
        said = capitalized(phrase(tokens, 7, self._rng)) if self._rng.random() < 0.5 else tokens[:-1]
        return [
            *with_gap(said, " " * (self._rng.random() < 0.2)),
            sign(self._rng.choice("?!"), tokens[-1].gap),
        ]

    def _speech_tag(self, tokens: Tokens) -> Tokens:
        rng, lexicon = self._rng, self._lexicon
        name = Token(rng.choice(lexicon.words.get("PROPN", ["X"])), " ", "PROPN")
        if len(lexicon.speech_verbs) > 5 and rng.random() < 0.6:
            verb = Token(rng.choice(lexicon.speech_verbs), "", "VERB")
            return [Token("I", " ", "PRON") if rng.random() < 0.2 else name, verb]
        return [
            Token(rng.choice(lexicon.words.get("VERB", [tokens[0].text.lower()])), " ", "VERB"),
            name._replace(gap=""),
        ]
