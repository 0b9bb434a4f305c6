"""The classes of each language, and the units that the heads have a row for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from fronda.methods.pointer.tags import NO_UPOS, RULES, TAG_COLUMNS, XPOS, TagColumn
from fronda.store.language import LanguageData
from fronda.store.manifest import Pointer
from fronda.ud.word import Word
from fronda_trainer.run import Run
from fronda_trainer.treebank import Treebank

Classes = dict[str, dict[str, list[str]]]
"""For each tag column, the classes that go with each UPOS."""

_MOST_XPOS = 100  # A larger tag set only repeats the features.
_MOST_UNITS = 5000  # in one column


class Inventory:
    """Counts a run's classes. Those of a parent adapter stay, and its units keep their rows."""

    def __init__(self, run: Run) -> None:
        assert run.recipe.heads
        self._run, self._heads = run, run.recipe.heads
        followed = sorted(
            run.train, key=lambda t: (t.is_model_labelled, not t.name.startswith(tuple(self._heads.follow)))
        )
        self.follows = {t.lang: t.name for t in reversed(followed)}
        known = run.start.manifest.languages if run.start else ()
        self.parents: dict[str, LanguageData] = {
            lang: run.start.language(lang) for lang in self.follows if run.start and lang in known
        }
        self._xpos = {
            t.lang: {w.xpos for w in t.all_words()} for t in run.train if t.name == self.follows[t.lang]
        }
        self._columns = {treebank: list(self._annotated(treebank)) for treebank in [*run.train, *run.dev]}
        self._forms = defaultdict[tuple[str, TagColumn, str, str], Counter[str]](Counter)
        """By language, column, UPOS and class."""
        for treebank in run.train:
            words = Counter((w.form, w.lemma, w.upos, w.xpos, w.feats) for w in treebank.all_words())
            for fields, n in words.items():
                word = Word(0, *fields)
                for column, name in zip(TAG_COLUMNS, self.gold(word, treebank)):
                    if name:
                        self._forms[treebank.lang, column, word.upos or NO_UPOS, name][word.form.lower()] += n

    def _annotated(self, treebank: Treebank) -> Iterator[TagColumn]:
        """XPOS is learnt where the followed treebank has a small tag set, from the treebanks that share it."""
        tags = self._xpos.get(treebank.lang, set())
        shared = sum(bool(word.xpos) and word.xpos in tags for word in treebank.all_words())
        has_xpos = len(tags) <= _MOST_XPOS and shared >= 0.95 * treebank.words
        return (c for c in TAG_COLUMNS if c.field in treebank.fields and (c is not XPOS or has_xpos))

    def gold(self, word: Word, treebank: Treebank) -> list[str | None]:
        """The word's class in each tag column; None for what the treebank does not say."""
        annotated = self._columns[treebank]
        return [column.encode(word) if column in annotated else None for column in TAG_COLUMNS]

    @cached_property
    def classes(self) -> dict[str, Classes]:
        """By language. A lemma rule that one rare form has is left to the lexicon."""
        found: dict[str, Classes] = {lang: {} for lang in self.follows}
        for lang, parent in self.parents.items():
            found[lang] = {
                name: {upos: list(names) for upos, names in by.items()} for name, by in parent.classes.items()
            }
        for (lang, column, upos, name), forms in sorted(
            self._forms.items(), key=lambda item: (item[0][2:], item[0][1].name)
        ):
            if column is RULES and len(forms) < 2 and forms.total() < 5:
                continue
            if column is not XPOS or name in self._xpos[lang]:
                names = found[lang].setdefault(column.name, {}).setdefault(upos, [])
                names += [name] * (lang not in self.parents or name not in names)
        return found

    def shape(self) -> Pointer:
        known = self._run.start.manifest.pointer if self._run.start else None
        tags = sorted(
            {word.upos for treebank in self._run.train for word in treebank.all_words() if word.upos}
        )
        units = {"upos": tags} | {column.name: self._units(column) for column in TAG_COLUMNS}
        names = (treebank.name for treebank in self._run.train if not treebank.is_model_labelled)
        return Pointer(
            width=known.width if known else self._heads.width,
            units={
                name: _extended(known.units.get(name, []) if known else [], new)
                for name, new in units.items()
            },
            treebanks=_extended(known.treebanks if known else [], sorted({*names, *self.follows.values()})),
            follows=dict(sorted(self.follows.items())),
        )

    def _units(self, column: TagColumn) -> list[str]:
        """Those with the most uses. A frequent form counts as a few, since it teaches little of others."""
        uses = Counter[str]()
        for (_, counted, _, name), forms in self._forms.items():
            if counted is column:
                weight = sum(min(n, 5) for n in forms.values())
                uses.update(dict.fromkeys(column.units(name), weight))
        least = 1 if column is XPOS else 5
        return sorted(
            unit
            for unit, n in sorted(uses.items(), key=lambda item: (-item[1], item[0]))[:_MOST_UNITS]
            if n >= least
        )


def _extended(known: list[str], found: list[str]) -> list[str]:
    return list(dict.fromkeys([*known, *found]))
