"""A running service, used as `Parser` is."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Self

import httpx

from fronda.errors import FrondaError, InputError
from fronda.pipeline.request import Request
from fronda.runtime import in_thread
from fronda.settings import Settings
from fronda.ud.document import Document
from fronda.ud.sentence import Sentence
from fronda.ud.word import mark_spaces


class Remote:
    """A client of `POST /parse` that waits and tries again while the queue is full."""

    def __init__(self, url: str) -> None:
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/parse") + "/parse"
        key = Settings.read().api_key
        headers = {b"Authorization": f"Bearer {key.get_secret_value().strip()}".encode()} if key else {}
        self._client = httpx.Client(headers=headers, timeout=httpx.Timeout(3600, connect=10))
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def submit(self, request: Request) -> Future[Document]:
        return in_thread(partial(self._post, request))

    def _post(self, request: Request) -> Document:
        try:
            while (
                response := self._client.post(self._url, json=request.model_dump(exclude_defaults=True))
            ).status_code == 429:
                wait = response.headers.get("retry-after", "")
                if self._closed.wait(int(wait) if wait.isdecimal() else 1):
                    break
            body = response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise FrondaError(f"no answer from a Fronda at {self._url}: {error}") from None
        if response.status_code in (413, 422):
            place = {field: body[field] for field in ("line", "item", "word") if field in body}
            raise InputError(body["detail"].removeprefix(str(InputError("").at(**place)))).at(**place)
        if response.status_code != 200:
            hint = "; set FRONDA_API_KEY" * (response.status_code == 401)
            raise FrondaError(f"{self._url} answered {response.status_code}: {body.get('detail')}{hint}")
        document = Document.from_dict(body)
        sentences = document.sentences
        if request.text is not None:
            mark_spaces(token for sentence in sentences for token in sentence.tokens)
        # JSON lacks what is only kept.
        for sentence, sent in zip(sentences, Sentence.from_conllu(request.conllu or "")):
            sentence.verbatim = sent.verbatim
            sentence.words = [
                replace(word, xpos=kept.xpos, feats=kept.feats or word.feats, deps=kept.deps, misc=kept.misc)
                for word, kept in zip(sentence.words, sent.words)
            ]
        return document
