"""Universal Dependencies parsing with LoRA adapters: `Parser().parse("Il treno parte.")`."""

from typing import TYPE_CHECKING, Any

from fronda.errors import FrondaError
from fronda.ud.document import Document
from fronda.ud.sentence import Sentence
from fronda.ud.word import Token, Word

if TYPE_CHECKING:
    from fronda.pipeline.parser import Parser

__all__ = ["Document", "FrondaError", "Parser", "Sentence", "Token", "Word"]


def __getattr__(name: str) -> Any:
    if name == "Parser":  # It brings libraries that the commands' help can do without.
        from fronda.pipeline.parser import Parser

        return Parser
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
