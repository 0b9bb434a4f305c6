"""The path of a request through the models of this process. HTTP, the commands and scoring all take it."""

import os
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace
from functools import partial

from fronda.engine.engine import Engine
from fronda.engine.method import Job, Task
from fronda.engine.runner import Listener, ModelRunner
from fronda.errors import InputError, SentenceTooLong, Unavailable
from fronda.nn.device import Placement
from fronda.pipeline.catalog import Catalog, Model, Routing
from fronda.pipeline.chunks import CHUNK_CHARACTERS
from fronda.pipeline.intake import InputSentence, Intake
from fronda.pipeline.limits import Limits
from fronda.pipeline.request import Request
from fronda.pipeline.source import Source, sources
from fronda.runtime import in_thread
from fronda.settings import Settings
from fronda.text.normalize import normalize_phrase
from fronda.text.spacing import record_spacing
from fronda.text.splitting import split
from fronda.ud.document import Answer, Document
from fronda.ud.sentence import Sentence


@dataclass(frozen=True)
class Submission:
    """A request that is in the queue."""

    futures: dict[str, Future[list[Sentence]]]
    """By model."""
    parts: list[tuple[Source, Routing, list[Sentence | None]]]
    """Each source, with its sentences that need no model, and None for each that is being parsed."""
    is_list: bool

    def cancel(self) -> None:
        for future in self.futures.values():
            future.cancel()

    def result(self) -> Answer:
        """Wait for the trees."""
        try:
            parsed = {name: iter(future.result()) for name, future in self.futures.items()}
        finally:
            self.cancel()  # as after Ctrl-C
        documents = []
        for source, (model, lang, _), places in self.parts:
            sentences = [ready or next(parsed[model.name]) for ready in places]
            if source.text is not None:
                record_spacing(sentences, source.text)
            documents.append(Document(model.name, lang, sentences, source.id))
        return Answer(documents, self.is_list)


class Pipeline:
    """The loaded models, and the engine that runs them."""

    chunk_characters = 8 * CHUNK_CHARACTERS

    def __init__(
        self, settings: Settings, placement: Placement | None = None, listener: Listener | None = None
    ) -> None:
        self.settings, self._pid = settings, os.getpid()
        self.placement = placement or Placement.choose(settings.device, settings.dtype)
        # Each thread that computes keeps OpenMP threads until it ends. If there are more of those than cores,
        # they sleep between operations, and the engine runs at a fraction of its speed.
        self.catalog = in_thread(partial(Catalog, settings, self.placement)).result()
        runners = [
            ModelRunner(
                name, m.method, int(m.max_request_words * settings.queue_requests), listener or Listener()
            )
            for name, m in self.catalog.models.items()
        ]
        self.engine = Engine(runners, settings.stuck_seconds)
        self.close = weakref.finalize(self, self.engine.close)

    def submit(
        self,
        request: Request,
        limited: bool = False,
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

        inputs, able = sources(request), self.catalog.able(request)
        beam_size = request.beam_size or self.settings.beam_size
        limits = {
            model.name: Limits(
                model.method.max_words,
                1 if words_only else model.method.trees(beam_size, request.n_best),
                model.max_request_words if limited else None,
            )
            for model in able
        }
        words = sum(source.least_words for source in inputs) if limited else 0
        # What no model would take is refused before time is spent to choose among them.
        if not any(own.allows(words) for own in limits.values()):
            limits[able[0].name].check_request(words)
        routings = [self.catalog.choose(able, source, check_cancelled) for source in inputs]
        shares = Counter[str]()
        for source, routing in zip(inputs, routings) if limited else ():
            shares[routing.model.name] += source.least_words
        for name, share in shares.items():
            limits[name].check_request(words)
            self.engine.check_room(name, 0 if words_only else share * limits[name].trees)

        jobs, parts = defaultdict[str, list[tuple[Job, int]]](list), []
        whole = frozenset(map(normalize_phrase, request.keep_whole))
        found = Intake(request, limits, check_cancelled).sentences(inputs, routings)
        for source, routing, sentences in zip(inputs, routings, found):
            own, places = jobs[routing.model.name], list[Sentence | None]()
            for given in sentences:
                check_cancelled()
                if words_only or not given.sentence.words:
                    places.append(given.sentence)
                    continue
                raw = request.tokenizer == "model" and not given.has_given_words
                task = Task(
                    given.sentence,
                    given.sentence.lang,
                    beam_size,
                    request.n_best,
                    raw,
                    request.keep_heads,
                    whole,
                )
                for job, size in _prepare(routing.model, task, given):
                    own.append((job, size * limits[routing.model.name].trees))
                    places.append(None)
            parts.append((source, routing, places))
        submission = Submission({}, parts, request.documents is not None)
        try:
            for name, own in jobs.items():
                # The words of a range were counted with an allowance for its context.
                limits[name].check_request(sum(size for _, size in own) // limits[name].trees)
                submission.futures[name] = self.engine.submit(name, own, limited)
        except BaseException:
            submission.cancel()
            raise
        return submission


def _prepare(model: Model, task: Task, given: InputSentence) -> Iterator[tuple[Job, int]]:
    """The job for a sentence and its words. In running text, one that the model cannot hold becomes two."""
    words = len(task.sentence.words)
    try:
        yield model.method.prepare(task), words
    except SentenceTooLong as error:
        if not given.may_be_split or len(task.sentence.tokens) == 1:
            raise SentenceTooLong(f"the sentence is too long: {error}").at(**given.place) from None
        for piece in split(task.sentence, words - 1):
            yield from _prepare(model, replace(task, sentence=piece), given)
    except InputError as error:
        raise error.at(**given.place) from None
