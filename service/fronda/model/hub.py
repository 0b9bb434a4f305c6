"""Getting a base's files: from a folder, from the cache with no network at all, or from the hub."""

import sys
from contextlib import suppress
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import IncompleteSnapshotError, LocalEntryNotFoundError

_NEEDED = ("config.json", "model*.safetensors", "tokenizer.*")
_FILES = [*_NEEDED, "model.safetensors.index.json", "tokenizer_config.json", "special_tokens_map.json"]


def fetch_base(base: str, revision: str | None) -> Path:
    if Path(base).is_dir():
        return Path(base)
    if base.startswith(("/", ".")):
        raise FileNotFoundError(f"the base {base} is missing")
    with suppress(LocalEntryNotFoundError, IncompleteSnapshotError):
        folder = Path(
            snapshot_download(base, revision=revision, allow_patterns=_FILES, local_files_only=True)
        )
        if all(any(folder.glob(pattern)) for pattern in _NEEDED):
            return folder
    print(
        f"downloading the base model {base} from Hugging Face; this happens once", file=sys.stderr, flush=True
    )
    return Path(snapshot_download(base, revision=revision, allow_patterns=_FILES))
