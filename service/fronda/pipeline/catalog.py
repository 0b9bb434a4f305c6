"""The loaded models, and which of them answers a request."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fronda.engine.method import Method
from fronda.errors import InputError, ModelError
from fronda.methods.pointer.lemmas import common_words
from fronda.methods.registry import METHODS, load_methods
from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.nn.device import Placement
from fronda.pipeline.request import Request
from fronda.runtime import in_thread
from fronda.segment.protocol import Segmenter
from fronda.segment.udpipe.segmenter import UDPipeSegmenter
from fronda.settings import Settings
from fronda.store.folder import BUNDLED_MODELS, Adapter
from fronda.store.load_errors import explained
from fronda.store.manifest import Manifest
from fronda.text.language import Detector


@dataclass(frozen=True)
class Model:
    """A loaded adapter, with its segmenters by language."""

    name: str
    manifest: Manifest
    method: Method
    segmenters: Mapping[str, Segmenter]
    max_request_words: int

    def objection(self, request: Request) -> str | None:
        """Why the model cannot honour the request's options, if it cannot."""
        if request.tokenizer == "model" and not self.method.can_tokenize:
            return '"tokenizer": "model" needs a bracket model'
        if request.keep_heads and not self.method.can_keep_heads:
            return "keep_heads needs a pointer model"
        return None


class Catalog:
    """The models that the settings name, in the order in which they are tried for a request."""

    def __init__(self, settings: Settings, placement: Placement) -> None:
        adapters = _find(settings)
        detector = in_thread(lambda: _detector(adapters))
        methods = load_methods(adapters, placement, settings.cache_tokens)
        self.models: dict[str, Model] = {}
        for adapter in adapters:
            with explained(adapter.name):
                segmenters = {
                    lang: UDPipeSegmenter(path) for lang, path in sorted(adapter.segmenters.items())
                }
            method = methods[adapter.name]
            limit = settings.max_request_words or method.max_request_words
            self.models[adapter.name] = Model(adapter.name, adapter.manifest, method, segmenters, limit)
        self._detector = detector.result()
        if settings.tune_malloc:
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


def first_bundled(must_tokenize: bool) -> str:
    """The bundled model that would answer a request, for a command that need not load the others."""
    methods = {name: METHODS[Adapter.find(name).manifest.method] for name in BUNDLED_MODELS}
    return next(name for name, method in methods.items() if method.can_tokenize or not must_tokenize)


def _find(settings: Settings) -> list[Adapter]:
    adapters = [Adapter.find(source) for source in settings.model or BUNDLED_MODELS]
    if twice := {a.name for i, a in enumerate(adapters) if a.name in [b.name for b in adapters[:i]]}:
        raise ModelError(f"two models are called {twice.pop()}; rename one of the folders")
    if not settings.base:
        return adapters
    if not any(adapter.accepts_base for adapter in adapters):
        raise ModelError(
            "base is for adapters that have no fronda.json or whose base is a local path; none is loaded"
        )
    return [adapter.on_base(settings.base) if adapter.accepts_base else adapter for adapter in adapters]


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
