"""Every setting. Each is a `FRONDA_*` variable, an option of `fronda serve` and an argument of `Parser`."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fronda.errors import InputError, first_problem

MAX_TREES = 16
DtypeName = Literal["auto", "float32", "bfloat16", "float16"]
TokenizerName = Literal["segmenter", "model"]


class Settings(BaseSettings):
    """The settings of a parser, and then those of the HTTP service. docs/operations.md explains each."""

    model_config = SettingsConfigDict(env_prefix="FRONDA_", env_ignore_empty=True)

    model: Annotated[list[str], NoDecode] = []
    base: str | None = None
    beam_size: int = Field(4, ge=1, le=MAX_TREES)
    device: str = "auto"
    dtype: DtypeName = "auto"
    cache_tokens: PositiveInt | None = None
    stuck_seconds: PositiveFloat = 120
    tune_malloc: bool = True

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    api_key: SecretStr | None = None
    allowed_origins: Annotated[list[str], NoDecode] = []
    max_body_bytes: PositiveInt = 4 << 20
    max_request_words: PositiveInt | None = None
    queue_requests: PositiveFloat = 4
    drain_seconds: NonNegativeFloat = 60

    @field_validator("model", "allowed_origins", mode="before")
    @classmethod
    def _by_commas(cls, value: Any) -> Any:
        return (
            [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value
        )

    @field_validator("allowed_origins")
    @classmethod
    def _as_browsers_send_them(cls, origins: list[str]) -> list[str]:
        if not all(re.fullmatch(r"\*|[\w+.-]+://[^/*\s]+/?", origin) for origin in origins):
            raise ValueError("each is * or an origin with no path, such as https://example.org")
        return [origin.lower().removesuffix("/") for origin in origins]

    @classmethod
    def read(cls, **given: Any) -> "Settings":
        """What is `given`, and the environment for all that is None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"the setting {first_problem(error)}") from None
