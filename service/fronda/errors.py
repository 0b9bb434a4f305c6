"""Errors with a message for people. The HTTP app maps them to statuses, the commands to exit codes."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from pydantic import ValidationError


class FrondaError(Exception):
    """Something that the user can understand and put right."""


class InputError(FrondaError):
    """The input or an option is wrong. The fields say where, and the message begins with that place."""

    file: str | None = None
    line: int | None = None
    """Counted from 1."""
    item: int | None = None
    """An index into `sentences`."""
    word: int | None = None
    """An index into that item's words."""
    document: int | None = None
    """An index into `documents`."""

    def at(self, **place: str | int | None) -> Self:
        """A copy of the error, with these fields of its place set."""
        error = copy(self)
        vars(error).update(place)
        return error

    def __str__(self) -> str:
        indexes = "".join(f"[{index}]" for index in (self.item, self.word) if index is not None)
        document = self.document is not None and f"documents[{self.document}]"
        parts = self.file, self.line and f"line {self.line}", indexes and f"sentences{indexes}", document
        place = ", ".join(str(part) for part in parts if part)
        return f"{place}: {self.args[0]}" if place else self.args[0]


PLACES = ("item", "word", "document", "line")
"""The fields of an `InputError` that an HTTP answer has too."""


class SentenceTooLong(InputError):
    """One sentence is more than the model can take."""


class RequestTooLarge(FrondaError):
    """The request as a whole is over a limit."""


class QueueFull(FrondaError):
    """The request is fine, but there is no room for it now."""

    def __init__(self, retry_after: int) -> None:
        super().__init__(retry_after)
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"the queue is full; try again in {self.retry_after} s"


class Unavailable(FrondaError):
    """The parser is shutting down, or its engine is dead."""


class ModelError(FrondaError):
    """A model cannot be loaded."""


class ParseFailed(FrondaError):
    """A fault of ours, which the log has the trace of."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Add the name of a user's file to the errors that its content causes."""
    try:
        yield
    except InputError as error:
        raise error.at(file=name) from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8; save it in that encoding").at(file=name) from None


def trace(error: BaseException) -> str:
    """A traceback for the log. The error's message is left out, since it may quote a user's text."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    """Whether Python, CUDA or torch's CPU allocator ran out. The last has no exception of its own."""
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(s in str(error) for s in ("out of memory", "allocate memory"))
    )


def first_problem(error: "ValidationError") -> str:
    """The first of pydantic's complaints, on one line."""
    problem = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
