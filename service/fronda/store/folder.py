"""Finding an adapter folder, by bundled name, path or hub id, and reading what it holds."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from fronda.errors import ModelError, first_problem
from fronda.store.hub import fetch_adapter
from fronda.store.language import FORMAT_1_LEXICON, LANGUAGES, LanguageData, missing_file
from fronda.store.load_errors import explained
from fronda.store.manifest import FORMAT, Manifest
from fronda.store.published import published_manifest
from fronda.store.segmenter import SegmenterSpec

BUNDLED = Path(__file__).parent.parent / "bundled"
DEFAULT_MODELS = ("pointer-multi", "bracket-it")
"""Those that are loaded unless others are named. The most accurate is first, and so answers by default."""
BUNDLED_MODELS = (*DEFAULT_MODELS,)
DRAFT_SEED = BUNDLED / "draft_seed.txt"
"""Model-labelled trees in brackets, from which a draft table starts when an adapter stores none."""

PIECES = BUNDLED / "pieces.safetensors"
OPEN_SEGMENTER = BUNDLED / "segmenters/open.safetensors"
MULTI_SEGMENTER = BUNDLED / "segmenters/multi.safetensors"
"""It has learnt from non-commercial data too, and so serves only adapters that are non-commercial themselves."""

MANIFEST = "fronda.json"
PEFT_CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
ENCODER = "encoder.safetensors"
"""In place of the two files of a LoRA, for a pointer with no base."""
HEADS = "heads.safetensors"
DRAFT_TABLE = "habits.json"
SEGMENTERS = "segmenters"


@dataclass(frozen=True)
class Adapter:
    """An adapter folder: LoRA weights, a manifest, and what else its method stores."""

    name: str
    path: Path
    manifest: Manifest

    @classmethod
    def find(cls, source: str) -> "Adapter":
        with explained(source):
            name, path = _locate(source)
            return cls(name, path, _read_manifest(path))

    @property
    def accepts_base(self) -> bool:
        """Whether the setting `base` applies: the base is a path, or no manifest of ours vouches for it."""
        base = self.manifest.base
        is_path = bool(base) and (base.startswith(("/", ".")) or Path(base).is_dir())
        return is_path or not (self.path / MANIFEST).exists()

    def on_base(self, base: str) -> "Adapter":
        return replace(self, manifest=self.manifest.model_copy(update={"base": base, "revision": None}))

    def language(self, lang: str) -> LanguageData:
        """A pointer's data for one of its languages."""
        with explained(self.name):
            return LanguageData.read(self.path, self.manifest, lang)

    @property
    def segmenters(self) -> dict[str, Path]:
        """By language: the adapter's own, and a bundled one for the other languages."""
        is_non_commercial = "-nc" in self.manifest.license.lower()
        bundled = MULTI_SEGMENTER if is_non_commercial else OPEN_SEGMENTER
        return dict.fromkeys(SegmenterSpec.read(bundled).languages, bundled) | own_segmenters(self.path)


def own_segmenters(folder: Path) -> dict[str, Path]:
    """By language, the files in an adapter's folder: a UDPipe tokenizer for one, or a neural segmenter for several."""
    files = sorted((folder / SEGMENTERS).glob("[!.]*"))
    return {file.stem: file for file in files if file.suffix == ".udpipe"} | {
        lang: file
        for file in files
        if file.suffix == ".safetensors"
        for lang in SegmenterSpec.read(file).languages
    }


def _locate(source: str) -> tuple[str, Path]:
    if source in BUNDLED_MODELS:
        return source, BUNDLED / source
    path = Path(source).expanduser()
    if path.is_dir():
        return path.resolve().name, path
    if source.count("/") != 1 or source.startswith(("/", ".", "~")) or path.parent.is_dir():
        raise ModelError(f"it is missing: not a folder, a hub id or one of {', '.join(BUNDLED_MODELS)}")
    files = [PEFT_CONFIG, "README.md", ENCODER, HEADS, FORMAT_1_LEXICON, DRAFT_TABLE, "adapter_model.*"]
    files += [f"{SEGMENTERS}/*", f"{LANGUAGES}/*"]
    return path.name, fetch_adapter(source, files, MANIFEST)


def _read_manifest(path: Path) -> Manifest:
    # The older .bin weights of a published adapter are read by peft with torch's weights-only loader.
    has_lora = (path / PEFT_CONFIG).is_file() and any(path.glob("adapter_model.*"))
    if not has_lora and not (path / ENCODER).is_file():
        raise ModelError(f"it is not an adapter folder: {PEFT_CONFIG} or {WEIGHTS} is missing")
    if not (path / MANIFEST).is_file():
        if any((path / file).exists() for file in (HEADS, ENCODER, FORMAT_1_LEXICON)):
            raise ModelError(f"{MANIFEST} is missing; copy the whole folder that fronda-train wrote")
        config = json.loads((path / PEFT_CONFIG).read_bytes())
        return published_manifest(config["base_model_name_or_path"] or "")
    fields = json.loads((path / MANIFEST).read_bytes())
    if fields.get("format", FORMAT) > FORMAT:
        raise ModelError(f"it has format {fields['format']}, and this Fronda reads up to {FORMAT}; upgrade")
    try:
        manifest = Manifest.model_validate({"format": 1} | fields)
    except ValidationError as error:
        raise ModelError(f"{MANIFEST}: {first_problem(error)}") from None
    if file := missing_file(path, manifest):
        raise ModelError(
            f"{file.relative_to(path)} is missing; copy the whole folder that fronda-train wrote"
        )
    return manifest
