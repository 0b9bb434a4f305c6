"""The loaded models, and which of them answers a request."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fronda.engine.method import Method
from fronda.errors import InputError, ModelError
from fronda.methods.pointer.lemma_candidates import common_words
from fronda.methods.registry import METHODS, load_methods
from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.nn.device import Placement
from fronda.pipeline.request import Request
from fronda.pipeline.source import Source
from fronda.runtime import in_thread
from fronda.segment.loading import load_segmenters
from fronda.segment.protocol import Segmenter
from fronda.settings import Settings
from fronda.store.folder import DEFAULT_MODELS, Adapter
from fronda.store.manifest import Manifest
from fronda.text.detection import Choice, detect
from fronda.text.language import MAIN_LANGUAGES, Identifier


@dataclass(frozen=True)
class Model:
    """A loaded adapter, with its segmenters by language."""

    name: str
    manifest: Manifest
    method: Method
    segmenters: Mapping[str, Segmenter]
    max_request_words: int

    def has(self, lang: str | None) -> bool:
        return lang in self.manifest.languages or not self.manifest.languages

    def objection(self, request: Request) -> str | None:
        """Why the model cannot honour the request's options, if it cannot."""
        if request.tokenizer == "model" and not self.method.can_tokenize:
            return '"tokenizer": "model" needs a bracket model'
        if request.keep_heads and not self.method.can_keep_heads:
            return "keep_heads needs a pointer model"
        return None


class Routing(NamedTuple):
    """The model for a source, its main language, and the language of each of its passages."""

    model: Model
    lang: str | None
    choices: list[Choice]


class Catalog:
    """The models that the settings name, in the order in which they are tried for a request."""

    def __init__(self, settings: Settings, placement: Placement) -> None:
        adapters = _find(settings)
        identifier = in_thread(lambda: _identifier(adapters))
        methods = load_methods(adapters, placement, settings.cache_tokens)
        segmenters = load_segmenters(adapters, settings.dtype)
        self.models: dict[str, Model] = {}
        for adapter in adapters:
            method = methods[adapter.name]
            limit = settings.max_request_words or method.max_request_words
            self.models[adapter.name] = Model(
                adapter.name, adapter.manifest, method, segmenters[adapter.name], limit
            )
        self._identifier = identifier.result()
        if settings.tune_malloc:
            reuse_freed_memory(64)

    def able(self, request: Request) -> list[Model]:
        """The models that can honour a request's options."""
        if request.model is not None and request.model not in self.models:
            raise InputError(f"unknown model {request.model!r}; the loaded ones are {', '.join(self.models)}")
        named = [model for model in self.models.values() if request.model in (None, model.name)]
        if not (able := [model for model in named if not model.objection(request)]):
            raise InputError(f"{named[0].objection(request)}, and {named[0].name} is not one")
        return able

    def choose(self, able: Sequence[Model], source: Source, check_cancelled: Callable[[], None]) -> Routing:
        """The first model that has the source's main language."""

        def detected(known: list[str]) -> list[Choice]:
            choices = []
            for choice in detect(self._identifier, source.letters, source.passages, known):
                check_cancelled()
                choices.append(choice)
            return choices

        def offer() -> str:
            return (
                f"the languages of {' and '.join(m.name for m in able)} are [{', '.join(_languages(able))}]"
            )

        if source.lang is not None:
            if model := next((model for model in able if model.has(source.lang.lower())), None):
                return Routing(
                    model, source.lang.lower(), [Choice(source.lang.lower())] * len(source.passages)
                )
            raise InputError(f"unknown language {source.lang!r}: {offer()}").at(**source.place)
        choices = detected(_languages(able))
        ranked = [lang for lang, _ in source.sizes(c.foreign or c.lang for c in choices).most_common()]
        covered = [lang for lang in ranked if any(model.has(lang) for model in able)]
        if ranked and not covered and source.is_whole:
            raise InputError(
                f"the text seems to be in the language {ranked[0]!r}, but {offer()}; give lang to overrule this"
            )
        model = next(model for model in able if all(map(model.has, covered[:1])))
        if not model.manifest.languages:
            taken = {*model.segmenters, *ranked[: source.is_whole]} if source.text else set(ranked)
            choices = [Choice(choice.foreign) if choice.foreign in taken else choice for choice in choices]
        elif not all(model.has(choice.lang) for choice in choices):
            choices = detected(model.manifest.languages)
        sizes = source.sizes(None if c.foreign else c.lang for c in choices) or source.sizes(
            c.lang for c in choices
        )
        return Routing(model, sizes.most_common(1)[0][0] if sizes else _languages([model])[0], choices)


def first_bundled(must_tokenize: bool) -> str:
    """The bundled model that would answer a request, for a command that need not load the others."""
    methods = {name: METHODS[Adapter.find(name).manifest.method] for name in DEFAULT_MODELS}
    return next(name for name, method in methods.items() if method.can_tokenize or not must_tokenize)


def _find(settings: Settings) -> list[Adapter]:
    adapters = [Adapter.find(source) for source in settings.model or DEFAULT_MODELS]
    if twice := {a.name for i, a in enumerate(adapters) if a.name in [b.name for b in adapters[:i]]}:
        raise ModelError(f"two models are called {twice.pop()}; rename one of the folders")
    if not settings.base:
        return adapters
    if not any(adapter.accepts_base for adapter in adapters):
        raise ModelError(
            "base is for adapters that have no fronda.json or whose base is a local path; none is loaded"
        )
    return [adapter.on_base(settings.base) if adapter.accepts_base else adapter for adapter in adapters]


def _identifier(adapters: Sequence[Adapter]) -> Identifier:
    def lexicon(lang: str) -> set[str]:
        pointers = (
            adapter for adapter in adapters if adapter.manifest.pointer and lang in adapter.manifest.languages
        )
        return {word for adapter in pointers for word in common_words(adapter.language(lang))}

    return Identifier([lang for adapter in adapters for lang in adapter.manifest.languages], lexicon)


def _languages(models: Sequence[Model]) -> list[str]:
    """For a model that names none, the main languages."""
    return list(
        dict.fromkeys(lang for model in models for lang in model.manifest.languages or MAIN_LANGUAGES)
    )
