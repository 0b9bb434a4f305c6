"""Dynamic batching of small requests: those that wait together are segmented in one pass."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from fronda.segment.batching import segment_together

if TYPE_CHECKING:
    from fronda.pipeline.admitted import Admitted, Submission

_MOST = 64  # requests in a pass


class SmallRequests:
    """Takes requests to the engine's queue, in the executor's one thread. None waits for others to come."""

    def __init__(self, thread: Executor) -> None:
        self._thread = thread
        self._waiting = deque[tuple[Callable[[], "Admitted"], Future["Submission"]]]()

    def submit(self, admit: Callable[[], "Admitted"]) -> Future["Submission"]:
        self._waiting.append((admit, future := Future["Submission"]()))
        self._thread.submit(self._take)
        return future

    def _take(self) -> None:
        admitted: list[tuple[Admitted, Future[Submission]]] = []
        while self._waiting and len(admitted) < _MOST:
            admit, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                with _failing(future):
                    admitted.append((admit(), future))
        segmented = None
        with suppress(Exception):  # Each then segments its own text, and only the one at fault fails.
            segmented = segment_together(text for request, _ in admitted for text in request.texts)
        for request, future in admitted:
            with _failing(future):
                future.set_result(request.submit(segmented))


@contextmanager
def _failing(future: Future["Submission"]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        future.set_exception(error)
