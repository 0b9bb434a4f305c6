"""Why a model did not load, in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from fronda.errors import FrondaError, ModelError, is_out_of_memory


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn whatever the libraries raise while a model loads into one line that names the cause."""
    try:
        yield
    except Exception as error:
        raise ModelError(f"cannot load {name}: {_cause(error)}") from error


def _cause(error: BaseException) -> str:
    from huggingface_hub.errors import (  # slow to import
        GatedRepoError,
        HfHubHTTPError,
        RepositoryNotFoundError,
    )

    link: BaseException | None = error
    while link and not isinstance(error, FrondaError):
        if isinstance(link, GatedRepoError):
            repository = link.repo_id or "it"
            return f"{repository} is gated; accept its licence on huggingface.co and set HF_TOKEN"
        if isinstance(link, RepositoryNotFoundError):
            return (
                f"{link.repo_id or 'it'} is missing: no such folder or hub id (a private one needs HF_TOKEN)"
            )
        if isinstance(link, HfHubHTTPError) and link.response.status_code == 403:
            return (
                "the hub refuses access (403); for a gated model, accept its licence on huggingface.co, "
                "and use an HF_TOKEN that has read access to gated repositories"
            )
        if is_out_of_memory(link):
            return "out of memory; load fewer or smaller models, or lower --cache-tokens"
        link = link.__cause__
    return " ".join(str(error).split())[:300] or type(error).__name__
