"""Distant supervision: labels for raw text, where its spelling and the treebanks leave no doubt."""

from collections.abc import Iterator
from functools import cache

import regex

from fronda.segment.neural.rules import lowered
from fronda.text.atoms import SEPARATOR, WHOLE
from fronda.text.lines import PARAGRAPH_BREAK
from fronda_trainer.segmenter.clitics import Clitics
from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.tokens import PARAGRAPH, Token, Tokens, with_gap

_CHUNK = regex.compile(rf"[^{SEPARATOR}]+")
_PART = regex.compile(
    rf"{WHOLE.pattern} | \w+ (?: (?:[-'’./&] | (?<=\d)[,:](?=\d)) \w+ )* | \.{{2,}} | -{{2,}} | [!?]+ | \X",
    WHOLE.flags,
)
_ELIDED = regex.compile(r"(\p{L}+['’])(.+)")
_INVERTED = regex.compile(r"(.+?)((?:-t)?-(\p{L}+))")
_STOP = regex.compile(r"[.!?…]+")
_CLOSERS, _OPENERS = set("\"”»)]'’"), set("\"“«([‘'¿¡—–-―")


class RawText:
    """Reads one language's raw text as sentences of tokens."""

    def __init__(self, lexicon: Lexicon, clitics: Clitics) -> None:
        self._lexicon, self._clitics = lexicon, clitics
        self._of_chunk = cache(self._tokenize)

    def sentences(self, text: str) -> Iterator[Tokens]:
        for paragraph in PARAGRAPH_BREAK.split(text):
            if tokens := [token for chunk in _CHUNK.findall(paragraph) for token in self._of_chunk(chunk)]:
                yield from self._split(with_gap(tokens, PARAGRAPH))

    def _tokenize(self, chunk: str) -> Tokens:
        tokens = list[Token]()
        for part in _PART.findall(chunk):
            word = lowered(tokens[-1].text) if tokens else ""
            if (
                part == "."
                and (word in self._lexicon.abbreviations or "." in word[:3] or len(word) == 1)
                and word[-1:].isalpha()
            ):
                tokens[-1] = Token(tokens[-1].text + part, "", is_doubtful=len(word) == 1 or "." in word)
            elif part == "." and word.isalpha() and self._lexicon.may_be_abbreviation(word):
                tokens[-1] = Token(tokens[-1].text + part, "", is_doubtful=True, may_end=True)
            elif part in "'’" and word.isalpha():  # It is a quote, or else the word's own.
                tokens[-1:] = [tokens[-1]._replace(is_doubtful=True), Token(part, "", is_doubtful=True)]
            else:
                tokens += self._words(part)
        return with_gap(tokens, " ")

    def _words(self, text: str) -> Tokens:
        word, lexicon = lowered(text), self._lexicon
        if analyses := lexicon.analyses(word) or (word.isalpha() and self._clitics.analyses(word)):
            is_sure = len(analyses) == 1 and word != "'" and not word.isdecimal()
            is_name = text.istitle() and not lexicon.is_function_word(word)
            return [Token(text, "", None if is_name else lexicon.tag(word), analyses[0], not is_sure)]
        if (match := _ELIDED.fullmatch(text)) and lexicon.counts[lowered(match[1])] > 2:
            return self._words(match[1]) + self._words(match[2])
        if lexicon.splits_pronouns and (match := _INVERTED.fullmatch(text)):
            host, pronoun = lowered(match[1]), lexicon.tags.get(lowered(match[3]))
            if pronoun and pronoun["PRON"] > 2 and lexicon.tag(host) in (None, "VERB", "AUX"):
                return [*self._words(match[1]), Token(match[2], "", "PRON")]
        is_compound = (
            lexicon.keeps_hyphens and word.replace("-", "").isalpha() and len(word.rpartition("-")[2]) > 2
        )
        return [Token(text, "", is_doubtful=not (is_compound or len(text) == 1))]

    def _split(self, tokens: Tokens) -> Iterator[Tokens]:
        start = 0
        for i, token in enumerate(tokens):
            if token.text[-1] not in ".!?…:" or i < start:
                continue
            last = i
            while last + 1 < len(tokens) and _closes(tokens[last], tokens[last + 1]):
                last += 1
            following = [t.text for t in tokens[last + 1 : last + 6] if t.text not in _OPENERS]
            if not following or not tokens[last].gap:
                continue
            ends = self._ends(token.text, tokens[last].text, tokens[last + 1].text, following)
            if ends:
                yield tokens[start : last + 1]
                start = last + 1
            elif ends is None:
                tokens[last] = tokens[last]._replace(may_end=True)
        yield tokens[start:]

    def _ends(self, stop: str, last: str, first: str, following: list[str]) -> bool | None:
        """Whether a sentence ends after `last`, which is `stop` or a quote or a bracket after it; None if in doubt."""
        word, lexicon = following[0], self._lexicon
        if stop == ":":
            return None if first[0].isupper() else False
        if not _STOP.fullmatch(stop):  # an abbreviation or an initial
            if not word.istitle() or word.endswith("."):
                return False
            return lexicon.is_function_word(lowered(word)) or (None if first != word else False)
        if not word[0].isupper():
            return None if stop == "." or word[0].isdigit() else False
        has_speech_tag = any(text in lexicon.speech_verbs for text in following[1:3])
        return not (stop != "." and last in _CLOSERS and has_speech_tag)


def _closes(token: Token, following: Token) -> bool:
    """Whether `following` still belongs to the sentence that a sign has ended."""
    text = following.text
    return text == "»" or bool(_STOP.fullmatch(text)) or (text in _CLOSERS and not token.gap)
