"""The loaded models, and which of them answers a request."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fronda.bracket.method import BracketMethod
from fronda.engine.method import Method
from fronda.errors import InputError, ModelError
from fronda.model.cache import Cache
from fronda.model.device import Placement
from fronda.model.failure import explained
from fronda.model.folder import BUNDLED_MODELS, Adapter
from fronda.model.heap import reuse_freed_memory
from fronda.model.manifest import Manifest
from fronda.model.network import Bases, Network
from fronda.pointer.lemmas import common_words
from fronda.pointer.method import PointerMethod
from fronda.request import Request
from fronda.settings import Settings
from fronda.text.language import Detector
from fronda.text.segmenter import Segmenter
from fronda.threads import in_thread

_MAX_REQUEST_WORDS = {"bracket": 20_000, "pointer": 250_000}


@dataclass(frozen=True)
class Model:
    name: str
    manifest: Manifest
    method: Method
    segmenters: dict[str, Segmenter]
    max_request_words: int

    def objection(self, request: Request) -> str | None:
        """Why the model cannot honour the request's options, if it cannot."""
        if request.tokenizer == "model" and self.manifest.method != "bracket":
            return '"tokenizer": "model" needs a bracket model'
        if request.keep_heads and self.manifest.method != "pointer":
            return "keep_heads needs a pointer model"
        return None


class Catalog:
    def __init__(self, settings: Settings, placement: Placement) -> None:
        adapters = [Adapter.find(source) for source in settings.model or BUNDLED_MODELS]
        if twice := {a.name for i, a in enumerate(adapters) if a.name in [b.name for b in adapters[:i]]}:
            raise ModelError(f"two models are called {twice.pop()}; rename one of the folders")
        detector = in_thread(lambda: _detector(adapters))
        bases: Bases = {}
        networks = []
        for adapter in adapters:
            with explained(adapter.name):
                networks.append(Network(adapter, placement, bases))
        self.models: dict[str, Model] = {}
        for i, (adapter, network) in enumerate(zip(adapters, networks)):  # Caches take what memory is left.
            with explained(adapter.name):
                method: Method
                if adapter.manifest.method == "pointer":
                    method = PointerMethod(adapter, network)
                else:
                    caches = sum(other.manifest.method == "bracket" for other in adapters[i:])
                    cache = Cache(network.body.config, placement, settings.cache_tokens, caches)
                    method = BracketMethod(adapter, network, cache)
                self.models[adapter.name] = Model(
                    adapter.name,
                    adapter.manifest,
                    method,
                    {lang: Segmenter(path) for lang, path in sorted(adapter.segmenters.items())},
                    settings.max_request_words or _MAX_REQUEST_WORDS[adapter.manifest.method],
                )
        self._detector = detector.result()
        reuse_freed_memory(64)

    def choose(self, request: Request, sample: str) -> tuple[Model, str | None]:
        """The model and the language for a request, given a `sample` of its text."""
        if request.model is not None and request.model not in self.models:
            raise InputError(f"unknown model {request.model!r}; the loaded ones are {', '.join(self.models)}")
        named = [model for model in self.models.values() if request.model in (None, model.name)]
        able = [model for model in named if not model.objection(request)]
        if not able:
            raise InputError(f"{named[0].objection(request)}, and {named[0].name} is not one")
        known = _languages(able)
        lang = self._detector.detect(sample, known) if request.lang is None else request.lang.lower()
        for model in able:
            if lang in model.manifest.languages or not model.manifest.languages:
                return model, lang
        offer = f"the languages of {' and '.join(model.name for model in able)} are [{', '.join(known)}]"
        if request.lang is not None:
            raise InputError(f"unknown language {request.lang!r}: {offer}")
        raise InputError(
            f"the text seems to be in the language {lang!r}, but {offer}; give lang to overrule this"
        )


def _detector(adapters: Sequence[Adapter]) -> Detector:
    """The words that the bundled models know also serve other models."""
    words = defaultdict[str, set[str]](set)
    for adapter in {a.path: a for a in (*map(Adapter.find, BUNDLED_MODELS), *adapters)}.values():
        with explained(adapter.name):
            for lang, lexicon in adapter.lexicons.items():
                words[lang] |= common_words(lexicon)
    return Detector(words)


def _languages(models: Sequence[Model]) -> list[str]:
    """For a model that names none, those that it has a segmenter for."""
    return list(
        dict.fromkeys(lang for model in models for lang in model.manifest.languages or model.segmenters)
    )
