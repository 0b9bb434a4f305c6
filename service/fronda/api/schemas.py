"""The shapes of the answers, for OpenAPI."""

from typing import Literal

from pydantic import BaseModel, Field

from fronda.model.manifest import MethodName


class Problem(BaseModel):
    detail: str = Field(description="The cause, the item or line, and any limit that was passed.")


class Token(BaseModel):
    text: str
    start: int = Field(
        description="In code points of `text`, of the item of `sentences`, or else of the sentence."
    )
    end: int
    words: list[int] = Field(description="The ids of its words: several for a multiword token.")


class Word(BaseModel):
    """What the model does not predict is null."""

    id: int
    form: str
    lemma: str | None
    upos: str | None
    feats: dict[str, str] | None
    head: int = Field(description="0 for the root.")
    deprel: str
    confidence: float | None = Field(description="The probability that head and relation are both right.")


class Alternative(BaseModel):
    score: float
    words: list[Word]


class Sentence(BaseModel):
    text: str
    tokens: list[Token]
    words: list[Word]
    bracket: str
    score: float | None = Field(description="The tree's log-score, comparable within one sentence.")
    alternatives: list[Alternative] = Field(description="The next best trees, up to `n_best - 1`.")


class Document(BaseModel):
    model: str
    lang: str | None
    sentences: list[Sentence]


class Model(BaseModel):
    name: str
    method: MethodName
    base: str
    languages: list[str] = Field(description="Empty if the adapter does not say; then any is accepted.")
    max_words: int = Field(description="In one sentence.")
    max_request_words: int = Field(description="Words times the trees searched for each sentence.")
    license: str


class Models(BaseModel):
    default: str
    models: list[Model]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
