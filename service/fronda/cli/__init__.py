"""The `fronda` command. Heavy imports wait inside the commands, so that `--help` is quick."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from fronda.cli.commands import Base, Commands, Device, Dtype
from fronda.errors import InputError
from fronda.runtime import starting
from fronda.settings import MAX_TREES, TokenizerName
from fronda.ud.document import Format

app = Commands(help="Universal Dependencies trees from text. Each setting is also a FRONDA_* variable.")

_MODEL = "A bundled model's name, an adapter folder or a hub id."
BeamSize = Annotated[int | None, Option(help=f"Beams of a bracket model, 1 to {MAX_TREES}.  [default: 4]")]


@app.command()
def serve(
    context: typer.Context,
    model: Annotated[
        list[str] | None, Option(help=f"{_MODEL} Repeat it for several.  [default: all bundled]")
    ] = None,
    base: Base = None,
    host: Annotated[str | None, Option(help="[default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="[default: 8000]")] = None,
    allowed_origins: Annotated[
        str | None, Option(help="Origins allowed by CORS, joined by commas, or *.  [default: none]")
    ] = None,
    beam_size: BeamSize = None,
    device: Device = None,
    dtype: Dtype = None,
    cache_tokens: Annotated[
        int | None, Option(help="Slots of the KV cache.  [default: from the memory]")
    ] = None,
    max_body_bytes: Annotated[int | None, Option(help="[default: 4 MiB]")] = None,
    max_request_words: Annotated[
        int | None,
        Option(help="Words times trees.  [default: 20000 for a bracket model, 250000 for a pointer]"),
    ] = None,
    queue_requests: Annotated[
        float | None, Option(help="Requests of that size in the queue.  [default: 4]")
    ] = None,
    drain_seconds: Annotated[
        float | None, Option(help="To finish requests after SIGTERM.  [default: 60]")
    ] = None,
    stuck_seconds: Annotated[float | None, Option(help="A longer step is a fault.  [default: 120]")] = None,
    tune_malloc: Annotated[
        bool | None, Option(help="Let glibc keep freed memory for reuse.  [default: on]", show_default=False)
    ] = None,
) -> None:
    """Run the HTTP service. Set FRONDA_API_KEY to make it ask for a key."""
    from fronda.api.server import serve
    from fronda.settings import Settings

    serve(Settings.read(**context.params | {"model": ",".join(model) if model else None}))


@app.command()
def parse(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True, dir_okay=False, allow_dash=True, help="In UTF-8.  [default: standard input]"
        ),
    ] = None,
    input: Annotated[
        Literal["text", "lines", "conllu"] | None,
        Option(help="Running text, a sentence a line, or CoNLL-U.  [default: conllu if it is, or else text]"),
    ] = None,
    format: Format = "conllu",
    model: Annotated[str | None, Option(help=f"{_MODEL} With --url, a model that is loaded there.")] = None,
    base: Base = None,
    lang: Annotated[str | None, Option(help="An ISO 639-1 code.  [default: detected for each file]")] = None,
    url: Annotated[str | None, Option(envvar="FRONDA_URL", help="Use the service that runs there.")] = None,
    beam_size: BeamSize = None,
    n_best: Annotated[int, Option(help="Trees for each sentence, in the json format.")] = 1,
    tokenizer: Annotated[TokenizerName, Option(help="Who finds the words.")] = "segmenter",
    keep_heads: Annotated[bool, Option("--keep-heads", help="Keep the heads that the CoNLL-U has.")] = False,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Parse files to standard output, in order, however long they are."""
    from fronda.cli import corpus

    if n_best > 1 and format != "json":
        raise InputError(
            f"the format {format} holds one tree for each sentence; use --n-best with --format json"
        )
    if url and (
        local := [name for name, value in {"base": base, "device": device, "dtype": dtype}.items() if value]
    ):
        raise InputError(
            f"--{local[0]} is for a model that is loaded here; with --url, give it to fronda serve"
        )
    options = {
        "lang": lang,
        "beam_size": beam_size,
        "n_best": n_best,
        "tokenizer": tokenizer,
        "keep_heads": keep_heads,
    }
    if url:
        from fronda.cli.remote import Remote

        with Remote(url) as remote:
            corpus.parse(files or [Path("-")], input, format, options | {"model": model}, remote.submit)
    else:
        with starting():
            from fronda.pipeline.catalog import first_bundled
            from fronda.pipeline.parser import Parser
            from fronda.settings import Settings

            # Loading the other one too would only slow the start.
            only = first_bundled(must_tokenize=tokenizer == "model")
            parser = Parser(Settings.read(model=model).model or only, base=base, device=device, dtype=dtype)
        with parser:
            corpus.parse(files or [Path("-")], input, format, options, partial(parser.submit, limited=False))
