"""Reading treebanks, and refusing malformed ones by file and line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

from fronda.errors import InputError, reading
from fronda.runtime import frozen_objects
from fronda.text.utf16 import refuse_utf16
from fronda.ud import tree
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence
from fronda.ud.word import Word

MODEL_LABELLED = "_model_labelled"
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:_|\.txt$)")
_PARAGRAPH = re.compile(r"#\s*new(?:doc|par)\b")
_RELATION = re.compile(r"[a-z]+(:[a-z0-9_]+)*")


@dataclass(frozen=True, eq=False)
class Treebank:
    """A CoNLL-U file whose every sentence is a well-formed tree, and its language."""

    path: Path
    lang: str
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path, lang: str | None = None) -> "Treebank":
        with reading(str(path)), path.open(encoding="utf-8-sig") as lines, frozen_objects():
            sentences = [_checked(sentence) for sentence in Sentence.from_conllu(lines)]
        if not sentences:
            raise InputError(f"{path} has no sentences")
        return cls(path, language_of(path, lang), sentences)

    @property
    def name(self) -> str:
        return (
            self.path.stem if self.path.name.startswith(f"{self.lang}_") else f"{self.lang}_{self.path.stem}"
        )

    @property
    def is_model_labelled(self) -> bool:
        """Such a file follows its language's conventions. It has none of its own, and gives the lexicon nothing."""
        return self.path.stem.endswith(MODEL_LABELLED)

    @cached_property
    def fields(self) -> set[str]:
        """The fields that some word has filled in. In any other, `_` means that nobody looked."""
        return {
            field.name
            for field in fields(Word)
            if any(getattr(word, field.name) for word in self.all_words())
        }

    def all_words(self) -> Iterator[Word]:
        return (word for sentence in self.sentences for word in sentence.words)

    @cached_property
    def words(self) -> int:
        return sum(len(sentence.words) for sentence in self.sentences)


def read_texts(paths: Iterable[Path], lang: str | None) -> dict[str, str]:
    """Raw text by language, with a blank line between files."""
    texts = defaultdict[str, str](str)
    for path in paths:
        with reading(str(path)):
            refuse_utf16(text := path.read_text("utf-8-sig"))
        texts[language_of(path, lang)] += text + "\n\n"
    return dict(texts)


def begins_paragraph(sentence: Sentence) -> bool:
    return any(map(_PARAGRAPH.match, sentence.verbatim.comments if sentence.verbatim else ()))


def running_text(sentences: Iterable[Sentence]) -> str:
    """With a blank line before each `# newdoc` and `# newpar`, and a space between other sentences.

    A script without spaces has none there either.
    """
    parts = list[str]()
    for sentence in sentences:
        if parts:
            parts.append("\n\n" if begins_paragraph(sentence) else " " * (parts[-1][-1] not in "。！？」"))
        parts.append(sentence.text)
    return "".join(parts)


def language_of(path: Path, lang: str | None) -> str:
    """`lang`, or else the start of the file's name, as in UD's `it_isdt-ud-train.conllu`."""
    code = _LANGUAGE.fullmatch(f"{lang}_") if lang else _LANGUAGE.match(path.name)
    if not code:
        raise InputError(f"cannot tell the language of {path}: name it like it_..., or give --lang it")
    return code[1]


def _checked(sentence: Sentence) -> Sentence:
    fault = tree.fault(sentence.words)
    for word in sentence.words:
        if not fault and not _RELATION.fullmatch(word.deprel or ""):
            fault = word.id, f"the relation {word.deprel!r} is not written like obl or acl:relcl"
    if fault:
        raise InputError(fault[1]).at(line=conllu.line_of(sentence, fault[0]))
    return sentence
