"""Other ways to do Fronda's work. `make peers` installs those that are programs of their own."""

import os
import shutil

from bench.processes import ROOT

PEERS = ROOT / ".peers/bin"


class Missing(Exception):
    """The peer cannot run here, and is named as skipped."""


def program(name: str) -> str:
    """One on the PATH comes first, since it may have been built for this CPU."""
    if path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{PEERS}"):
        return path
    raise Missing(f"{name} is not installed")
