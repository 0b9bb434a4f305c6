"""Reading treebanks, and refusing malformed ones by file and line."""

import re
from dataclasses import dataclass
from pathlib import Path

from fronda.errors import InputError
from fronda.ud import conllu, tree
from fronda.ud.sentence import Sentence

_LANGUAGE = re.compile(r"([a-z]{2,3})[_.-]")
_RELATION = re.compile(r"[a-z]+(:[a-z0-9_]+)*")


@dataclass(frozen=True)
class Treebank:
    path: Path
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path) -> "Treebank":
        try:
            with path.open(encoding="utf-8-sig") as lines:
                sentences = [_checked(sentence) for sentence in conllu.read(lines)]
        except InputError as error:
            raise InputError(f"{path}, {error}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8; save it in that encoding") from None
        if not sentences:
            raise InputError(f"{path} has no sentences")
        return cls(path, sentences)

    @property
    def words(self) -> int:
        return sum(len(sentence.words) for sentence in self.sentences)

    def language(self, given: str | None) -> str:
        """`given`, or else the start of the file's name, as in UD's `it_isdt-ud-train.conllu`."""
        match = _LANGUAGE.fullmatch(f"{given}_") if given else _LANGUAGE.match(self.path.name)
        if not match:
            raise InputError(f"cannot tell the language of {self.path}: name it like it_..., or give --lang it")
        return match[1]


def _checked(sentence: Sentence) -> Sentence:
    fault = tree.fault(sentence.words)
    for word in sentence.words:
        if not fault and not _RELATION.fullmatch(word.deprel or ""):
            fault = word.id, f"the relation {word.deprel!r} is not written like obl or acl:relcl"
    if fault:
        raise InputError(f"line {conllu.line_of(sentence, fault[0])}: {fault[1]}")
    return sentence
