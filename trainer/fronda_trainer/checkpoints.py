"""Checkpoints of a run, one file each. A new one replaces the old only once it is whole and on the disk."""

import io
from pathlib import Path
from typing import Any

import torch

from fronda_trainer.output import write_atomically


def latest(work: Path) -> Path | None:
    return max(work.glob("checkpoint-*.pt"), key=lambda path: int(path.stem.partition("-")[2]), default=None)


def load(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)


def save(state: dict[str, Any], work: Path, step: int) -> None:
    old = latest(work)
    torch.save(state, content := io.BytesIO())  # Writing to a file, torch would hide that the disk is full.
    write_atomically(work / f"checkpoint-{step}.pt", content.getvalue())
    if old:
        old.unlink()
