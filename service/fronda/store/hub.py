"""Files from the Hugging Face hub. What is in the cache is used with no request at all, and code is never fetched."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import huggingface_hub as hub  # It loads its parts on first use, so a model with no base does not wait for them.

_VOCABULARIES = [
    "tokenizer.json",
    "*vocab.txt",
    "*vocab.json",
    "merges.txt",
    "bpe.codes",
    "dict.txt",
    "*.model",
]
_SETTINGS = ["config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # The second is read by torch's weights-only loader.


def fetch_base(base: str, revision: str | None) -> Path:
    """The folder of a base model, which is given as a path or a hub id."""
    if Path(base).is_dir():
        return Path(base)
    if base.startswith(("/", ".")):
        raise FileNotFoundError(f"the base {base} is missing; name it with --base or FRONDA_BASE")
    folder = _cached(base, "config.json", revision)
    # A base that reads characters has settings for its tokenizer, but no vocabulary.
    if folder and _has_weights(folder) and any(any(folder.glob(p)) for p in (*_VOCABULARIES, _SETTINGS[1])):
        return folder
    print(
        f"downloading the base model {base} from Hugging Face; this happens once", file=sys.stderr, flush=True
    )
    # The weights come last, so a folder that has them is complete.
    folder = Path(hub.snapshot_download(base, revision=revision, allow_patterns=_SETTINGS + _VOCABULARIES))
    for weights in _WEIGHTS:
        if not _has_weights(folder):
            patterns = [weights, weights.replace("*", "") + ".index.json"]
            hub.snapshot_download(base, revision=folder.name, allow_patterns=patterns)
    if not _has_weights(folder):
        raise FileNotFoundError(f"the weights of {base} are neither in the cache nor to be had from the hub")
    return folder


def fetch_adapter(source: str, files: list[str], manifest: str) -> Path:
    """The folder of an adapter with this hub id.

    Its `manifest` is asked for last, so the cache is complete if it holds that file, or knows that there is none.
    """
    folder = _cached(source, manifest, None) or _cached(source, "adapter_config.json", None)
    if folder and hub.try_to_load_from_cache(source, manifest):
        return folder
    folder = Path(hub.snapshot_download(source, allow_patterns=files))
    with suppress(hub.errors.EntryNotFoundError):
        hub.hf_hub_download(source, manifest, revision=folder.name)
    return folder


def _cached(repository: str, file: str, revision: str | None) -> Path | None:
    path = hub.try_to_load_from_cache(repository, file, revision=revision)
    return Path(path).parent if isinstance(path, str) else None


def _has_weights(folder: Path) -> bool:
    """Whether one file holds them all, or every shard that an index lists is there."""
    for name in (pattern.replace("*", "") for pattern in _WEIGHTS):
        index = folder / f"{name}.index.json"
        files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else [name]
        if all((folder / file).exists() for file in files):
            return True
    return False
