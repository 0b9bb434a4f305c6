"""What both commands share: how they look, and how an error becomes one line and an exit code."""

import sys
from typing import Annotated, Any

import typer

from fronda.choices import DtypeName
from fronda.errors import FrondaError

Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda or cuda:N.  [default: auto]")]
Dtype = Annotated[
    DtypeName | None,
    typer.Option(help="The type to compute in.  [default: the fastest that the device has]"),
]


class Commands(typer.Typer):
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
