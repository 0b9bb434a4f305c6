"""A running service, used as a `Pipeline` is."""

import os
import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import httpx
from pydantic import SecretStr

from fronda.errors import PLACES, FrondaError, InputError, Unavailable
from fronda.pipeline.chunks import CHUNK_CHARACTERS
from fronda.pipeline.request import Request
from fronda.pipeline.source import sources
from fronda.runtime import in_thread
from fronda.text.spacing import record_spacing
from fronda.ud.document import Answer


class Client:
    """A client of `POST /parse` that waits and tries again while the queue is full."""

    chunk_characters = CHUNK_CHARACTERS  # A service may have low limits.

    def __init__(self, url: str, key: SecretStr | None, defaults: dict[str, Any]) -> None:
        """`defaults` are options for the requests that do not set them."""
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/parse") + "/parse"
        headers = {b"Authorization": f"Bearer {key.get_secret_value().strip()}".encode()} if key else {}
        self._connect = partial(httpx.Client, headers=headers, timeout=httpx.Timeout(3600, connect=10))
        self._clients = dict[int, httpx.Client]()
        """By process, since a forked one must not write to its parent's connections."""
        self._defaults = {name: value for name, value in defaults.items() if value}
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def submit(self, request: Request) -> Future[Answer]:
        if self._closed.is_set():
            raise Unavailable("the parser is closed")
        if os.getpid() not in self._clients:
            self._clients[os.getpid()] = self._connect()
        return in_thread(partial(self._parse, request))

    def _parse(self, request: Request) -> Answer:
        """With all that JSON lacks: the spacing of text, and what is only kept of CoNLL-U."""
        answer = Answer.from_dict(self._post(self._defaults | request.model_dump(exclude_defaults=True)))
        for source, document in zip(sources(request), answer.documents):
            if source.text is not None:
                record_spacing(document.sentences, source.text)
            for sentence, sent in zip(document.sentences, source.conllu or ()):
                sentence.verbatim = sent.verbatim
                sentence.words = [
                    replace(word, feats=kept.feats or word.feats, deps=kept.deps, misc=kept.misc)
                    for word, kept in zip(sentence.words, sent.words)
                ]
        return answer

    def _post(self, fields: dict[str, Any]) -> Any:
        try:
            while (response := self._clients[os.getpid()].post(self._url, json=fields)).status_code == 429:
                wait = response.headers.get("retry-after", "")
                if self._closed.wait(int(wait) if wait.isdecimal() else 1):
                    break
            body = response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise FrondaError(f"no answer from a Fronda at {self._url}: {error}") from None
        if response.status_code in (413, 422):
            place = {field: body[field] for field in PLACES if field in body}
            raise InputError(body["detail"].removeprefix(str(InputError("").at(**place)))).at(**place)
        if response.status_code != 200:
            hint = "; set FRONDA_API_KEY" * (response.status_code == 401)
            raise FrondaError(f"{self._url} answered {response.status_code}: {body.get('detail')}{hint}")
        return body
