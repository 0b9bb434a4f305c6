"""Data augmentation with full stops that are hard to read: those of abbreviations, initials and numbers."""

import random
import re

from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.random_words import CONTENT, Change, RandomWords
from fronda_trainer.segmenter.tokens import Token, Tokens, capitalized, sign, with_gap

_VOWEL = re.compile("[aeiouàáèéìíòóùú]")


class FullStops(RandomWords):
    """Puts such a full stop inside a sentence, or at its end."""

    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        super().__init__(lexicon, rng)
        self._abbreviations = sorted(word for word in lexicon.abbreviations if len(word) > 1)
        short = {word: tags for word, tags in lexicon.tags.items() if word.isalpha() and len(word) > 1}
        self._answers = {word: tags["INTJ"] for word, tags in short.items() if tags["INTJ"] > 1}
        self.changes: dict[Change, float] = {
            self._abbreviation: 3,
            self._title: 2,
            self._citation: 1.5,
            self._initials: 1,
            self._final_letter: 1.4,
            self._final_abbreviation: 1.3,
            self._answer: 0.8,
            self._numbered: 0.7,
        }
        """With their weights."""

    def _shortened(self, is_title: bool, may_be_word: bool = False) -> Token:
        """A known abbreviation, the start of a noun, or a noun without most of its middle."""
        rng = self._rng
        while True:
            word, kind = self._word("NOUN"), rng.random()
            if kind < 0.25 and self._abbreviations:
                short = rng.choice(self._abbreviations)
                break
            if kind < 0.8:
                short = word[: rng.randint(2, 5)].rstrip("aeiou")
            else:
                short = word[0] + _VOWEL.sub("", word[1:-1])[: rng.randint(0, 2)] + word[-1]
            if (
                (len(short) > 1 and self._lexicon.counts[short] < 3)
                or (may_be_word and short)
                or rng.random() < 0.003
            ):
                break
        return Token((short.capitalize() if is_title else short) + ".", " ", "NOUN")

    def _abbreviation(self, tokens: Tokens) -> Tokens | None:
        if (i := self._place(tokens, *CONTENT, room=2)) is None:
            return None
        rng, is_title = self._rng, tokens[i].text[0].isupper() or self._rng.random() < 0.3
        short = [self._shortened(is_title) for _ in range(rng.choice((1, 1, 1, 2, 2, 3)))]
        if rng.random() < 0.15:
            short = [Token(f"{2 * letter.upper()}.", " ", "PROPN") for letter in self._letters(2)]
        return [*tokens[:i], *with_gap(short, tokens[i].gap), *tokens[i + 1 :]]

    def _title(self, tokens: Tokens) -> Tokens | None:
        """A noun becomes an abbreviated title and a name, or two names stand against each other."""
        if (i := self._place(tokens, "NOUN", "PROPN")) is None:
            return None
        rng, name = self._rng, Token(self._word("PROPN"), tokens[i].gap, "PROPN")
        if rng.random() < 0.1:
            name = name._replace(text=self._word("NOUN").capitalize())
        title = [self._shortened(not i or rng.random() < 0.6)]
        if tokens[i].tag == "PROPN" and rng.random() < 0.2:
            title = [tokens[i]._replace(gap=" "), Token(rng.choice(("v.", "vs.", "c.")), " ", "ADP")]
        return [*tokens[:i], *title, name, *tokens[i + 1 :]]

    def _citation(self, tokens: Tokens) -> Tokens | None:
        """As in laws and papers: abbreviations, each before a number, a numeral, a letter or a bracket."""
        if (i := self._place(tokens, "NOUN", "PROPN")) is None:
            return None
        rng, cited = self._rng, list[Token]()
        for _ in range(rng.choice((1, 1, 2, 3))):
            short = self._shortened(rng.random() < 0.3, may_be_word=rng.random() < 0.3)
            if rng.random() < 0.2:
                short = Token(f"{self._letters(1).upper()}.{self._shortened(True).text}", is_doubtful=True)
            value = rng.choice(
                (self._number(),) * 4 + (self._letters(1), rng.choice(("II", "III", "IV", "VI", "XI")))
            )
            number = [Token(value, "", "NUM")]
            if rng.random() < 0.15:
                opener, closer = rng.choice(("()", "[]"))
                number = [sign(opener, ""), Token(str(rng.randint(1900, 2030)), "", "NUM"), sign(closer, "")]
            cited += [short, *number, sign(",")] if rng.random() < 0.6 else [short, *with_gap(number, " ")]
        cited = cited[:-1] if cited[-1].text == "," else cited
        return [*tokens[:i], *with_gap(cited if i else capitalized(cited), tokens[i].gap), *tokens[i + 1 :]]

    def _initials(self, tokens: Tokens) -> Tokens | None:
        if (i := self._place(tokens, "PROPN")) is None:
            return None
        if self._rng.random() < 0.4:
            return [
                *tokens[:i],
                tokens[i]._replace(gap=" "),
                Token(self._rng.choice("IVX"), tokens[i].gap),
                *tokens[i + 1 :],
            ]
        initials = [Token(f"{letter.upper()}.", " ", "PROPN") for letter in self._letters(1, 1, 2)]
        return [*tokens[:i], *initials, tokens[i]._replace(text=self._word("PROPN")), *tokens[i + 1 :]]

    def _final_letter(self, tokens: Tokens) -> Tokens | None:
        """A sentence that ends in a number, or in a capital letter, as one about a king may."""
        if (i := self._place(tokens, "NOUN", "NOUN", "PROPN")) is None or i < 2:
            return None
        letter = self._rng.choice("IVX") if tokens[i].tag == "PROPN" else self._rng.choice("ABCDEIKXZ")
        last = self._rng.choice(
            (letter, letter, self._number(), f"{self._number()}.{self._rng.randrange(10)}")
        )
        return [
            *with_gap(tokens[: i + 1], " "),
            Token(last, "", "NOUN" if last == letter else "NUM"),
            sign("."),
        ]

    def _final_abbreviation(self, tokens: Tokens) -> Tokens | None:
        """One full stop ends both an abbreviation and the sentence."""
        if (i := self._place(tokens, "NOUN", "PROPN")) is None or i < 2:
            return None
        rng = self._rng
        i -= tokens[i - 1].tag == "DET" and rng.random() < 0.5  # The abbreviation is then the noun.
        dotted = "".join(f"{letter}." for letter in rng.choice(("am", "pm", self._letters(2, 3).upper())))
        endings = [
            [self._shortened(tokens[i].tag == "PROPN").text],
            [self._number(), dotted] if dotted.islower() else [dotted],
            [f"{2 * letter.upper()}." for letter in self._letters(2)],
            [word + "." for word in ("etc", "ecc") if word in self._lexicon.abbreviations][-1:] or [dotted],
        ]
        ending = [Token(text, is_doubtful=True) for text in rng.choice(endings)]
        return [*with_gap(tokens[: i + 1], " "), *ending]

    def _answer(self, tokens: Tokens) -> Tokens | None:
        """A sentence of one word, which looks like an abbreviation."""
        common = self._rng.choices(list(self._answers), list(self._answers.values())) if self._answers else []
        word = self._rng.choice([*common * 3, self._word("NOUN"), self._word("PROPN")])
        return capitalized([Token(word, ""), sign(".")])

    def _numbered(self, tokens: Tokens) -> Tokens | None:
        """The number of an article or a paragraph is no sentence by itself."""
        number = self._rng.choice(("{}.", "{}.", "{}.", "({})", "{})")).format(
            self._rng.choice((self._number(), self._rng.randrange(1500)))
        )
        return [Token(number, is_doubtful=True), *tokens] if tokens[0].text.istitle() else None
