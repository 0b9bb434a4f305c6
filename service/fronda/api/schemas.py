"""The shapes of the answers other than trees, which are in `ud.formats.json`."""

from typing import Literal

from pydantic import BaseModel, Field

from fronda.store.manifest import MethodName


class Problem(BaseModel):
    """The body of an error. The fields after `detail` are there only where they apply."""

    detail: str = Field(description="The cause, with its place and any limit that was passed.")
    item: int | None = Field(None, description="The index into `sentences`.")
    word: int | None = Field(None, description="The index into that item's words.")
    document: int | None = Field(None, description="The index into `documents`.")
    line: int | None = Field(None, description="The line of `conllu`, counted from 1.")


class Model(BaseModel):
    """A loaded model."""

    name: str
    method: MethodName
    base: str | None = Field(description="The model that it adapts, if it has one.")
    languages: list[str] = Field(description="Empty if the adapter does not say; then any is accepted.")
    max_words: int = Field(description="In one sentence.")
    max_request_words: int = Field(description="Words times the trees searched for each sentence.")
    license: str
    device: str = Field(description="Where it runs, such as `cpu` or `cuda`.")
    dtype: str = Field(description="The type that it computes in, such as `float16`.")


class Models(BaseModel):
    """The loaded models, and the one that is tried first."""

    default: str
    models: list[Model]


class Health(BaseModel):
    """The answer of a service that takes requests."""

    status: Literal["ok"] = "ok"
