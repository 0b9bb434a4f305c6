"""All that the engine knows of a parsing method."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from fronda.ud.sentence import Sentence


@dataclass(frozen=True)
class Task:
    """One sentence, and how to parse it."""

    sentence: Sentence
    lang: str | None = None
    beam_size: int = 1
    n_best: int = 1
    raw: bool = False
    """The model finds the words itself; the sentence's tokens are only a proposal."""
    keep_heads: bool = False
    keep_whole: Collection[str] = ()
    """Normalized strings. With `raw`, a token that is one of them is not only a proposal."""


class Job(Protocol):
    """A sentence while it is being parsed."""

    memory: int
    """The most of its method's memory that it can come to hold."""

    @property
    def tokens(self) -> int:
        """How many it adds to the next step, once it has started."""

    def start(self) -> None: ...

    def advance(self, output: Any) -> Sentence | None:
        """Take the job's share of a step's output. Return the sentence once it has its tree."""

    def release(self) -> None:
        """Free whatever the job holds, finished or not."""


class Method(Protocol):
    """A parsing method with one model loaded. It turns tasks into jobs, and runs forward passes over them."""

    can_tokenize: bool
    """Whether it can find the words of a raw sentence itself."""
    can_keep_heads: bool
    can_tag: bool
    """Whether it predicts UPOS, features and lemmas."""
    max_request_words: int
    """The default limit on one request's words times trees."""
    max_words: int
    memory: int
    """How much the running jobs may be promised, in slots of the cache."""
    step_tokens: int
    """How many tokens make a full step."""

    @property
    def memory_used(self) -> int: ...

    def trees(self, beam_size: int, n_best: int) -> int:
        """How many trees are searched for each sentence."""

    def prepare(self, task: Task) -> Job:
        """Raise InputError if the task can never be done. Unlike the rest, this runs in callers' threads."""

    def forward(self, jobs: Sequence[Any]) -> Sequence[Any]:
        """One pass of the model, and an output for each job. It changes no job, so it can be repeated."""

    @property
    def probe(self) -> Callable[[], None]:
        """Raises if the device no longer works."""
