"""Segmenter files in an adapter's folder. Each language has at most one."""

import shutil
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from fronda.store.folder import SEGMENTERS, own_segmenters
from fronda.store.segmenter import HEADER, SegmenterSpec
from fronda_trainer.output import write_atomically
from fronda_trainer.weights import as_stored


def save_segmenter(spec: SegmenterSpec, weights: Mapping[str, Tensor], folder: Path) -> Path:
    """Write a new file, and then take its languages from any older ones."""
    stored = as_stored(weights, in_8_bits=True)
    older, target = own_segmenters(folder), _unused_name(spec, folder)
    _write(spec, stored, target)
    for file in {older[lang] for lang in spec.languages if lang in older}:
        _remove_languages(file, spec.languages)
    return target


def inherit_segmenters(parent: Path, folder: Path) -> None:
    """Copy the parent's segmenters, for the languages that the folder has none for."""
    own = own_segmenters(folder)
    for file in sorted({file for lang, file in own_segmenters(parent).items() if lang not in own}):
        (folder / SEGMENTERS).mkdir(exist_ok=True)
        if file.suffix == ".udpipe":
            for part in filter(Path.exists, (file, file.with_suffix(".json"))):
                shutil.copyfile(part, folder / SEGMENTERS / part.name)
        else:
            spec = _without(SegmenterSpec.read(file), own)
            _write(spec, load_file(file), _unused_name(spec, folder))


def _unused_name(spec: SegmenterSpec, folder: Path) -> Path:
    stem = "-".join(sorted(spec.languages)[:4])
    paths = (folder / SEGMENTERS / f"{stem}{f'.{n}' * (n > 1)}.safetensors" for n in count(1))
    return next(path for path in paths if not path.exists())


def _remove_languages(file: Path, languages: Collection[str]) -> None:
    if file.suffix == ".udpipe":
        file.with_suffix(".json").unlink(missing_ok=True)
    elif (spec := _without(SegmenterSpec.read(file), languages)).languages:
        return _write(spec, load_file(file), file)
    file.unlink()


def _without(spec: SegmenterSpec, languages: Collection[str]) -> SegmenterSpec:
    kept = {lang: language for lang, language in spec.languages.items() if lang not in languages}
    return spec.model_copy(update={"languages": kept})


def _write(spec: SegmenterSpec, stored: dict[str, Tensor], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, save(stored, {HEADER: spec.model_dump_json()}))
