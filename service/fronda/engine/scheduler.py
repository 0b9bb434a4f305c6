"""The scheduler: continuous batching of one model's sentences, under a token budget and the KV cache's size.

No tensors, threads or clocks are here.
"""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from fronda.engine.method import Job
from fronda.ud.sentence import Sentence

_SHORT = 500  # A request of at most this much work is one that somebody is waiting for.
_MEMORY_SHARE = 0.8  # The most that short requests, or long ones, may hold together.
_LEAST_TOKENS = 32  # What long requests get of a step, however few tokens the short ones have.


@dataclass(eq=False)
class QueuedRequest:
    """One request. Once its future is done, by an answer, an error or a cancel, its work is dropped."""

    arrived: float
    work: int
    """What is left to do, in words times trees."""
    waiting: deque["QueuedSentence"] = field(default_factory=deque)
    results: dict[int, Sentence] = field(default_factory=dict)
    size: int = 0
    future: Future[list[Sentence]] = field(default_factory=Future)

    def __post_init__(self) -> None:
        self.is_short = self.work <= _SHORT


@dataclass(eq=False)
class QueuedSentence:
    """One sentence of a request. `place` is its index there."""

    request: QueuedRequest
    place: int
    job: Job
    work: int
    steps: int = 0


class _Queue:
    """Requests that start their sentences round-robin, and the sentences that they have running."""

    def __init__(self) -> None:
        self.requests = deque[QueuedRequest]()
        self.running: dict[QueuedSentence, None] = {}  # a set that keeps its order
        self.memory = 0

    @property
    def next(self) -> QueuedSentence:
        return self.requests[0].waiting[0]


class Scheduler:
    """Chooses the batch for each step. Short requests have a queue of their own, so they never wait behind a book.

    A sentence starts only once all the memory that it may need is reserved, so none is ever preempted.
    """

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._short, self._long = self._queues = _Queue(), _Queue()

    @property
    def running(self) -> int:
        return sum(len(queue.running) for queue in self._queues)

    @property
    def idle(self) -> bool:
        return not any(queue.requests or queue.running for queue in self._queues)

    def add(self, request: QueuedRequest) -> None:
        self._queue(request).requests.append(request)

    def schedule(self, budget: int) -> list[QueuedSentence]:
        """A step of about `budget` tokens. While short requests run, long ones go on at a slower pace."""
        for queue in self._queues:
            queue.requests = deque(request for request in queue.requests if not request.future.done())
            for queued in [queued for queued in queue.running if queued.request.future.done()]:
                self.retire(queued)
        short = self._fill(self._short, self._long, budget)
        if short:
            budget = min(max(_tokens(short), _LEAST_TOKENS), max(1, budget // 4))
        return short + self._fill(self._long, self._short, budget)

    def retire(self, queued: QueuedSentence) -> None:
        queue = self._queue(queued.request)
        del queue.running[queued]
        queue.memory -= queued.job.memory
        queued.job.release()

    def clear(self) -> None:
        """Drop every request, and free the memory of the running sentences."""
        for queue in self._queues:
            queue.requests.clear()
            for queued in list(queue.running):
                self.retire(queued)

    def _queue(self, request: QueuedRequest) -> _Queue:
        return self._short if request.is_short else self._long

    def _fill(self, queue: _Queue, other: _Queue, budget: int) -> list[QueuedSentence]:
        """The running sentences, oldest first, and then new ones. The last may go over the budget."""
        batch = list[QueuedSentence]()
        for queued in queue.running:
            if budget <= 0:
                return batch
            batch.append(queued)
            budget -= queued.job.tokens
        while budget > 0 and queue.requests and self._may_start(queue, other):
            request = queue.requests.popleft()
            queued = request.waiting.popleft()
            if request.waiting:
                queue.requests.append(request)
            queue.running[queued] = None
            queue.memory += queued.job.memory
            queued.job.start()
            batch.append(queued)
            budget -= queued.job.tokens
        return batch

    def _may_start(self, queue: _Queue, other: _Queue) -> bool:
        """Whether the memory can see the queue's next sentence through, without starving the other queue."""
        needed = queue.next.job.memory
        if queue.running and queue.memory + needed > _MEMORY_SHARE * self._memory:
            return False
        if (
            other.requests
            and not other.running
            and (queue.running or other.next.request.arrived < queue.next.request.arrived)
        ):
            needed += other.next.job.memory
        return queue.memory + other.memory + needed <= self._memory


def _tokens(sentences: Iterable[QueuedSentence]) -> int:
    return sum(queued.job.tokens for queued in sentences)
