"""Which of one model's sentences go into the next step. No tensors, threads or clocks are here."""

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
class Order:
    """One request. Once its future is done, by an answer, an error or a cancel, its work is dropped."""

    placed: float
    work: int
    """What is left to do, in words times trees."""
    waiting: deque["Ticket"] = field(default_factory=deque)
    results: dict[int, Sentence] = field(default_factory=dict)
    size: int = 0
    future: Future[list[Sentence]] = field(default_factory=Future)

    def __post_init__(self) -> None:
        self.is_short = self.work <= _SHORT


@dataclass(eq=False)
class Ticket:
    """One sentence of an order."""

    order: Order
    place: int
    job: Job
    work: int
    steps: int = 0


class _Line:
    """Orders that take turns to start a sentence, and the sentences that they have running."""

    def __init__(self) -> None:
        self.orders = deque[Order]()
        self.running: dict[Ticket, None] = {}  # a set that keeps its order
        self.memory = 0

    @property
    def next(self) -> Ticket:
        return self.orders[0].waiting[0]


class Scheduler:
    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._short, self._long = self._lines = _Line(), _Line()

    @property
    def running(self) -> int:
        return sum(len(line.running) for line in self._lines)

    @property
    def idle(self) -> bool:
        return not any(line.orders or line.running for line in self._lines)

    def add(self, order: Order) -> None:
        self._line(order).orders.append(order)

    def plan(self, budget: int) -> list[Ticket]:
        """A step of about `budget` tokens. While short requests run, long ones go on at a slower pace."""
        for line in self._lines:
            line.orders = deque(order for order in line.orders if not order.future.done())
            for ticket in [ticket for ticket in line.running if ticket.order.future.done()]:
                self.retire(ticket)
        short = self._fill(self._short, self._long, budget)
        if short:
            budget = min(max(_tokens(short), _LEAST_TOKENS), max(1, budget // 4))
        return short + self._fill(self._long, self._short, budget)

    def retire(self, ticket: Ticket) -> None:
        line = self._line(ticket.order)
        del line.running[ticket]
        line.memory -= ticket.job.memory
        ticket.job.release()

    def _line(self, order: Order) -> _Line:
        return self._short if order.is_short else self._long

    def _fill(self, line: _Line, other: _Line, budget: int) -> list[Ticket]:
        """The running sentences, oldest first, and then new ones. The last may go over the budget."""
        batch = list[Ticket]()
        for ticket in line.running:
            if budget <= 0:
                return batch
            batch.append(ticket)
            budget -= ticket.job.tokens
        while budget > 0 and line.orders and self._may_start(line, other):
            order = line.orders.popleft()
            ticket = order.waiting.popleft()
            if order.waiting:
                line.orders.append(order)
            line.running[ticket] = None
            line.memory += ticket.job.memory
            ticket.job.start()
            batch.append(ticket)
            budget -= ticket.job.tokens
        return batch

    def _may_start(self, line: _Line, other: _Line) -> bool:
        """Whether the memory can see the line's next sentence through, without starving the other line."""
        needed = line.next.job.memory
        if line.running and line.memory + needed > _MEMORY_SHARE * self._memory:
            return False
        if (
            other.orders
            and not other.running
            and (line.running or other.next.order.placed < line.next.order.placed)
        ):
            needed += other.next.job.memory
        return line.memory + other.memory + needed <= self._memory


def _tokens(tickets: Iterable[Ticket]) -> int:
    return sum(ticket.job.tokens for ticket in tickets)
