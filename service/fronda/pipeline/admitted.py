"""A request between its admission and its answer."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace

from fronda.engine.engine import Engine
from fronda.engine.method import Job, Task
from fronda.errors import InputError, SentenceTooLong
from fronda.pipeline.catalog import Catalog, Model, Routing
from fronda.pipeline.intake import InputSentence, Intake
from fronda.pipeline.limits import Limits
from fronda.pipeline.request import Request
from fronda.pipeline.source import Source, sources
from fronda.segment.batching import Text
from fronda.segment.protocol import Segment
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


class Admitted:
    """A request that has its models and languages, and is not plainly over a limit. It is not yet segmented."""

    def __init__(
        self,
        request: Request,
        catalog: Catalog,
        engine: Engine,
        beam_size: int,
        limited: bool,
        words_only: bool,
        cancelled: threading.Event | None,
    ) -> None:
        self._request, self._engine, self._beam_size = request, engine, beam_size
        self._limited, self._words_only, self._cancelled = limited, words_only, cancelled
        self._sources, able = sources(request), catalog.able(request)
        self._limits = {model.name: self._limits_of(model) for model in able}
        words = sum(source.least_words for source in self._sources) if limited else 0
        # What no model would take is refused before time is spent to choose among them.
        if not any(own.allows(words) for own in self._limits.values()):
            self._limits[able[0].name].check_request(words)
        self._routings = [catalog.choose(able, source, self._check_cancelled) for source in self._sources]
        self.models = [routing.model for routing in self._routings]
        """For each source."""
        if limited:
            self._check_room(words)
        self._intake = Intake(request, self._sources, self._routings, self._limits, self._check_cancelled)
        self.texts = self._intake.texts
        """Those that are to be segmented."""

    def submit(self, segmented: Mapping[Text, list[Segment]] | None = None) -> Submission:
        """Queue the request whole, or raise. Those of its texts that are not `segmented` already are segmented now."""
        jobs, parts = defaultdict[str, list[tuple[Job, int]]](list), []
        for source, routing, found in zip(
            self._sources, self._routings, self._intake.sentences(segmented or {})
        ):
            own, places = jobs[routing.model.name], list[Sentence | None]()
            for given in found:
                self._check_cancelled()
                needs_model = given.sentence.words and not self._words_only
                prepared = list(_prepare(routing.model, self._task(given), given)) if needs_model else []
                own += prepared
                places += [None] * len(prepared) or [given.sentence]
            parts.append((source, routing, places))
        submission = Submission({}, parts, self._request.documents is not None)
        try:
            for name, own in jobs.items():
                limits = self._limits[name]
                limits.check_request(
                    sum(words for _, words in own)
                )  # without the allowance for a range's context
                work = [(job, words * limits.trees) for job, words in own]
                submission.futures[name] = self._engine.submit(name, work, self._limited)
        except BaseException:
            submission.cancel()
            raise
        return submission

    def _limits_of(self, model: Model) -> Limits:
        trees = 1 if self._words_only else model.method.trees(self._beam_size, self._request.n_best)
        return Limits(model.method.max_words, trees, model.max_request_words if self._limited else None)

    def _check_room(self, words: int) -> None:
        shares = Counter[str]()
        for source, routing in zip(self._sources, self._routings):
            shares[routing.model.name] += source.least_words
        for name, share in shares.items():
            self._limits[name].check_request(words)
            self._engine.check_room(name, 0 if self._words_only else share * self._limits[name].trees)

    def _task(self, given: InputSentence) -> Task:
        request, sentence = self._request, given.sentence
        raw = request.tokenizer == "model" and not given.has_given_words
        whole = self._intake.keep_whole.strings
        return Task(sentence, sentence.lang, self._beam_size, request.n_best, raw, request.keep_heads, whole)

    def _check_cancelled(self) -> None:
        if self._cancelled and self._cancelled.is_set():
            raise CancelledError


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
