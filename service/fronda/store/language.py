"""What a pointer model stores for each of its languages: lists of classes and a lexicon, and no weights."""

import gzip
import json
from pathlib import Path

from pydantic import BaseModel

from fronda.store.manifest import Manifest

LANGUAGES = "languages"
FORMAT_1_LEXICON = "lemmas.json"


class Constraints(BaseModel):
    """What the language's trees allow. Relations are named without their subtypes, and what is not listed is free."""

    tags: dict[str, list[str]] = {}
    """The UPOS that a word with this relation may have."""
    dependents: dict[str, list[str]] = {}
    """The relations that may depend on a word with this relation."""
    unique: list[list[str]] = []
    """Groups of relations, with their subtypes, of which a word has at most one dependent."""
    head_first: list[str] = []
    """The relations whose head comes before its dependent."""
    has_projective_punctuation: bool = False
    has_obliques_only_in_clauses: bool = False
    has_capitalized_names: bool = False
    """Whether the lemma of a name keeps its capital, as some treebanks' do not."""
    auxiliaries: list[str] | None = None
    copulas: list[str] | None = None
    """Their lemmas."""


class LanguageData(BaseModel):
    """One language of a pointer model."""

    relations: list[str]
    upos: list[str]
    classes: dict[str, dict[str, list[str]]]
    """For each other tag column, the classes that go with each UPOS."""
    lemmas: dict[str, dict[str, int]]
    """From a form and its UPOS, with a tab between them, to how often it has each lemma."""
    dictionary: str | None = None
    """simplemma's name for the language, if its lemmas are like the treebank's."""
    constraints: Constraints = Constraints()

    def write(self, folder: Path, lang: str) -> None:
        (folder / LANGUAGES).mkdir(exist_ok=True)
        _file(folder, lang).write_bytes(gzip.compress(self.model_dump_json().encode(), mtime=0))

    @classmethod
    def read(cls, folder: Path, manifest: Manifest, lang: str) -> "LanguageData":
        if manifest.format > 1:
            return cls.model_validate_json(gzip.decompress(_file(folder, lang).read_bytes()))
        # In format 1 every class goes with every language and tag, and the lexicon has only forms that are in no doubt.
        assert manifest.pointer
        units = dict(manifest.pointer.units)
        upos, lexicon = (
            units.pop("upos", []),
            json.loads((folder / FORMAT_1_LEXICON).read_bytes()).get(lang, {}),
        )
        return cls(
            relations=manifest.labels,
            upos=upos,
            classes={column: dict.fromkeys(upos or ["_"], names) for column, names in units.items() if names},
            lemmas={key: {lemma: 100} for key, lemma in lexicon.items()},
        )


def missing_file(folder: Path, manifest: Manifest) -> Path | None:
    """Languages are read on first use, but an incomplete folder should be refused at once."""
    languages = manifest.pointer.follows if manifest.pointer else ()
    files = (_file(folder, lang) if manifest.format > 1 else folder / FORMAT_1_LEXICON for lang in languages)
    return next((file for file in files if not file.is_file()), None)


def _file(folder: Path, lang: str) -> Path:
    return folder / LANGUAGES / f"{lang}.json.gz"
