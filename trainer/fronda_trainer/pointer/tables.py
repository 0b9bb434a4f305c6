"""What a pointer model keeps of its treebanks: the classes of its heads, and the lemma lexicon."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy

from fronda.methods.pointer import lemmas
from fronda.methods.pointer.tags import TAG_COLUMNS
from fronda.store.manifest import Pointer
from fronda.text.normalize import MAX_LENGTH, normalize_word
from fronda.ud.sentence import Sentence
from fronda.ud.word import Word
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank

_AGREEMENT = 0.9  # of a form's uses, for its lemma to enter the lexicon


def gold_tags(sentence: Sentence, treebank: Treebank) -> Iterator[list[str | None]]:
    """Each word's class in each of the tag columns; None for what the treebank does not say."""
    for word in sentence.words:
        yield [column.encode(word) if column.field in treebank.fields else None for column in TAG_COLUMNS]


def classes(run: Run) -> Pointer:
    """The classes of a parent adapter keep their rows, and new ones come after them."""
    assert run.recipe.heads
    known = run.start.manifest.pointer if run.start else None
    forms = [
        defaultdict[str | None, Counter[str]](Counter) for _ in TAG_COLUMNS
    ]  # of each class of each column
    for treebank in run.train:
        for sentence in treebank.sentences:
            for word, names in zip(sentence.words, gold_tags(sentence, treebank)):
                for by_class, name in zip(forms, names):
                    by_class[name][word.form.lower()] += 1
    tags = {
        column.name: _extended(
            known.tags.get(column.name, []) if known else [],
            (
                name
                for name, uses in by_class.items()
                if len(uses) >= column.min_forms or uses.total() >= column.min_uses
            ),
        )
        for column, by_class in zip(TAG_COLUMNS, forms)
    }
    follows = {treebank.lang: treebank.name for treebank in reversed(run.train)}
    follows |= {
        t.lang: t.name for t in reversed(run.train) if t.name.startswith(tuple(run.recipe.heads.follow))
    }
    return Pointer(
        width=known.width if known else run.recipe.heads.width,
        tags=tags,
        treebanks=_extended(known.treebanks if known else [], (treebank.name for treebank in run.train)),
        follows=(known.follows if known else {}) | dict(sorted(follows.items())),
    )


def _extended(known: list[str], found: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys([*known, *sorted(filter(None, found))]))


def lexicons(run: Run, follows: dict[str, str]) -> dict[str, lemmas.Lexicon]:
    """By language. Where the treebank that is followed has a form, it alone has a say."""
    found = deepcopy(run.start.lexicons) if run.start else {}
    for lang, followed in follows.items():
        treebanks = [treebank for treebank in run.train if treebank.lang == lang]
        votes = _votes(word for t in treebanks for s in t.sentences for word in s.words)
        votes |= _votes(
            word for t in treebanks if t.name == followed for s in t.sentences for word in s.words
        )
        lexicon = found.setdefault(lang, {})
        for key, counts in sorted(votes.items()):
            lemma, count = counts.most_common(1)[0]
            if count >= _AGREEMENT * counts.total():
                lexicon[key] = lemma
            else:
                lexicon.pop(key, None)
    return found


def _votes(words: Iterable[Word]) -> dict[str, Counter[str]]:
    votes = defaultdict[str, Counter[str]](Counter)
    for word in words:
        if word.lemma and len(word.form) <= MAX_LENGTH:
            votes[lemmas.key(word.form, word.upos)][normalize_word(word.lemma)] += 1
    return votes
