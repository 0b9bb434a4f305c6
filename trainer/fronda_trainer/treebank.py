"""Reading treebanks, and refusing malformed ones by file and line."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

from fronda.errors import InputError, reading
from fronda.ud import tree
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Word

_LANGUAGE = re.compile(r"([a-z]{2,3})_")
_RELATION = re.compile(r"[a-z]+(:[a-z0-9_]+)*")


@dataclass(frozen=True, eq=False)
class Treebank:
    """A CoNLL-U file whose every sentence is a well-formed tree, and its language."""

    path: Path
    lang: str
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path, lang: str | None = None) -> "Treebank":
        """The language is `lang`, or else the start of the file's name, as in UD's `it_isdt-ud-train.conllu`."""
        with reading(str(path)), path.open(encoding="utf-8-sig") as lines:
            sentences = [_checked(sentence) for sentence in Sentence.from_conllu(lines)]
        if not sentences:
            raise InputError(f"{path} has no sentences")
        code = _LANGUAGE.fullmatch(f"{lang}_") if lang else _LANGUAGE.match(path.name)
        if not code:
            raise InputError(f"cannot tell the language of {path}: name it like it_..., or give --lang it")
        return cls(path, code[1], sentences)

    @property
    def name(self) -> str:
        return (
            self.path.stem if self.path.name.startswith(f"{self.lang}_") else f"{self.lang}_{self.path.stem}"
        )

    @cached_property
    def fields(self) -> set[str]:
        """The fields that some word has filled in. In any other, `_` means that nobody looked."""
        words = [word for sentence in self.sentences for word in sentence.words]
        return {field.name for field in fields(Word) if any(getattr(word, field.name) for word in words)}

    @property
    def words(self) -> int:
        return sum(len(sentence.words) for sentence in self.sentences)


def _checked(sentence: Sentence) -> Sentence:
    fault = tree.fault(sentence.words)
    for word in sentence.words:
        if not fault and not _RELATION.fullmatch(word.deprel or ""):
            fault = word.id, f"the relation {word.deprel!r} is not written like obl or acl:relcl"
    if fault:
        raise InputError(fault[1]).at(line=conllu.line_of(sentence, fault[0]))
    return sentence
