"""The constraints of the UD guidelines, less any that the followed treebank makes a habit of breaking."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np
from udtools.data import Data

from fronda.methods.pointer.agreement import crossing
from fronda.store.language import Constraints
from fronda.ud.word import UPOS, Word
from fronda_trainer.treebank import Treebank

_ONLY = {
    "det": "DET PRON",
    "nummod": "NUM NOUN SYM",
    "advmod": "ADV ADJ CCONJ DET PART SYM",
    "expl": "PRON DET PART",
    "aux": "AUX",
    "cop": "AUX PRON DET SYM",
    "punct": "PUNCT",
}
_NEVER = {
    "case": "PROPN ADJ PRON DET NUM AUX",
    "mark": "NOUN PROPN ADJ PRON DET NUM AUX INTJ",
    "cc": "NOUN PROPN ADJ PRON DET NUM VERB AUX INTJ",
    "fixed": "PROPN",
}
_OF_ANY_FUNCTION_WORD = "goeswith fixed reparandum conj punct"
_DEPENDENTS = {
    **dict.fromkeys(("case", "mark", "clf"), f"{_OF_ANY_FUNCTION_WORD} cc advmod obl"),
    **dict.fromkeys(("aux", "cop"), f"{_OF_ANY_FUNCTION_WORD} cc"),
    "det": f"{_OF_ANY_FUNCTION_WORD} cc advmod obl det case clf flat compound discourse parataxis",
    "cc": _OF_ANY_FUNCTION_WORD,
    "fixed": "goeswith reparandum conj punct",
    "goeswith": "",
    "punct": "punct",
}
_HEAD_FIRST = ("conj", "fixed", "flat", "goeswith", "appos")
_HABIT = 0.03  # of the places where a constraint applies
_OWN_USES = 3  # of a class in the followed treebank, which keep it whatever the validator says

_validator = cache(Data)


def constraints(
    followed: Treebank, treebanks: list[Treebank], labels: list[str], parent: Constraints | None
) -> Constraints:
    tags, dependents = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    repeats, crossings, obliques = Counter[str](), 0, 0
    backwards = Counter[str]()
    subjects = [
        label for label in labels if "subj" in label.partition(":")[0] and not label.endswith(":outer")
    ]
    groups = {"subject": subjects, "object": [label for label in labels if label.partition(":")[0] == "obj"]}
    for sentence in followed.sentences:
        has_fixed = {word.head for word in sentence.words if _relation(word) == "fixed"}
        for word in sentence.words:
            tags[_relation(word)][word.upos or ""] += word.id not in has_fixed
            if head := sentence.head(word):
                dependents[_relation(head)][_relation(word)] += 1
                backwards[_relation(word)] += head.id > word.id
                obliques += (
                    _relation(word) == "obl" and head.upos == "NOUN" and _relation(head) in ("obj", "nmod")
                )
        for name, group in groups.items():
            owners = [word.head for word in sentence.words if word.deprel in group]
            repeats.update({name: len(owners) - len(set(owners)), f"all {name}": len(owners)})
        heads = np.array([head for head, _ in sentence.arcs])
        signs = np.array([word.id for word in sentence.words if _relation(word) == "punct"], int)
        crossings += crossing(heads, signs, heads[signs - 1]).sum()

    def habits(counts: Counter[str], relation: str) -> set[str]:
        return {name for name, n in counts.items() if n > _HABIT * tags[relation].total()}

    relations = sorted({label.partition(":")[0] for label in labels} - {"root"})
    allowed = {
        r: set(_ONLY[r].split()) if r in _ONLY else set(UPOS) - {"PUNCT", *_NEVER.get(r, "").split()}
        for r in relations
    }
    is_tagged = "upos" in followed.fields and {word.upos for word in followed.all_words()} <= {*UPOS, None}
    auxiliaries, copulas = _auxiliaries(followed, treebanks, parent)
    return Constraints(
        tags={r: sorted(found | habits(tags[r], r)) for r, found in allowed.items() if is_tagged},
        dependents={
            r: sorted({*found.split(), *habits(dependents[r], r)}) for r, found in _DEPENDENTS.items()
        },
        unique=[group for name, group in groups.items() if repeats[name] <= _HABIT * repeats[f"all {name}"]],
        head_first=[r for r in _HEAD_FIRST if backwards[r] <= _HABIT * tags[r].total()],
        has_projective_punctuation=crossings <= _HABIT * tags["punct"].total(),
        has_obliques_only_in_clauses=obliques <= _HABIT * tags["obl"].total() and "nmod" in relations,
        has_capitalized_names=True,
        auxiliaries=auxiliaries,
        copulas=copulas,
    )


def valid_relations(followed: Treebank, relations: Iterable[str]) -> list[str]:
    permitted, uses = (
        _validator().get_deprel_for_language(followed.lang),
        Counter(w.deprel for w in followed.all_words()),
    )
    return [r for r in relations if not permitted or r in permitted or uses[r] >= _OWN_USES]


def valid_bundles(followed: Treebank, by_upos: dict[str, list[str]]) -> dict[str, list[str]]:
    permitted = _validator().get_feats_for_language(followed.lang)
    uses = Counter((word.upos, word.feats) for word in followed.all_words())

    def is_valid(upos: str, feature: str) -> bool:
        name, _, values = feature.partition("=")
        entry = permitted.get(name, {})
        return bool(entry.get("permitted")) and all(
            entry["byupos"].get(upos, {}).get(v) for v in values.split(",")
        )

    return {
        upos: [
            bundle
            for bundle in bundles
            if bundle == "_"
            or not permitted
            or uses[upos, bundle] >= _OWN_USES
            or all(is_valid(upos, feature) for feature in bundle.split("|"))
        ]
        for upos, bundles in by_upos.items()
    }


def _auxiliaries(
    followed: Treebank, treebanks: list[Treebank], parent: Constraints | None
) -> list[list[str] | None]:
    """The lemmas of AUX and of `cop`: the data's that the validator knows, and the followed treebank's habits."""
    data, lang = _validator(), followed.lang
    if "lemma" not in followed.fields or not data.get_aux_for_language(lang):
        return [None, None]
    kinds = [
        (lambda word: word.upos == "AUX", data.get_aux_for_language(lang), parent and parent.auxiliaries),
        (lambda word: _relation(word) == "cop", data.get_cop_for_language(lang), parent and parent.copulas),
    ]
    seen = {word.lemma or "" for treebank in treebanks for word in treebank.all_words()}
    found: list[list[str] | None] = []
    for is_one, permitted, inherited in kinds:
        own = Counter(word.lemma for word in followed.all_words() if word.lemma and is_one(word))
        habits = (lemma for lemma, n in own.items() if n > _HABIT * own.total())
        found.append(sorted({*seen.intersection(permitted), *habits, *(inherited or ())}))
    return found


def _relation(word: Word) -> str:
    return (word.deprel or "").partition(":")[0]
