"""`Parser`: Fronda in a Python program, with models of its own or through a running service."""

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from fronda.errors import InputError
from fronda.pipeline import pickling
from fronda.pipeline.chunks import document_chunks, item_chunks
from fronda.pipeline.request import Request
from fronda.pipeline.streaming import stream
from fronda.pipeline.text_chunks import stream_text
from fronda.settings import Settings
from fronda.ud.document import Document
from fronda.ud.sentence import Sentence

if TYPE_CHECKING:
    from fronda.engine.runner import Listener
    from fronda.nn.device import Placement
    from fronda.pipeline.client import Client
    from fronda.pipeline.pipeline import Pipeline

    Backend = Pipeline | Client

ModelName = str | os.PathLike[str]
_REMOTE_SETTINGS = {"api_key", "beam_size"}


class Parser:
    """Loads models once, and can then be shared between threads, whose sentences are batched together.

    `model` is a bundled model's name, an adapter folder or a hub id, or a list of those. The other
    arguments are the settings of `fronda serve`, such as `device` and `beam_size`.

    With `url` it loads nothing, and uses the service there. `model` then names one that the service has loaded.

    It goes on working in a forked process, and can be pickled.
    """

    def __init__(
        self,
        model: ModelName | Sequence[ModelName] | None = None,
        *,
        url: str | None = None,
        listener: "Listener | None" = None,
        placement: "Placement | None" = None,
        **settings: Any,
    ) -> None:
        sources = [model] if isinstance(model, str | os.PathLike) else model
        names = sources and [os.fspath(source) for source in sources]
        self.settings = Settings.read(model=names, **settings)
        self.backend: Backend
        if url:
            from fronda.pipeline.client import Client

            given = {name: value for name, value in settings.items() if value is not None}
            if local := sorted(given.keys() - _REMOTE_SETTINGS):
                raise InputError(
                    f"{local[0]} is for models that are loaded here; with a url, give it to fronda serve"
                )
            if names and len(names) > 1:
                raise InputError("with a url, model is the name of one model that the service has loaded")
            defaults = {"model": names and names[0], "beam_size": given.get("beam_size")}
            self.backend = Client(url, self.settings.api_key, defaults)
            self._arguments = {"url": url, **defaults}
        else:
            from fronda.pipeline.pipeline import Pipeline  # It brings torch, which takes seconds to import.

            self.backend = Pipeline(self.settings, placement, listener)
            self._arguments = self.settings.model_dump(exclude={"api_key"}) | {"placement": placement}
        self.close = weakref.finalize(self, self.backend.close)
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
        return self.backend.submit(Request.read({"text": text, **fields})).result().sentences

    def stream(self, sentences: Iterable[str | Sequence[str]], **options: Any) -> Iterator[Sentence]:
        """Parse any number of sentences, each a string or a list of words, in order and in flat memory."""
        if isinstance(sentences, str):
            raise InputError("stream takes many sentences; give running text to parse or to stream_text")
        for _, answer in stream(partial(item_chunks, sentences), options, self.backend):
            yield from answer.sentences

    def stream_text(self, text: Iterable[str], **options: Any) -> Iterator[Sentence]:
        """Parse one running text of any length, such as an open file, from its consecutive parts."""
        for _, answer in stream_text([text] if isinstance(text, str) else text, options, self.backend):
            yield from answer.sentences

    def documents(
        self, items: Iterable[str | Mapping[str, str | None]], **options: Any
    ) -> Iterator[Document]:
        """Parse any number of texts, each a string or a dict with `text` and perhaps `id` and `lang`."""
        if isinstance(items, str | Mapping):
            raise InputError("documents takes many texts; put a single one in a list")
        for _, answer in stream(partial(document_chunks, items), options, self.backend):
            yield from answer.documents
