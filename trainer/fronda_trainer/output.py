"""The output folder. A run works beside it, and only a finished adapter is ever moved into it."""

import os
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from fronda.errors import InputError
from fronda.store.folder import ENCODER, PEFT_CONFIG, SEGMENTERS


class Output:
    """The folder that a run writes, and its work folder for checkpoints, which only one run at a time may hold."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path = path.resolve()
        self.work = self.path.with_name(self.path.name + ".work")
        self._overwrite, self._lock = overwrite, FileLock(self.work / "lock")
        self._replaced = self.work / "replaced"
        if self._replaced.exists() and not self.path.exists():  # killed between the renames of `publish`
            self._replaced.rename(self.path)
        self._check()

    def _check(self) -> None:
        if os.path.ismount(self.path):
            raise InputError(f"{self.path} is a mount point; give a folder inside it as --out")
        if (self.path / PEFT_CONFIG).exists() or (self.path / ENCODER).exists():
            if not self._overwrite:
                raise InputError(f"{self.path} holds an adapter already; give --overwrite or another --out")
        elif self.path.exists() and any(entry.name != SEGMENTERS for entry in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty, and not an adapter folder; give another --out")

    def lock(self) -> None:
        """Take the work folder, unless another run has it."""
        note = self.work / "fingerprint"
        if self.work.exists() and not note.exists() and any(self.work.iterdir()):
            raise InputError(f"{self.work} is needed for checkpoints, but it holds other files")
        self.work.mkdir(parents=True, exist_ok=True)
        note.touch()
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another run is training into {self.path}") from None

    def claim(self, fingerprint: str) -> None:
        """Take the work folder for a run, unless another run's checkpoints lie there."""
        self.lock()
        note = self.work / "fingerprint"
        if note.read_text() == fingerprint:
            return
        if any(self.work.glob("checkpoint-*")):
            raise InputError(
                f"{self.work} holds a run with other settings or data; repeat its command, or delete the folder"
            )
        note.write_text(fingerprint)

    def stage(self) -> Path:
        """A folder to write the adapter in. It starts with all that the output has, such as segmenters."""
        staged = self.work / "staged" / self.path.name
        shutil.rmtree(staged, ignore_errors=True)
        if self.path.exists():
            shutil.copytree(self.path, staged)
        staged.mkdir(parents=True, exist_ok=True)
        return staged

    def publish(self, staged: Path) -> None:
        self._check()
        for file in filter(Path.is_file, staged.rglob("*")):
            flush(file)
        shutil.rmtree(self._replaced, ignore_errors=True)
        if self.path.exists():
            self.path.rename(self._replaced)
        staged.rename(self.path)
        self._lock.release(force=True)
        shutil.rmtree(self.work)


def write_atomically(target: Path, content: bytes) -> None:
    part = target.with_suffix(".part")
    try:
        part.write_bytes(content)
        flush(part)
        part.replace(target)
    finally:
        part.unlink(missing_ok=True)


def flush(file: Path) -> None:
    """Wait for a file to reach the disk, where a full one may only now say so."""
    with file.open("ab") as handle:
        os.fsync(handle.fileno())
