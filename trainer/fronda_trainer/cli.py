"""The `fronda-train` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fronda.cli.commands import Base, Commands, Device, Dtype
from fronda.errors import InputError, reading
from fronda.runtime import limit_kernel_caches
from fronda.settings import MAX_TREES, TokenizerName
from fronda_trainer.treebank import Treebank

app = Commands(help="Train and score Fronda's adapters and segmenters.")

Train = Annotated[list[Path], typer.Option(metavar="FILE...", help="Treebanks to learn from, in CoNLL-U.")]
Dev = Annotated[list[Path], typer.Option(metavar="FILE...", help="Held-out treebanks.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The adapter folder to write.")]
Lang = Annotated[str | None, typer.Option(help="The files' language. By default, the start of each name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is finished in --out.")]


class _ManyFiles(TyperCommand):
    """Reads `--train a b` as `--train a --train b`, so that the shell's wildcards can be used."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread, option = list[str](), None
        for arg in args:
            if arg.startswith("-"):
                option = arg if arg in ("--train", "--dev") else None
            elif option and spread[-1] != option:
                spread.append(option)
            spread.append(arg)
        return super().parse_args(ctx, spread)


@app.command(cls=_ManyFiles)
def fit(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a built-in recipe.")],
    train: Train,
    dev: Dev,
    out: Out,
    base: Annotated[str | None, typer.Option(help="Another base than the recipe's.")] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="ADAPTER", help="Go on from this adapter, and keep its licence."),
    ] = None,
    max_minutes: Annotated[
        float | None, typer.Option(min=0.001, help="Fit the schedule into this time.")
    ] = None,
    lang: Lang = None,
    license: Annotated[str | None, typer.Option(help="The adapter's licence, such as CC-BY-SA-4.0.")] = None,
    overwrite: Overwrite = False,
    compile: Annotated[
        bool, typer.Option("--compile", help="Use torch.compile; it repays on long runs.")
    ] = False,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Train an adapter. After a kill, the same command goes on from the last checkpoint."""
    from fronda.store.folder import Adapter
    from fronda_trainer.output import Output
    from fronda_trainer.recipe import Recipe
    from fronda_trainer.run import Run

    settings, output = Recipe.load(recipe), Output(out, overwrite)
    learned, held_out = ([Treebank.read(path, lang) for path in paths] for paths in (train, dev))
    adapter = Adapter.find(start) if start else None
    run = Run(settings.on(base, adapter), learned, held_out, adapter, max_minutes, license)

    limit_kernel_caches(8192 if compile else 256)  # A long run repays a kernel for every shape of batch.
    from fronda.nn.device import Placement
    from fronda.settings import Settings
    from fronda_trainer.fit import fit

    where = Settings.read(device=device, dtype=dtype)
    fit(run, output, Placement.choose(where.device, where.dtype), compile)


@app.command(cls=_ManyFiles)
def segmenter(
    train: Train,
    dev: Dev,
    out: Out,
    lang: Lang = None,
    epochs: Annotated[int, typer.Option(min=1, help="Each takes some seconds, and is scored on --dev.")] = 30,
    overwrite: Overwrite = False,
) -> None:
    """Train one language's segmenter into an adapter folder."""
    from fronda_trainer.segmenter import train_segmenter

    learned, held_out = ([Treebank.read(path, lang) for path in paths] for paths in (train, dev))
    languages = sorted({treebank.lang for treebank in learned + held_out})
    if len(languages) > 1:
        raise InputError(f"a segmenter has one language, and these files have {', '.join(languages)}")
    print("wrote", train_segmenter(learned, held_out, languages[0], out, epochs, overwrite))


@app.command()
def score(
    model: Annotated[str, typer.Argument(help="A bundled model's name, an adapter folder or a hub id.")],
    gold: Annotated[list[Path], typer.Argument(help="Treebanks in CoNLL-U.")],
    raw: Annotated[bool, typer.Option("--raw", help="Parse each sentence from its raw text.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Parse each file as one running text.")] = False,
    tokenizer: Annotated[TokenizerName, typer.Option(help="Who finds the words.")] = "segmenter",
    beam_size: Annotated[int | None, typer.Option(min=1, max=MAX_TREES)] = None,
    lang: Lang = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Print UAS, LAS and the other official UD metrics. By default the gold words are given."""
    if tokenizer == "model" and not (raw or text):
        raise InputError("--tokenizer model needs --raw or --text")
    treebanks = [Treebank.read(path, lang) for path in gold]

    limit_kernel_caches(256)
    from fronda.pipeline.parser import Parser
    from fronda_trainer.score import Given, parse, score, table

    given: Given = "text" if text else "sentences" if raw else "words"
    rows = {}
    with Parser(model, base=base, beam_size=beam_size, device=device, dtype=dtype) as parser:
        for treebank in treebanks:
            with reading(str(treebank.path)):
                parsed = parse(parser, treebank.sentences, given, lang=treebank.lang, tokenizer=tokenizer)
                rows[str(treebank.path)] = score(treebank.sentences, parsed, given)
    print(table(rows))
