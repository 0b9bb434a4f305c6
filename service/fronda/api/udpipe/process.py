"""Translates UDPipe's parameters into a `Request`, and a `Document` into UDPipe's answer."""

import re
import threading
from dataclasses import replace
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any

from fronda.api.udpipe import names
from fronda.errors import InputError
from fronda.pipeline.request import Request
from fronda.text.spacing import record_spacing
from fronda.ud.document import Answer, Document
from fronda.ud.formats import conllu
from fronda.ud.sentence import Sentence

if TYPE_CHECKING:
    from fronda.pipeline.admitted import Admitted
    from fronda.pipeline.pipeline import Pipeline

PARAMETERS = ("data", "model", "tokenizer", "tagger", "parser", "input", "output")
_OPTIONS = {
    "tokenizer": ("presegmented", "ranges", "normalized_spaces"),
    "tagger": (),
    "parser": (),
    "input": ("conllu", "conllu=v2", "horizontal", "vertical"),
    "output": ("conllu", "conllu=v2"),
}
_TAGS, _ARCS = ("lemma", "upos", "xpos", "feats"), ("head", "deprel")
_LINE_END = re.compile(r"\r\n?|\n")


class ProcessCall:
    """One call of `/udpipe/process`, which keeps its parameters from the submission to the answer."""

    def __init__(self, pipeline: "Pipeline") -> None:
        self._pipeline = pipeline
        self._parameters: dict[str, str] = {}
        self._options = set[str]()
        self._given: list[Sentence] = []

    def admit(self, parameters: dict[str, str], cancelled: threading.Event) -> "Admitted":
        self._check(parameters)
        self._parameters = parameters
        catalog = self._pipeline.catalog
        model, lang = names.resolve(catalog, parameters.get("model", ""), "tagger" in parameters)
        request = Request.read(self._input() | {"model": model, "lang": lang})
        admitted = self._pipeline.admit(
            request,
            limited=True,
            words_only=not {"tagger", "parser"} & parameters.keys(),
            cancelled=cancelled,
        )
        (chosen,) = admitted.models
        if "tagger" in parameters and not chosen.method.can_tag:
            raise InputError(f"the model {chosen.name} has no tagger; leave that parameter out")
        return admitted

    def answer(self, answer: Answer) -> dict[str, Any]:
        (document,) = answer.documents
        manifest = self._pipeline.catalog.models[document.model].manifest
        unwanted = _TAGS * ("tagger" not in self._parameters) + _ARCS * ("parser" not in self._parameters)
        for i, sentence in enumerate(document.sentences if unwanted else ()):
            for word in sentence.words:
                for column in unwanted:
                    setattr(
                        word,
                        column,
                        getattr(self._given[i].words[word.id - 1], column) if self._given else None,
                    )
        is_raw = "tokenizer" in self._parameters
        return {
            "model": names.name(document.model, document.lang),
            "acknowledgements": ["https://universaldependencies.org/", f"Model licence: {manifest.license}"],
            "result": self._write_with_spacing(document.sentences)
            if is_raw
            else conllu.write(document.sentences),
        }

    def _check(self, parameters: dict[str, str]) -> None:
        for name, value in parameters.items():
            if name not in PARAMETERS:
                raise InputError(f"the parameter {name[:40]!r} is not supported; use {', '.join(PARAMETERS)}")
            for option in filter(None, value.split(";") if name in _OPTIONS else ()):
                if (option := option.removesuffix("=1").removesuffix("=")) not in _OPTIONS[name]:
                    known = ", ".join(_OPTIONS[name]) or "none"
                    raise InputError(
                        f"the {name} option {option[:40]!r} is not supported (supported: {known})"
                    )
                self._options.add(option)
        if "data" not in parameters:
            raise InputError("the parameter data is missing")

    def _input(self) -> dict[str, Any]:
        data = self._parameters["data"]
        if "tokenizer" in self._parameters:
            return {"sentences": data.split("\n")} if "presegmented" in self._options else {"text": data}
        lines = _LINE_END.split(data.removeprefix("\ufeff"))
        if "horizontal" in self._options:  # A no-break space stands for a space inside a word.
            words = (
                [word.replace("\xa0", " ") for word in re.split("[ \t]", line) if word.strip()]
                for line in lines
            )
            return {"sentences": [sentence for sentence in words if sentence]}
        if "vertical" in self._options:
            blocks = groupby(lines, lambda line: bool(line.strip()))
            return {
                "sentences": [
                    [line.split("\t")[0].strip() for line in block] for full, block in blocks if full
                ]
            }
        self._given = list(Sentence.from_conllu(data))
        if "tagger" not in self._parameters:
            return {"conllu": data}
        blank: dict[str, Any] = dict.fromkeys(_TAGS)  # UDPipe's tagger overwrites, where ours fills in.
        return {
            "conllu": conllu.write(
                replace(s, words=[replace(w, **blank) for w in s.words]) for s in self._given
            )
        }

    def _write_with_spacing(self, sentences: list[Sentence]) -> str:
        """CoNLL-U with paragraphs, and with each token's place and spacing in its MISC."""
        data = self._parameters["data"]
        if "presegmented" in self._options:
            for sentence, start in zip(
                sentences, accumulate((len(s.text) + 1 for s in sentences), initial=0)
            ):
                sentence.shift(start)
        sentences = [sentence for sentence in sentences if sentence.words]
        record_spacing(sentences, data)
        for token in (token for sentence in sentences for token in sentence.tokens):
            token.space_after &= token.end < len(data)
            misc = [] if "normalized_spaces" in self._options else [token.misc]
            misc += [f"TokenRange={token.start}:{token.end}"] * ("ranges" in self._options)
            token.misc = "|".join(filter(None, misc))
        return Document("", None, sentences).to_conllu()
