"""The path of a request through the models of this process. HTTP, the commands and scoring all take it."""

import os
import threading
import weakref
from functools import partial
from typing import Any

from fronda.engine.engine import Engine
from fronda.engine.runner import Listener, ModelRunner
from fronda.errors import Unavailable
from fronda.nn.device import Placement
from fronda.pipeline.admitted import Admitted, Submission
from fronda.pipeline.catalog import Catalog
from fronda.pipeline.chunks import CHUNK_CHARACTERS
from fronda.pipeline.request import Request
from fronda.runtime import in_thread
from fronda.settings import Settings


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

    def submit(self, request: Request, **options: Any) -> Submission:
        """Queue a request whole, or raise. The options are those of `admit`."""
        return self.admit(request, **options).submit()

    def admit(
        self,
        request: Request,
        limited: bool = False,
        words_only: bool = False,
        cancelled: threading.Event | None = None,
    ) -> Admitted:
        """`limited` applies the service's bounds on size and on the queue. `words_only` stops after segmenting.

        Setting `cancelled` stops the segmenting, with a CancelledError.
        """
        if self.placement.device.type == "cuda" and self._pid != os.getpid():
            raise Unavailable('CUDA does not survive a fork; start the processes with the method "spawn"')
        beam_size = request.beam_size or self.settings.beam_size
        return Admitted(request, self.catalog, self.engine, beam_size, limited, words_only, cancelled)
