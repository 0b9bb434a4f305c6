"""What a pointer model keeps of its treebanks: the classes of its heads, and the lemma lexicon."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy

from fronda.model.manifest import Pointer
from fronda.pointer import lemmas
from fronda.text.standin import MAX_LENGTH, stand_in
from fronda.ud.sentence import Sentence, Word
from fronda_trainer.run import Run

_RULE_FORMS, _RULE_USES = 2, 5  # A rule that is below both is left to the lexicon.
_AGREEMENT = 0.9


def columns(sentence: Sentence, has_feats: bool) -> Iterator[tuple[str | None, str | None, str | None]]:
    """Each word's UPOS, features and lemma rule; None for what the treebank does not say."""
    for word in sentence.words:
        rule = lemmas.rule(word.form, word.lemma, word.upos) if word.lemma else None
        yield word.upos, (word.feats or "_") if has_feats else None, rule


def classes(run: Run) -> Pointer:
    """The classes of an adapter to go on from keep their rows, and new ones come after them."""
    assert run.recipe.heads
    known = run.start and run.start.manifest.pointer
    upos, feats, rules = set[str | None](), set[str | None](), defaultdict[str | None, Counter[str]](Counter)
    for treebank in run.train:
        for sentence in treebank.sentences:
            for word, (tag, bundle, rule) in zip(sentence.words, columns(sentence, treebank.has_feats)):
                upos.add(tag)
                feats.add(bundle)
                rules[rule][word.form.lower()] += 1
    common = (r for r, forms in rules.items() if len(forms) >= _RULE_FORMS or forms.total() >= _RULE_USES)
    follows = {treebank.lang: treebank.name for treebank in reversed(run.train)}
    follows |= {
        t.lang: t.name for t in reversed(run.train) if t.name.startswith(tuple(run.recipe.heads.follow))
    }

    def extended(field: str, found: Iterable[str | None]) -> list[str]:
        return list(dict.fromkeys([*getattr(known, field, ()), *sorted(filter(None, found))]))

    return Pointer(
        width=known.width if known else run.recipe.heads.width,
        upos=extended("upos", upos),
        feats=extended("feats", feats),
        rules=extended("rules", common),
        treebanks=extended("treebanks", (treebank.name for treebank in run.train)),
        follows=(known.follows if known else {}) | dict(sorted(follows.items())),
    )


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
            votes[lemmas.key(word.form, word.upos)][stand_in(word.lemma)] += 1
    return votes
