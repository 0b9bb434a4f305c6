"""Data augmentation with line breaks: headings, lists, Markdown, verse and wrapped prose."""

import random
import string
from itertools import accumulate, pairwise

from fronda_trainer.segmenter.lexicon import Lexicon
from fronda_trainer.segmenter.tokens import (
    FULL_STOPS,
    NOMINAL,
    PARAGRAPH,
    Token,
    Tokens,
    capitalized,
    phrase,
    sign,
    with_gap,
    without_stop,
)

_BULLETS = ("-", "-", "-", "*", "*", "•", "•", "–", "+", "·", "▪", ">")
_NUMERALS = ("i", "ii", "iii", "iv", "v")


class Lines:
    """Each method takes consecutive sentences, and returns them on lines."""

    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        self._lexicon, self._rng = lexicon, rng

    def plain(self, sentences: list[Tokens]) -> list[Tokens]:
        """A sentence, a paragraph or a few words on each line."""
        rng, kind = self._rng, self._rng.random()
        if kind < 0.3:
            return [
                with_gap(s, "\n") if s[-1].gap == PARAGRAPH or rng.random() < 0.4 else s for s in sentences
            ]
        if kind < 0.6:
            sentences = [phrase(tokens, 7, self._rng) for tokens in sentences * 2]
            if kind < 0.52:
                sentences = list(map(capitalized, sentences))
            else:  # Words in lower case, each line with at most three, are not wrapped prose.
                sentences = [tokens for tokens in sentences if len(tokens) <= 3] or sentences[:1]
        elif kind < 0.72:
            sentences = list(map(without_stop, sentences))
        return [with_gap(tokens, "\n") for tokens in sentences]

    def broken(self, sentences: list[Tokens]) -> list[Tokens]:
        """As in verse or subtitles, a sentence goes on in lower case after a line of any length."""
        rng, found = self._rng, list[Tokens]()
        for tokens in sentences:
            if rng.random() < 0.5 and len(tokens) > 8 and tokens[-1].text in FULL_STOPS:
                start = tokens[: rng.randint(3, 7)]
                tokens = [*with_gap(start, ""), tokens[-1]] if start[-1].text.isalpha() else tokens
            share = rng.choice((0.1, 0.2, 0.4)) * tokens[0].text[0].isupper()
            broken = [
                token._replace(gap="\n")
                if token.gap == " " and after.text.islower() and rng.random() < share
                else token
                for token, after in pairwise(tokens)
            ]
            found.append(with_gap([*broken, tokens[-1]], rng.choice((PARAGRAPH, PARAGRAPH, "\n", " "))))
        return found

    def headings(self, sentences: list[Tokens]) -> list[Tokens]:
        rng, found = self._rng, list[Tokens]()
        for i, tokens in enumerate(sentences):
            if not i or rng.random() < 0.2:
                heading, kind = capitalized(phrase(rng.choice(sentences), 10, self._rng)), rng.random()
                if kind < 0.3:
                    case = str.upper if kind < 0.15 else str.capitalize
                    heading = [
                        t._replace(text=case(t.text)) if t.tag in NOMINAL or kind < 0.15 else t
                        for t in heading
                    ]
                if rng.random() < 0.35:
                    number = f"{rng.randint(1, 12)}{rng.choice(('.', '.', '', '.1', '.2.'))}"
                    heading = [
                        Token(number, is_doubtful=True)
                        if rng.random() < 0.4
                        else sign("#" * rng.randint(1, 4)),
                        *heading,
                    ]
                elif rng.random() < 0.15:
                    heading = [*heading, Token(rng.choice((str(rng.randint(1, 60)), "II", "IV")), " ", "NUM")]
                found[-1:] = [with_gap(before, "\n") for before in found[-1:]]
                found.append(with_gap(heading, "\n"))
                if rng.random() < 0.05:
                    found.append([sign(rng.choice("=-") * rng.randint(3, 20), "\n")])
            found.append(tokens)
        return found

    def items(self, sentences: list[Tokens]) -> list[Tokens]:
        rng = self._rng
        found = [with_gap(sentences[0], "\n")] if rng.random() < 0.5 else []
        if found and rng.random() < 0.7:
            found = [[*with_gap(without_stop(found[0]), ""), sign(":", "\n")]]
        pattern = rng.choice(("{}.", "{}.", "{}.", "{})", "{})", "({})", "{}. -", "{}°"))
        numbers = rng.choice(
            (range(1, 99), range(1, 99), string.ascii_lowercase, _NUMERALS, list(map(str.upper, _NUMERALS)))
        )
        bullet = rng.choice(_BULLETS) if rng.random() < 0.5 else None
        are_short, are_lower, ending = (
            rng.random() < 0.65,
            rng.random() < 0.35,
            rng.choice(("", "", "", ";", ",", ".")),
        )
        for number, tokens in zip(numbers, sentences * (1 + are_short)):
            item = phrase(tokens, 12, self._rng) if are_short else without_stop(tokens)
            first = item[0]
            item = [first._replace(text=first.text.lower()), *item[1:]] if are_lower else capitalized(item)
            if ending and item[-1].tag != "PUNCT" and rng.random() < 0.9:
                item = [*with_gap(item, ""), sign(ending)]
            found.append([Token(bullet or pattern.format(number), is_doubtful=True), *with_gap(item, "\n")])
        if ending == "." and not bullet and rng.random() < 0.3:  # numbered paragraphs that run on
            return [with_gap(tokens, " ") for tokens in found]
        return [*found, sentences[-1]] if rng.random() < 0.3 else found

    def markdown(self, sentences: list[Tokens]) -> list[Tokens]:
        """A block of code or a table between sentences. Each of its lines stands alone."""
        rng, nouns = self._rng, self._lexicon.words.get("NOUN", ["x"])

        def command() -> Tokens:
            patterns = rng.choices(
                ("{}", "{}", "{}", "--{}", "{}.{}", "{}({})", "{} = {}", "{}/{}"), k=rng.randint(1, 4)
            )
            words = [pattern.format(*rng.choices(nouns, k=2)) for pattern in patterns]
            return [Token(text, is_doubtful=not text.isalpha()) for text in [*prompt, *words]]

        def row() -> Tokens:
            cells = (phrase(rng.choice(sentences), 3, self._rng)[:4] for _ in range(2))
            return [sign("|"), *(token for cell in cells for token in [*with_gap(cell, " "), sign("|")])]

        prompt = rng.choice(([], [], ["$"], [">>>"]))
        if rng.random() < 0.6:
            fence = [sign("```", ""), Token(rng.choice(nouns))] if rng.random() < 0.7 else [sign("```")]
            lines = [fence, *(command() for _ in range(rng.randint(1, 5))), [sign("```")]]
        else:
            lines = [
                row(),
                [Token("|---|---|", is_doubtful=True)],
                *(row() for _ in range(rng.randint(1, 4))),
            ]
        gap = rng.choice(("\n", PARAGRAPH))
        return [
            with_gap(sentences[0], gap),
            *(with_gap(line, "\n") for line in lines[:-1]),
            with_gap(lines[-1], gap),
            *sentences[1:],
        ]

    def wrapped(self, sentences: list[Tokens]) -> list[Tokens]:
        """Lines of at most some width. With a proportional font or a careless hand, that varies."""
        rng = self._rng
        width = rng.choice(
            (rng.randint(60, 82), rng.randint(60, 82), rng.randint(80, 122), rng.randint(20, 60))
        )
        slack = rng.choice((0, 0, 0.1, 0.3))
        # The hard places to break a line are before a name or a number, so a width is sought that breaks there.
        first = sentences[0]
        columns = zip(accumulate(len(token.text + token.gap) for token in first), first[1:])
        hard = [
            column
            for column, token in columns
            if 45 < column < 110 and not token.text[0].islower() and token.tag != "PUNCT"
        ]
        width = rng.choice(hard) if hard and rng.random() < 0.6 else width
        found = [list(tokens) for tokens in sentences]
        column, limit, space = 0, float(width), None  # the last space in the line, and the column after it
        for tokens in found:
            for i, token in enumerate(tokens):
                column += len(token.text)
                if column > limit and space:
                    before, at, used = space
                    before[at] = before[at]._replace(gap="\n")
                    column, limit, space = column - used, width * (1 - slack * rng.random()), None
                if token.gap == " ":
                    column += 1
                    space = tokens, i, column
                elif token.gap:
                    column, space = 0, None
                elif token.text[-1] >= "\u2e80":  # Chinese and Japanese lines break anywhere.
                    space = tokens, i, column
        return found
