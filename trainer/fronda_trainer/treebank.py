"""Reading treebanks, and refusing malformed ones by file and line."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fronda.errors import InputError, reading
from fronda.ud import conllu, tree
from fronda.ud.sentence import Sentence

_LANGUAGE = re.compile(r"([a-z]{2,3})_")
_RELATION = re.compile(r"[a-z]+(:[a-z0-9_]+)*")


@dataclass(frozen=True, eq=False)
class Treebank:
    path: Path
    lang: str
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path, lang: str | None = None) -> "Treebank":
        """The language is `lang`, or else the start of the file's name, as in UD's `it_isdt-ud-train.conllu`."""
        with reading(str(path)), path.open(encoding="utf-8-sig") as lines:
            sentences = [_checked(sentence) for sentence in conllu.read(lines)]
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
    def has_feats(self) -> bool:
        """If no word has features, then `_` means that nobody looked, and not that there are none."""
        return any(word.feats for sentence in self.sentences for word in sentence.words)

    @property
    def words(self) -> int:
        return sum(len(sentence.words) for sentence in self.sentences)


def _checked(sentence: Sentence) -> Sentence:
    fault = tree.fault(sentence.words)
    for word in sentence.words:
        if not fault and not _RELATION.fullmatch(word.deprel or ""):
            fault = word.id, f"the relation {word.deprel!r} is not written like obl or acl:relcl"
    if fault:
        raise InputError(f"line {conllu.line_of(sentence, fault[0])}: {fault[1]}")
    return sentence
