"""Model ids as UDPipe's clients expect them: `italian-bracket-it`, found by a prefix or a language code."""

from typing import TYPE_CHECKING, NamedTuple

from iso639 import Lang, is_language

from fronda.errors import InputError

if TYPE_CHECKING:
    from fronda.pipeline.catalog import Catalog


class Entry(NamedTuple):
    """An entry of `/udpipe/models`: one model in one language, with the parts that it has, such as `tagger`."""

    model: str
    lang: str | None
    parts: list[str]


def entries(catalog: "Catalog") -> dict[str, Entry]:
    """The entries by their ids."""
    found = {}
    for model in catalog.models.values():
        for lang in model.manifest.languages or ["", *model.segmenters]:
            parts = (
                ["tokenizer"] * (lang in model.segmenters) + ["tagger"] * model.method.can_tag + ["parser"]
            )
            found[name(model.name, lang)] = Entry(model.name, lang or None, parts)
    return found


def name(model: str, lang: str | None) -> str:
    return f"{_aliases(lang)[0]}-{model}" if lang else model


def resolve(catalog: "Catalog", wanted: str, tags: bool) -> tuple[str | None, str | None]:
    """The model and the language. An id of UDPipe's own, such as `italian-isdt-ud-2.15`, gives its language."""
    known = dict(sorted(entries(catalog).items(), key=lambda item: tags and "tagger" not in item[1].parts))
    if not wanted:  # The language is then detected, and so is the model unless it must tag.
        return next(iter(known.values())).model if tags else None, None
    by_language = [
        (e.model, e.lang) for e in known.values() if e.lang and wanted.partition("-")[0] in _aliases(e.lang)
    ]
    matches: list[tuple[str, str | None]] = [
        *((e.model, e.lang) for key, e in known.items() if key == wanted),
        *((model, None) for model in catalog.models if model == wanted),
        *(by_language if "-" not in wanted else ()),
        # Two or three letters are a language code, not a prefix: `es` must not find `estonian`.
        *((e.model, e.lang) for key, e in known.items() if len(wanted) > 3 and key.startswith(wanted)),
        *((model, None) for model in catalog.models if len(wanted) > 3 and model.startswith(wanted)),
        *(by_language if wanted.partition("-")[2] not in catalog.models else ()),
    ]
    if not matches:
        raise InputError(f"unknown model {wanted[:100]!r}; the models are {', '.join(known)}")
    return matches[0]


def _aliases(code: str) -> list[str]:
    """A language's name, and its codes."""
    if not is_language(code):
        return [code]
    language = Lang(code)
    words = language.name.partition(" (")[0].removeprefix("Modern ").lower().split()
    return ["_".join(words), *filter(None, [language.pt1, language.pt2b, language.pt2t, language.pt3])]
