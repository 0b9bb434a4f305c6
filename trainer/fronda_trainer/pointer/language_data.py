"""What a pointer model keeps of each language's treebanks."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from fronda.methods.pointer import lemma_candidates
from fronda.methods.pointer.dictionary import dictionary_name, load_dictionary
from fronda.methods.pointer.tags import FEATS
from fronda.store.language import LanguageData
from fronda.text.normalize import MAX_LENGTH, normalize_word
from fronda_trainer.pointer import guidelines
from fronda_trainer.pointer.inventory import Inventory
from fronda_trainer.treebank import Treebank

_DICTIONARY_AGREEMENT = 0.7


def language_data(lang: str, treebanks: list[Treebank], inventory: Inventory) -> LanguageData:
    """Where the followed treebank has a form, it alone has a say in its lemma."""
    parent, classes = inventory.parents.get(lang), dict(inventory.classes[lang])
    followed = next(treebank for treebank in treebanks if treebank.name == inventory.follows[lang])
    words = [word for treebank in treebanks for word in treebank.all_words()]
    relations = guidelines.valid_relations(followed, {word.deprel or "dep" for word in words})
    relations = sorted({"root", "dep", *relations, *(parent.relations if parent else ())})
    if FEATS.name in classes:
        classes[FEATS.name] = guidelines.valid_bundles(followed, classes[FEATS.name])
    return LanguageData(
        relations=relations,
        upos=sorted({*(parent.upos if parent else ()), *(word.upos for word in words if word.upos)}),
        classes=classes,
        lemmas=(parent.lemmas if parent else {})
        | _lemmas(t for t in treebanks if not t.is_model_labelled)
        | _lemmas([followed]),
        dictionary=_dictionary(followed),
        constraints=guidelines.constraints(
            followed, treebanks, relations, parent.constraints if parent else None
        ),
    )


def _lemmas(treebanks: Iterable[Treebank]) -> dict[str, dict[str, int]]:
    votes = defaultdict[str, Counter[str]](Counter)
    for word in (word for treebank in treebanks for word in treebank.all_words()):
        if word.lemma and len(word.form) <= MAX_LENGTH:
            votes[lemma_candidates.key(word.form, word.upos)][normalize_word(word.lemma)] += 1
    return {key: dict(counts.most_common()) for key, counts in sorted(votes.items())}


def _dictionary(followed: Treebank) -> str | None:
    """Its name, if there is one that mostly agrees with the treebank about nouns and verbs."""
    pairs = {
        (w.form.lower(), w.lemma) for w in followed.all_words() if w.lemma and w.upos in ("NOUN", "VERB")
    }
    if not pairs or not (name := dictionary_name(followed.lang)):
        return None
    dictionary = load_dictionary(name)
    agreed = [proposed == lemma for form, lemma in pairs if (proposed := dictionary.lemma(form))]
    return name if sum(agreed) > _DICTIONARY_AGREEMENT * len(agreed) else None
