"""Examples of the verb forms that treebanks lack: `python trainer/verb_examples OUT FOLLOWED.conllu OTHER.conllu...`.

Short verb phrases of the treebanks are put into other persons, tenses and moods, and adjectives into the superlative.
English auxiliaries are contracted. The sentences and their trees are made by rule, and count as model-labelled.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from conjugation import PRESENT, SUBJUNCTIVE, Conjugator, Tense
from contractions import contracted

from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Word
from fronda_trainer.treebank import Treebank

SENTENCES = 7000
_PRONOUNS = {
    "es": "yo tú él nosotros - ellos",
    "fr": "je tu il nous vous ils",
    "it": "io tu lui noi voi loro",
}
_OPENERS = {"es": "ahora luego entonces", "fr": "maintenant alors puis", "it": "ora poi allora"}
_CONDITIONS = {"es": "cuando", "fr": "quand", "it": "quando"}
_NO_IMPERATIVE = {
    "es": r".*(tener|poner|venir|hacer|decir|salir|haber|poder|deber|soler)|ir|ser|estar",
    "fr": r"pouvoir|devoir|falloir|vouloir|savoir|avoir|être|aller|agir",
    "it": r"potere|dovere|volere|sapere|avere|essere|dire|fare|andare|dare|stare",
}


@dataclass
class Node:
    """A word with its dependents on each side."""

    word: Word
    left: list["Node"] = field(default_factory=list)
    right: list["Node"] = field(default_factory=list)

    @classmethod
    def of(cls, sentence: Sentence, word: Word) -> "Node":
        children = [cls.of(sentence, child) for child in sentence.children(word)]
        left = [child for child in children if child.word.id < word.id]
        return cls(word, left, children[len(left) :])

    def nodes(self) -> Iterator["Node"]:
        for child in self.left:
            yield from child.nodes()
        yield self
        for child in self.right:
            yield from child.nodes()

    def sentence(self) -> Sentence:
        nodes = list(self.nodes())
        heads = {id(child): i for i, node in enumerate(nodes, 1) for child in node.left + node.right}
        forms = [node.word.form for node in nodes]
        first = next(i for i, form in enumerate(forms) if form != "¿")
        forms[first] = forms[first][0].upper() + forms[first][1:]
        found = Sentence.from_words(forms)
        for word, node in zip(found.words, nodes):
            word.lemma, word.upos, word.feats = node.word.lemma, node.word.upos, node.word.feats
            word.head = heads.get(id(node), 0)
            word.deprel = node.word.deprel if word.head else "root"
        return found


class Examples:
    """Makes sentences in one language, with the function words as its followed treebank labels them."""

    def __init__(self, treebanks: list[Treebank]) -> None:
        self._lang, self._rng = treebanks[0].lang, random.Random(0)
        self._sentences = [sentence for treebank in treebanks for sentence in treebank.sentences]
        self._conjugator = Conjugator(self._lang, (w for s in self._sentences for w in s.words))
        self._analyses = defaultdict[tuple[str, str | None], Counter[tuple[str | None, str | None]]](Counter)
        for treebank in treebanks:
            for word in treebank.all_words():
                weight = 1000 if treebank is treebanks[0] else 1
                self._analyses[word.form.lower(), word.upos][word.lemma, word.feats] += weight
        self._phrases = defaultdict[str, list[list[Node]]](list)
        for sentence in self._sentences:
            for verb in (word for word in sentence.words if word.upos == "VERB" and word.lemma):
                self._phrases[verb.lemma or ""] += _complements(Node.of(sentence, verb))
        self._verbs = [verb for verb, some in self._phrases.items() for _ in range(round(len(some) ** 0.6))]

    def make(self) -> Iterator[Sentence]:
        while True:
            kinds = [self._command, self._statement, self._complex, self._superlative]
            if root := self._rng.choices(kinds, [5, 8, 3, self._lang != "fr"])[0]():
                yield root.sentence()

    def _leaf(self, form: str, upos: str, deprel: str, feats: str | None = None) -> Node:
        ((lemma, feats), _), *_ = self._analyses[form, upos].most_common(1) or [((form, feats), 0)]
        return Node(Word(0, form, lemma, upos, feats=feats, deprel=deprel))

    def _verb(self, lemma: str, form: str | None, tense: Tense, person: int) -> Node | None:
        features = [f"Mood={tense[0]}", _person(person), tense[1] and f"Tense={tense[1]}", "VerbForm=Fin"]
        word = Word(0, form or "", lemma, "VERB", feats="|".join(filter(None, features)))
        return Node(word, [], list(self._rng.choice(self._phrases[lemma]))) if form else None

    def _clause(self, tense: Tense, may_invert: bool = False) -> Node | None:
        lemma, person = self._rng.choice(self._verbs), self._rng.choices(range(6), [3, 9, 2, 1, 3, 1])[0]
        if not (verb := self._verb(lemma, self._conjugator.form(lemma, tense, person), tense, person)):
            return None
        if self._rng.random() < 0.15 and not may_invert:
            self._negate(verb)
        pronoun = _PRONOUNS[self._lang].split()[person]
        is_ambiguous = self._lang == "it" and tense == SUBJUNCTIVE and person < 3
        is_ambiguous |= self._lang == "es" and person == 0 and tense[1] != "Past" and tense[0] != "Ind"
        is_ambiguous |= self._lang == "es" and person == 0 and tense[1] == "Imp"
        if pronoun != "-" and (self._lang == "fr" or is_ambiguous or self._rng.random() < 0.25):
            subject = self._leaf(pronoun, "PRON", "nsubj", f"{_person(person)}|PronType=Prs")
            if may_invert and person in (1, 3, 4):
                verb.right.insert(0, Node(replace(subject.word, form=f"-{pronoun}")))
            else:
                verb.left.insert(0, _elided(subject, verb))
        return verb

    def _negate(self, verb: Node) -> None:
        verb.left.insert(
            0, _elided(self._leaf({"es": "no", "fr": "ne", "it": "non"}[self._lang], "ADV", "advmod"), verb)
        )
        verb.right[:0] = [self._leaf("pas", "ADV", "advmod")] * (self._lang == "fr")

    def _imperative(self) -> Node | None:
        lemma, person = self._rng.choice(self._verbs), self._rng.choice([1, 1, 1, 4])
        like = {"es": 2, "fr": 0, "it": 2 if lemma.endswith("are") else 1}[self._lang] if person == 1 else 4
        form = self._conjugator.form(lemma, PRESENT, like)
        first_person = self._conjugator.form(lemma, PRESENT, 0) or ""
        if self._lang == "es" and person == 4:
            form = form and lemma[:-1] + "d"
        if self._lang == "es" and person == 1 and re.fullmatch("[a-z]{2}[nl]go", first_person):
            form = first_person.removesuffix("go")  # Such a verb commands with its bare stem.
        elif re.fullmatch(_NO_IMPERATIVE[self._lang], lemma):
            return None
        verb = self._verb(lemma, form, ("Imp", None if self._lang == "es" else "Pres"), person)
        if verb and self._rng.random() < 0.2 and (self._lang == "fr" or (self._lang, person) == ("it", 4)):
            self._negate(verb)
        elif verb and self._rng.random() < 0.25:
            clitic = self._leaf({"es": "me", "fr": "-moi", "it": "mi"}[self._lang], "PRON", "iobj")
            if any(node.word.deprel == "obj" for node in verb.right) and clitic.word.feats:
                clitic.word.deprel = "obl:arg" if self._lang == "es" else "iobj"
                verb.right.insert(0, clitic)
        return verb

    def _ended(self, verb: Node | None, marks: str) -> Node | None:
        if verb and self._rng.random() < 0.15:
            opener = self._leaf(self._rng.choice(_OPENERS[self._lang].split()), "ADV", "advmod")
            opener.right = [self._leaf(",", "PUNCT", "punct")] * (self._rng.random() < 0.5)
            verb.left.insert(0, opener)
        if verb:
            verb.right.append(self._leaf(mark := self._rng.choice(marks), "PUNCT", "punct"))
            verb.left[:0] = [self._leaf("¿", "PUNCT", "punct")] * (self._lang + mark == "es?")
        return verb

    def _command(self) -> Node | None:
        """A Spanish prohibition is in the subjunctive."""
        if self._lang == "es" and self._rng.random() < 0.2:
            lemma = self._rng.choice(self._verbs)
            if verb := self._verb(lemma, self._conjugator.form(lemma, SUBJUNCTIVE, 1), SUBJUNCTIVE, 1):
                self._negate(verb)
            return self._ended(verb, "..!")
        return self._ended(self._imperative(), "..!")

    def _statement(self) -> Node | None:
        tense = self._rng.choice([PRESENT] * 3 + [t for t in self._conjugator.tenses if t[0] != "Sub"])
        is_question = self._rng.random() < 0.35
        verb = self._clause(tense, is_question and self._lang == "fr" and self._rng.random() < 0.6)
        # With nothing before it, this could as well be a command.
        if verb and not is_question and not verb.left and tense == PRESENT and self._lang != "fr":
            is_command = "Person=3" if self._lang == "es" else "Person=[23]"
            verb = None if re.search(is_command, verb.word.feats or "") else verb
        return self._ended(verb, "?" if is_question else ".")

    def _complex(self) -> Node | None:
        """A command with a clause of time, or a wish."""
        is_wish = self._rng.random() < 0.5
        verb = self._clause(SUBJUNCTIVE if is_wish or self._lang == "es" else PRESENT)
        wish = {"es": ("espero", "esperar"), "fr": ("veux", "vouloir"), "it": ("spero", "sperare")}[
            self._lang
        ]
        main = Node(Word(0, *wish, "VERB", None, f"Mood=Ind|{_person(0)}|Tense=Pres|VerbForm=Fin"))
        main.left = [self._leaf("je", "PRON", "nsubj")] * (self._lang == "fr")
        if not verb or not (root := main if is_wish else self._imperative()):
            return None
        mark = ("che" if self._lang == "it" else "que") if is_wish else _CONDITIONS[self._lang]
        verb.left.insert(0, _elided(self._leaf(mark, "SCONJ", "mark"), verb))
        verb.word.deprel = "ccomp" if is_wish else "advcl"
        root.right.append(verb)
        return self._ended(root, ".")

    def _superlative(self) -> Node | None:
        sentence = self._rng.choice(self._sentences)
        root = Node.of(sentence, next(word for word in sentence.words if not word.head))
        for node in root.nodes() if len(sentence.words) < 25 else ():
            word, features = node.word, node.word.features or {}
            stem = re.fullmatch(r"([a-z]{3,}?)i?[oe]", word.lemma or "")
            if word.upos == "ADJ" and stem and features.keys() == {"Gender", "Number"} and not node.left[1:]:
                place = 2 * (features["Number"] == "Plur") + (features["Gender"] == "Fem")
                if self._lang == "it":
                    form = re.sub("([cg])$", r"\1h", stem[1]) if word.lemma == stem[1] + "o" else stem[1]
                    form += "issim" + "oaie"[place]
                else:
                    form = (
                        re.sub("c$", "qu", re.sub("g$", "gu", stem[1]))
                        + "ísim"
                        + ["o", "a", "os", "as"][place]
                    )
                node.word = replace(word, form=form, feats=f"Degree=Abs|{word.feats}")
                return root
        return None


def _complements(verb: Node) -> list[list[Node]]:
    """What follows an active verb without clitics, if that is a short object or oblique."""
    if any(re.match("expl|.*:pass|i?obj", node.word.deprel or "") for node in verb.left):
        return []
    if not verb.right or not re.fullmatch("obj|obl.*(?<!agent)|xcomp", verb.right[0].word.deprel or ""):
        return []
    if "VerbForm=Part" in (verb.word.feats or "") and verb.right[0].word.deprel != "obj":
        return []
    whole = verb.right[0]
    for phrase in (whole, Node(whole.word, whole.left)):
        words = [node.word for node in phrase.nodes()]
        is_plain = not any(word.upos in ("PUNCT", "PRON", "X", "SYM") for word in words)
        if is_plain and len(words) <= 6 and (phrase is whole or whole.word.upos == "NOUN"):
            return [[phrase]]
    return []


def _person(person: int) -> str:
    return f"Number={'Sing' if person < 3 else 'Plur'}|Person={person % 3 + 1}"


def _elided(node: Node, before: Node) -> Node:
    """French `je`, `ne` and `que` before a vowel."""
    is_french = node.word.form in ("je", "ne") or next(before.nodes()).word.form in ("il", "ils")
    if (
        is_french
        and node.word.form in ("je", "ne", "que")
        and next(before.nodes()).word.form[0] in "aeéêiouh"
    ):
        node.word.form = node.word.form[:-1] + "'"
    return node


if __name__ == "__main__":
    given = [Treebank.read(Path(name)) for name in sys.argv[2:]]
    is_english = given[0].lang == "en"
    made = (
        contracted(s for treebank in given for s in treebank.sentences)
        if is_english
        else Examples(given).make()
    )
    Path(sys.argv[1]).write_text(conllu.write(islice(made, SENTENCES)), "utf-8")
