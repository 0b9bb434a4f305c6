"""A running service, used as `Parser` is."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Self

import httpx

from fronda.errors import FrondaError, InputError
from fronda.request import Request
from fronda.settings import Settings
from fronda.threads import in_thread
from fronda.ud import conllu
from fronda.ud.document import Document, from_dict
from fronda.ud.sentence import mark_spaces


class Remote:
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
            raise InputError(body["detail"])
        if response.status_code != 200:
            hint = "; set FRONDA_API_KEY" * (response.status_code == 401)
            raise FrondaError(f"{self._url} answered {response.status_code}: {body.get('detail')}{hint}")
        sentences = list(map(from_dict, body["sentences"]))
        if request.text is not None:
            mark_spaces(token for sentence in sentences for token in sentence.tokens)
        # JSON lacks what is only kept.
        for sentence, sent in zip(sentences, conllu.read(request.conllu or "")):
            sentence.verbatim = sent.verbatim
            sentence.words = [
                replace(word, xpos=kept.xpos, feats=kept.feats or word.feats, deps=kept.deps, misc=kept.misc)
                for word, kept in zip(sentence.words, sent.words)
            ]
        return Document(body["model"], body["lang"], sentences)
