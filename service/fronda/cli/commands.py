"""What both commands share: how they look, and how an error becomes one line and an exit code."""

import sys
from typing import Annotated, Any

import typer

from fronda.errors import FrondaError
from fronda.settings import DtypeName

Base = Annotated[
    str | None,
    typer.Option(
        help="A hub id or a folder, for an adapter whose base is a local path or that has no fronda.json."
    ),
]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.  [default: auto]")]
Dtype = Annotated[
    DtypeName | None,
    typer.Option(help="The type to compute in.  [default: the fastest that the device has]"),
]


class Commands(typer.Typer):
    """A Typer app that prints a user's error as one line and exits with status 1."""

    def __init__(self, help: str) -> None:
        super().__init__(
            help=help,
            no_args_is_help=True,
            add_completion=False,
            pretty_exceptions_enable=False,
            rich_markup_mode=None,
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except FrondaError as error:
            sys.exit(f"error: {error}")
        except OSError as error:
            sys.exit(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
