"""The `fronda-train` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fronda.cli.commands import Base, Commands, Device, Dtype
from fronda.errors import InputError, reading
from fronda.runtime import limit_kernel_caches
from fronda.settings import MAX_TREES, TokenizerName
from fronda_trainer.treebank import Treebank, read_texts

app = Commands(help="Train and score Fronda's adapters and segmenters.")

Train = Annotated[list[Path], typer.Option(metavar="FILE...", help="Treebanks to learn from, in CoNLL-U.")]
Dev = Annotated[list[Path], typer.Option(metavar="FILE...", help="Held-out treebanks.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The adapter folder to write.")]
Lang = Annotated[str | None, typer.Option(help="The files' language. By default, the start of each name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is finished in --out.")]
MaxMinutes = Annotated[float | None, typer.Option(min=0.001, help="Fit the schedule into this time.")]
License = Annotated[str | None, typer.Option(help="The adapter's licence, such as CC-BY-SA-4.0.")]
Compile = Annotated[bool, typer.Option("--compile", help="Use torch.compile; it repays on long runs.")]


class _ManyFiles(TyperCommand):
    """Reads `--train a b` as `--train a --train b`, so that the shell's wildcards can be used."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread, option = list[str](), None
        for arg in args:
            if arg.startswith("-"):
                option = arg if arg in ("--train", "--dev", "--text") else None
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
    max_minutes: MaxMinutes = None,
    lang: Lang = None,
    license: License = None,
    overwrite: Overwrite = False,
    compile: Compile = False,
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
def distill(
    teacher: Annotated[str, typer.Argument(help="A pointer model: a bundled name, a folder or a hub id.")],
    text: Annotated[
        list[Path],
        typer.Option(metavar="FILE...", help="Raw text for the teacher to label, named like it.txt."),
    ],
    train: Train,
    dev: Dev,
    out: Out,
    max_minutes: Annotated[
        float | None, typer.Option(min=0.001, help="Half is for labelling, and half for training.")
    ] = None,
    recipe: Annotated[str, typer.Option(metavar="FILE", help="The student's recipe.")] = "pointer-fast",
    lang: Lang = None,
    license: License = None,
    overwrite: Overwrite = False,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Train a small, fast model on treebanks and on a teacher's trees. It keeps the teacher's licence."""
    from fronda.store.folder import Adapter
    from fronda_trainer.output import Output
    from fronda_trainer.recipe import Recipe
    from fronda_trainer.run import Run

    settings, output, parent = (
        Recipe.load(recipe).on(None, None),
        Output(out, overwrite),
        Adapter.find(teacher),
    )
    learned, held_out = ([Treebank.read(path, lang) for path in paths] for paths in (train, dev))
    texts, run = read_texts(text, lang), Run(settings, learned, held_out, None, max_minutes, license, parent)

    limit_kernel_caches(256)
    from fronda.nn.device import Placement
    from fronda.settings import Settings
    from fronda_trainer.distill import distill

    where = Settings.read(device=device, dtype=dtype)
    distill(run, texts, output, Placement.choose(where.device, where.dtype))


@app.command(cls=_ManyFiles)
def segmenter(
    train: Train,
    dev: Dev,
    out: Out,
    lang: Lang = None,
    text: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE...", help="Raw text in their languages, with blank lines between paragraphs."
        ),
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="The segmenter to go on from.  [default: the bundled open one]"
        ),
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Begin with random weights.")] = False,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="Other settings, in TOML.")] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="[default: 30, unless --max-minutes is given]")
    ] = None,
    max_minutes: MaxMinutes = None,
    overwrite: Overwrite = False,
    compile: Compile = False,
) -> None:
    """Train a segmenter for the files' languages into an adapter folder."""
    from fronda.store.folder import OPEN_SEGMENTER, own_segmenters
    from fronda_trainer.recipe import read_toml
    from fronda_trainer.segmenter.recipe import SegmenterRecipe

    if start and from_scratch:
        raise InputError("give --from or --from-scratch, not both")
    settings = read_toml(SegmenterRecipe, recipe) if recipe else SegmenterRecipe.model_validate({})
    learned, held_out = ([Treebank.read(path, lang) for path in paths] for paths in (train, dev))
    texts = read_texts(text or [], lang)
    languages = {treebank.lang for treebank in learned if settings.weight(treebank.name)}
    if lacking := sorted({*texts, *(treebank.lang for treebank in held_out)} - languages):
        raise InputError(f"--train has no treebank for {', '.join(lacking)}, which --dev or --text has")
    if not overwrite and (taken := sorted(languages & own_segmenters(out).keys())):
        raise InputError(
            f"{out} has a segmenter for {', '.join(taken)} already; give --overwrite or another --out"
        )

    from fronda_trainer.segmenter.fit import dev_scores, fit_segmenter

    parent = None if from_scratch else start or OPEN_SEGMENTER
    file = fit_segmenter(
        settings, learned, texts, out, parent, epochs or (None if max_minutes else 30), max_minutes, compile
    )
    print(f"wrote {file}", flush=True)
    print(dev_scores(file, held_out))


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
