"""Finding an adapter folder, by bundled name, path or hub id, and reading what it holds."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from huggingface_hub import snapshot_download
from pydantic import ValidationError

from fronda.errors import ModelError, first_problem
from fronda.model.failure import explained
from fronda.model.manifest import FORMAT, Manifest, MethodName
from fronda.model.published import published_manifest

BUNDLED = Path(__file__).parent.parent / "bundled"
BUNDLED_MODELS = ("pointer-multi", "bracket-it")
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
        with explained(source):
            name, path = _locate(source)
            return cls(name, path, _read_manifest(path))

    @cached_property
    def lexicons(self) -> dict[str, dict[str, str]]:
        """A pointer's lemmas, by language."""
        return json.loads((self.path / LEXICON).read_bytes()) if self.manifest.pointer else {}

    @property
    def segmenters(self) -> dict[str, Path]:
        """By language: the adapter's own, and the bundled ones for the other languages."""
        return {
            file.stem: file
            for folder in (BUNDLED, self.path)
            for file in (folder / SEGMENTERS).glob("*.udpipe")
        }


def first_bundled(method: MethodName) -> str:
    return next(name for name in BUNDLED_MODELS if Adapter.find(name).manifest.method == method)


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
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise ModelError(f"{MANIFEST}: {first_problem(error)}") from None
