"""`Parser`: a request in, sentences with trees out. HTTP, the commands and scoring all go through it."""

import os
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from fronda.engine.engine import Engine
from fronda.engine.method import Job, Task
from fronda.engine.runner import Listener, ModelRunner
from fronda.errors import InputError, SentenceTooLong, Unavailable
from fronda.nn.device import Placement
from fronda.pipeline import pickling
from fronda.pipeline.catalog import Catalog, Model
from fronda.pipeline.intake import Input, Intake, Limits
from fronda.pipeline.request import Request
from fronda.pipeline.streaming import item_chunks, stream
from fronda.runtime import in_thread
from fronda.segment.atom_segmenter import AtomSegmenter
from fronda.segment.protocol import Segmenter
from fronda.settings import Settings
from fronda.text.splitting import split
from fronda.ud.document import Document
from fronda.ud.sentence import Sentence

Source = str | os.PathLike[str]


@dataclass(frozen=True)
class Submission:
    """A request that is in the queue."""

    model: str
    lang: str | None
    future: Future[list[Sentence]]
    ready: dict[int, Sentence]
    """The sentences that need no model, by their place in the answer."""

    def cancel(self) -> None:
        self.future.cancel()

    def result(self) -> Document:
        """Wait for the trees."""
        try:
            parsed = self.future.result()
        finally:
            self.cancel()  # as after Ctrl-C
        trees = iter(parsed)
        sentences = [self.ready.get(place) or next(trees) for place in range(len(parsed) + len(self.ready))]
        return Document(self.model, self.lang, sentences)


class Parser:
    """Loads models once, and can then be shared between threads, whose sentences are batched together.

    `model` is a bundled model's name, an adapter folder or a hub id, or a list of those. The other
    arguments are the settings of `fronda serve`, such as `device` and `beam_size`.

    It goes on working in a forked process, and can be pickled.
    """

    def __init__(
        self,
        model: Source | Sequence[Source] | None = None,
        *,
        listener: Listener | None = None,
        placement: Placement | None = None,
        **settings: Any,
    ) -> None:
        sources = [model] if isinstance(model, str | os.PathLike) else model
        self.settings = Settings.read(model=sources and [os.fspath(source) for source in sources], **settings)
        self.placement = placement or Placement.choose(self.settings.device, self.settings.dtype)
        # Each thread that computes keeps OpenMP threads until it ends. If there are more of those than cores,
        # they sleep between operations, and the engine runs at a fraction of its speed.
        self.catalog = in_thread(partial(Catalog, self.settings, self.placement)).result()
        runners = [
            ModelRunner(
                name,
                m.method,
                int(m.max_request_words * self.settings.queue_requests),
                listener or Listener(),
            )
            for name, m in self.catalog.models.items()
        ]
        self.engine = Engine(runners, self.settings.stuck_seconds)
        self.close = weakref.finalize(self, self.engine.close)
        self._pid = os.getpid()
        self._arguments = self.settings.model_dump(exclude={"api_key"}) | {"placement": placement}
        pickling.register(self, self._arguments)

    @property
    def is_closed(self) -> bool:
        return not self.close.alive

    def __reduce__(self) -> tuple[Any, ...]:
        return pickling.restore, (type(self), self._arguments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def parse(self, text: str | None = None, **fields: Any) -> list[Sentence]:
        """Parse `text`, `sentences=` or `conllu=`, with the options of `POST /parse`."""
        return self.submit(Request.read({"text": text, **fields}), limited=False).result().sentences

    def stream(self, sentences: Iterable[str | Sequence[str]], **options: Any) -> Iterator[Sentence]:
        """Parse any number of sentences, each a string or a list of words, in order and in flat memory."""
        if isinstance(sentences, str):
            raise InputError("stream takes many sentences; give running text to parse")
        for _, answer in stream(item_chunks(sentences), options, partial(self.submit, limited=False)):
            yield from answer.sentences

    def submit(
        self,
        request: Request,
        limited: bool = True,
        words_only: bool = False,
        cancelled: threading.Event | None = None,
    ) -> Submission:
        """Queue a request whole, or raise.

        `limited` applies the service's bounds on size and on the queue. `words_only` stops after segmenting.
        Setting `cancelled` stops the segmenting, with a CancelledError.
        """
        if self.placement.device.type == "cuda" and self._pid != os.getpid():
            raise Unavailable('CUDA does not survive a fork; start the processes with the method "spawn"')

        def check_cancelled() -> None:
            if cancelled and cancelled.is_set():
                raise CancelledError

        input = Input(request)
        model, lang = self.catalog.choose(request, input.sample())
        beam_size = request.beam_size or self.settings.beam_size
        trees = 1 if words_only else model.method.trees(beam_size, request.n_best)
        limits = Limits(model.method.max_words, trees, model.max_request_words if limited else None)
        if limited:
            limits.check_request(words := input.least_words())
            self.engine.check_room(model.name, 0 if words_only else words * trees)
        intake = Intake(partial(_segmenter, model, lang, request), limits, check_cancelled)
        jobs, ready = list[tuple[Job, int]](), dict[int, Sentence]()
        for sentence, place, has_given_words in list(intake.sentences(input)):
            check_cancelled()
            raw = request.tokenizer == "model" and not has_given_words
            if sentence.words and not words_only:
                task = Task(sentence, lang, beam_size, request.n_best, raw, request.keep_heads)
                jobs += [(job, words * trees) for job, words in _prepare(model, task, place)]
            else:
                ready[len(jobs) + len(ready)] = sentence
        return Submission(model.name, lang, self.engine.submit(model.name, jobs, limited), ready)


def _segmenter(model: Model, lang: str | None, request: Request) -> Segmenter:
    if lang and lang in model.segmenters:
        return model.segmenters[lang]
    if request.tokenizer == "model" and request.text is None:
        return AtomSegmenter()
    raise InputError(
        f"there is no segmenter for {lang!r} (only for {', '.join(model.segmenters)}); send lists of words or conllu"
    )


def _prepare(model: Model, task: Task, place: dict[str, int]) -> Iterator[tuple[Job, int]]:
    """The job for a sentence and its words. In running text, one that the model cannot hold becomes two."""
    words = len(task.sentence.words)
    try:
        yield model.method.prepare(task), words
    except SentenceTooLong as error:
        if place or len(task.sentence.tokens) == 1:
            raise SentenceTooLong(f"the sentence is too long: {error}").at(**place) from None
        for piece in split(task.sentence, words - 1):
            yield from _prepare(model, replace(task, sentence=piece), place)
    except InputError as error:
        raise error.at(**place) from None
