"""What the treebanks and the raw text of one language say about its words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from fronda.segment.neural.rules import lowered
from fronda.store.segmenter import EditRule
from fronda_trainer.segmenter.tokens import CLOSED_CLASSES, Tokens

_WORD = regex.compile(r"(\p{L}+)(\.(?!\.) ?[\p{Ll}\d,]?)?")
_SPEECH_TAG = regex.compile(r",[\"”] (?:I|s?he|\p{Lu}\p{Ll}+) (\p{Ll}+)[.,]")
_AGREEMENT = 0.9


class Lexicon:
    """Counts of one language's tokens, all in lower case."""

    def __init__(self, sentences: Iterable[Tokens], raw_text: str) -> None:
        self.tags = defaultdict[str, Counter[str | None]](Counter)
        self.rules = defaultdict[str, Counter[EditRule | None]](Counter)
        self.counts = Counter[str]()
        by_tag = defaultdict[str | None, dict[str, None]](dict)
        for (text, tag, rule), n in Counter((t.text, t.tag, t.rule) for s in sentences for t in s).items():
            word = lowered(text)
            self.tags[word][tag] += n
            self.rules[word][rule] += n
            self.counts[word] += n
            if text.isalpha() and not rule and (text.istitle() if tag == "PROPN" else text.islower()):
                by_tag[tag][text] = None
        self.words = {tag: list(words) for tag, words in by_tag.items()}
        """By UPOS, as they are written."""
        compounds = (word for word in self.tags if "-" in word.strip("-") and word.replace("-", "").isalpha())
        self.keeps_hyphens = sum(self.counts[word] for word in compounds) > self.counts["-"]
        """Whether a compound with a hyphen is usually one token."""
        self.splits_pronouns = sum(n["PRON"] for word, n in self.tags.items() if word.startswith("-")) > 20
        """Whether a pronoun after a verb and a hyphen is a token, as in French."""
        self._stopped, self._going_on = Counter[str](), Counter[str]()
        for (word, stop), n in Counter(_WORD.findall(raw_text)).items():
            word = word.lower()
            self.counts[word] += n
            self._stopped[word] += n * bool(stop)
            self._going_on[word] += n * bool(stop.strip(". "))
        stems = {*self._stopped, *(word[:-1] for word in self.tags if word.endswith("."))}
        self.abbreviations = {word for word in stems if word.isalpha() and self._is_abbreviation(word)}
        """Without their full stop."""
        verbs = Counter(_SPEECH_TAG.findall(raw_text))
        self.speech_verbs = sorted(verb for verb, n in verbs.items() if n > 1)
        """Those that follow their subject after a quotation."""

    def _is_abbreviation(self, word: str) -> bool:
        """As in Punkt (Kiss and Strunk, 2006), a short word that nearly always has a full stop is one."""
        stopped, labelled = self._stopped[word], self.counts[word + "."]
        if labelled:
            return labelled + stopped >= 0.4 * (labelled + self.counts[word])
        return len(word) <= 5 and stopped >= max(0.8 * self.counts[word], 2 if self._going_on[word] else 6)

    def may_be_abbreviation(self, word: str) -> bool:
        return len(word) <= 6 and self._stopped[word] >= 0.6 * self.counts[word]

    def tag(self, word: str) -> str | None:
        """Its UPOS, if it nearly always has the same."""
        if word in self.tags:
            tag, n = self.tags[word].most_common(1)[0]
            if n >= _AGREEMENT * self.tags[word].total():
                return tag
        return None

    def is_function_word(self, word: str) -> bool:
        tags = self.tags.get(word, Counter())
        return tags.total() >= 5 and sum(tags[tag] for tag in (*CLOSED_CLASSES, "ADV")) >= 0.8 * tags.total()

    def analyses(self, word: str) -> list[EditRule | None]:
        """The ways in which the treebanks split it, less their slips. None is one word."""
        found = self.rules.get(word, Counter())
        return [rule for rule, n in found.most_common() if n > (1 - _AGREEMENT) * found.total()]
