"""The `fronda` command. Heavy imports wait inside the commands, so that `--help` is quick."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from fronda.cli.commands import Base, Commands, Device, Dtype
from fronda.cli.writing import OutputFormat
from fronda.errors import InputError
from fronda.runtime import in_thread, starting
from fronda.settings import MAX_TREES, Settings, TokenizerName
from fronda.text.lines import LineBreaks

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
        Literal["text", "lines", "conllu", "jsonl"] | None,
        Option(
            help="Running text, a sentence a line, CoNLL-U, or a JSON document a line.  [default: by the file]"
        ),
    ] = None,
    format: OutputFormat = "conllu",
    model: Annotated[str | None, Option(help=f"{_MODEL} With --url, a model that is loaded there.")] = None,
    base: Base = None,
    lang: Annotated[
        str | None, Option(help="An ISO 639-1 code.  [default: detected for each paragraph or line]")
    ] = None,
    url: Annotated[str | None, Option(envvar="FRONDA_URL", help="Use the service that runs there.")] = None,
    beam_size: BeamSize = None,
    n_best: Annotated[int, Option(help="Trees for each sentence, in the json format.")] = 1,
    tokenizer: Annotated[TokenizerName, Option(help="Who finds the words.")] = "segmenter",
    keep_heads: Annotated[bool, Option("--keep-heads", help="Keep the heads that the CoNLL-U has.")] = False,
    line_breaks: Annotated[
        LineBreaks,
        Option(help="What a single line break is in running text. With auto, the segmenter decides."),
    ] = "auto",
    keep_whole: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Strings that are one token, one on each line.")
    ] = None,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Parse files to standard output, in order, however long they are."""
    from fronda.cli import corpus
    from fronda.cli.reading import read_keep_whole

    if n_best > 1 and format not in ("json", "jsonl"):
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
        "line_breaks": line_breaks,
        "keep_whole": read_keep_whole(keep_whole) if keep_whole else [],
    }
    with nullcontext() if url else starting():
        from fronda.pipeline.parser import Parser
        from fronda.text.language import ngram_model

        if not url:
            in_thread(ngram_model)  # It is mostly decompressing, which can go on while torch is imported.
        if not url and not (model := ",".join(Settings.read(model=model).model)):
            from fronda.pipeline.catalog import first_bundled

            model = first_bundled(
                must_tokenize=tokenizer == "model"
            )  # Loading the others would slow the start.
        parser = Parser(model.split(",") if model else None, url=url, base=base, device=device, dtype=dtype)
    with parser:
        corpus.parse(files or [Path("-")], input, format, options, parser.backend)
