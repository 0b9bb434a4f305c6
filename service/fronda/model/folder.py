"""Finding an adapter folder, by bundled name, path or hub id, and reading what it holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
from pydantic import ValidationError

from fronda.errors import FrondaError, ModelError, first_problem, is_out_of_memory
from fronda.model.manifest import FORMAT, Manifest
from fronda.model.published import published_manifest

BUNDLED = Path(__file__).parent.parent / "bundled"
BUNDLED_MODELS = ("bracket-it",)
"""The most accurate first, which makes it the default."""

MANIFEST = "fronda.json"
PEFT_CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
HEADS = "heads.safetensors"
LEXICON = "lemmas.json"
HABITS = "habits.json"
SEGMENTERS = "segmenters"


@dataclass(frozen=True)
class Adapter:
    name: str
    path: Path
    manifest: Manifest

    @classmethod
    def find(cls, source: str) -> "Adapter":
        with loading(source):
            name, path = _locate(source)
            return cls(name, path, _read_manifest(path))

    @property
    def segmenters(self) -> dict[str, Path]:
        """By language: the adapter's own, and the bundled ones for the other languages."""
        return {
            file.stem: file
            for folder in (BUNDLED, self.path)
            for file in (folder / SEGMENTERS).glob("*.udpipe")
        }


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever the libraries raise while a model loads into one line that names the cause."""
    try:
        yield
    except Exception as error:
        raise ModelError(f"cannot load {name}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    link: BaseException | None = error
    while link and not isinstance(error, FrondaError):
        if isinstance(link, GatedRepoError):
            repository = link.repo_id or "it"
            return f"{repository} is gated; accept its licence on huggingface.co and set HF_TOKEN"
        if isinstance(link, RepositoryNotFoundError):
            return (
                f"{link.repo_id or 'it'} is missing: no such folder or hub id (a private one needs HF_TOKEN)"
            )
        if is_out_of_memory(link):
            return "out of memory; load fewer or smaller models, or lower --cache-tokens"
        link = link.__cause__
    if isinstance(error, ValidationError):
        return f"{MANIFEST}: {first_problem(error)}"
    return " ".join(str(error).split())[:300] or type(error).__name__


def _locate(source: str) -> tuple[str, Path]:
    if source in BUNDLED_MODELS:
        return source, BUNDLED / source
    path = Path(source).expanduser()
    if path.is_dir():
        return path.resolve().name, path
    if source.count("/") != 1 or source.startswith(("/", ".", "~")) or path.parent.is_dir():
        raise ModelError(f"it is missing: not a folder, a hub id or one of {', '.join(BUNDLED_MODELS)}")
    files = [MANIFEST, PEFT_CONFIG, HEADS, LEXICON, HABITS, "adapter_model.*", f"{SEGMENTERS}/*"]
    return path.name, Path(snapshot_download(source, allow_patterns=files))


def _read_manifest(path: Path) -> Manifest:
    # The older .bin weights of a published adapter are read by peft with torch's weights-only loader.
    if not (path / PEFT_CONFIG).is_file() or not any(path.glob("adapter_model.*")):
        raise ModelError(f"it is not an adapter folder: {PEFT_CONFIG} or {WEIGHTS} is missing")
    if not (path / MANIFEST).is_file():
        return published_manifest(json.loads((path / PEFT_CONFIG).read_bytes())["base_model_name_or_path"])
    fields = json.loads((path / MANIFEST).read_bytes())
    if fields.get("format", FORMAT) > FORMAT:
        raise ModelError(f"it has format {fields['format']}, and this Fronda reads up to {FORMAT}; upgrade")
    return Manifest.model_validate(fields)
