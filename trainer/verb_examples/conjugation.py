"""Italian, French and Spanish verb forms, from tables of endings. A dictionary chooses among the possible stems."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fronda.methods.pointer.dictionary import load_dictionary
from fronda.ud.word import Word

Tense = tuple[str, str | None]
"""The values of Mood and Tense."""
PRESENT, SUBJUNCTIVE = ("Ind", "Pres"), ("Sub", "Pres")

# By tense, and then by the infinitive's ending: the endings of the six persons. "-" is a form that is not made.
_ENDINGS: dict[str, dict[Tense, dict[str, str]]] = {
    "es": {
        PRESENT: {"ar": "o as a amos áis an", "er": "o es e emos éis en", "ir": "o es e imos ís en"},
        SUBJUNCTIVE: {"ar": "e es e emos éis en", "er ir": "a as a amos áis an"},
        ("Ind", "Imp"): {"ar": "aba abas aba ábamos abais aban", "er ir": "ía ías ía íamos íais ían"},
        ("Ind", "Past"): {"ar": "é aste ó - asteis aron", "er ir": "í iste ió - isteis ieron"},
        ("Ind", "Fut"): {"r": "ré rás rá remos réis rán"},
        ("Cnd", None): {"r": "ría rías ría ríamos ríais rían"},
        ("Sub", "Imp"): {
            "ar": "ara aras ara áramos arais aran",
            "er ir": "iera ieras iera iéramos ierais ieran",
        },
    },
    "fr": {
        PRESENT: {"er": "e es e ons ez ent", "oir ir re": "s s t ons ez ent"},
        SUBJUNCTIVE: {"er oir ir re": "e es e ions iez ent"},
        ("Ind", "Imp"): {"er oir ir re": "ais ais ait ions iez aient"},
        ("Ind", "Past"): {"er": "ai as a âmes âtes èrent"},
        ("Ind", "Fut"): {"r re": "rai ras ra rons rez ront"},
        ("Cnd", "Pres"): {"r re": "rais rais rait rions riez raient"},
    },
    "it": {
        PRESENT: {"are": "o i a iamo ate ano", "ere": "o i e iamo ete ono", "ire": "o i e iamo ite ono"},
        SUBJUNCTIVE: {"are": "i i i iamo iate ino", "ere ire": "a a a iamo iate ano"},
        ("Ind", "Imp"): {"re": "vo vi va vamo vate vano"},
        ("Ind", "Past"): {"are": "ai asti ò ammo aste arono", "ire": "ii isti ì immo iste irono"},
        ("Ind", "Fut"): {
            "are ere": "erò erai erà eremo erete eranno",
            "ire": "irò irai irà iremo irete iranno",
        },
        ("Cnd", "Pres"): {
            "are ere": "erei eresti erebbe eremmo ereste erebbero",
            "ire": "irei iresti irebbe iremmo ireste irebbero",
        },
    },
}
# Changes that a stem may undergo, as patterns and their replacements.
_VOWELS = {
    "es": [(r"e([^aeiou]*u?)$", r"ie\1"), (r"[ou]([^aeiou]+)$", r"ue\1"), (r"e([^aeiou]*u?)$", r"i\1")],
    "fr": [(r"[eé]([^aeiou]+)$", r"è\1"), (r"e([lt])$", r"e\1\1"), ("y$", "i")],
    "it": [],
}
_CONSONANTS = {
    "es": [
        ("c$", "qu"),
        ("g$", "gu"),
        ("z$", "c"),
        ("c$", "zc"),
        ("g$", "j"),
        ("gu$", "g"),
        ("(?<=[nl])$", "g"),
    ],
    "fr": [("c$", "ç"), ("g$", "ge"), ("$", "iss"), ("$", "i"), ("[tmv]$", "")],
    "it": [("(?<=[cg])$", "h"), ("i$", ""), ("$", "isc")],
}


class Conjugator:
    """Makes the forms of one language's verbs. An irregular stem is known if the treebanks have it in that tense."""

    def __init__(self, lang: str, words: Iterable[Word]) -> None:
        self._lang, self._dictionary, self.tenses = lang, load_dictionary(lang), list(_ENDINGS[lang])
        self._seen = defaultdict[tuple[str, Tense], set[str]](set)
        for word in words:
            features, form = word.features or {}, word.form.lower()
            tense = features.get("Mood", ""), features.get("Tense")
            if word.lemma and tense in self.tenses and (found := self._endings(word.lemma, tense)):
                endings = [end for end in (found[1][2], found[1][5]) if form.endswith(end)]
                stems = [form.removesuffix(end) for end in endings if features.get("Person") == "3"]
                self._seen[word.lemma, tense].update(stems[-1:])

    def form(self, lemma: str, tense: Tense, person: int) -> str | None:
        """`person` counts from 0 to 5. None, unless the dictionary leaves no doubt."""
        if not (found := self._endings(lemma, tense)) or (ending := found[1][person]) == "-":
            return None
        stem = found[0]
        if self._lang == "fr" and ending in ("s", "t"):  # Its stem would also make forms of the past.
            stems = set(self._seen[lemma, tense]) or {stem + "i" * lemma.endswith("ir")}
        else:
            stems = {*self._changed(stem), *self._seen[lemma, tense]}
        forms = {form for own in stems if self._dictionary.lemma(form := own + ending) == lemma}
        if forms:
            return forms.pop() if len(forms) == 1 else None
        is_regular = stems >= {stem} and self._dictionary.lemma(stem + found[1][5]) == lemma
        return stem + ending if is_regular and self._dictionary.is_word(stem + ending) else None

    def _endings(self, lemma: str, tense: Tense) -> tuple[str, list[str]] | None:
        """The regular stem, and the endings that it takes."""
        for classes, endings in _ENDINGS[self._lang][tense].items():
            for ending in classes.split():
                if lemma.endswith(ending):
                    return lemma.removesuffix(ending), endings.split()
        return None

    def _changed(self, stem: str) -> Iterator[str]:
        for own in [stem, *(re.sub(*change, stem) for change in _VOWELS[self._lang])]:
            yield own
            yield from (re.sub(*change, own) for change in _CONSONANTS[self._lang])
