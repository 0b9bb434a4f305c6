"""`fronda-train segmenter`: from treebanks and raw text to a segmenter in an adapter's folder."""

import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from fronda.nn.cpu.malloc import reuse_freed_memory
from fronda.nn.device import Placement
from fronda.segment.neural.network import Network
from fronda.segment.neural.segmenter import NeuralSegmenter, load_network
from fronda.store.load_errors import explained
from fronda.store.segmenter import LanguageSpec, NetworkShape, SegmenterSpec
from fronda_trainer import score
from fronda_trainer.segmenter import loop
from fronda_trainer.segmenter.corpus import Corpus
from fronda_trainer.segmenter.examples import Examples
from fronda_trainer.segmenter.recipe import SegmenterRecipe
from fronda_trainer.segmenter.saving import save_segmenter
from fronda_trainer.time_budget import TimeBudget
from fronda_trainer.treebank import Treebank

_WARMUP = 0.03
_LEAST_STEPS = 20


def fit_segmenter(
    recipe: SegmenterRecipe,
    train: Sequence[Treebank],
    texts: Mapping[str, str],
    out: Path,
    start: Path | None,
    epochs: int | None,
    max_minutes: float | None,
    compiled: bool = False,
) -> Path:
    """Train and save a segmenter. It claims only its treebanks' languages, since it forgets its parent's others."""
    with explained(str(start)):
        parent = load_network(start) if start else None
    corpus = Corpus(train, texts, recipe)
    spec = _spec(corpus, parent and parent[0])
    torch.manual_seed(recipe.seed)
    network = Network(spec.shape, len(spec.treebanks), len(spec.rules))
    if parent:
        _start_from(*parent, spec, network, {source.name: source.lang for source in corpus.sources})
    if compiled:
        network.convolve = torch.compile(network.convolve, dynamic=False)  # type: ignore[method-assign]

    tokens = sum(source.tokens for source in corpus.sources)
    steps = max(_LEAST_STEPS, math.ceil(epochs * tokens / recipe.batch_atoms)) if epochs else sys.maxsize
    draw = Examples(corpus, spec, recipe.batch_atoms).draw
    reuse_freed_memory(500)
    loop.train(
        network, draw, recipe, TimeBudget(steps, max_minutes, _WARMUP), Placement.choose("cpu", "auto").dtype
    )
    return save_segmenter(spec, network.state_dict(), out)


def dev_scores(file: Path, dev: Sequence[Treebank]) -> str:
    spec, network = load_network(file)
    rows = {t.path.name: score.segmenting(t.sentences, NeuralSegmenter(spec, network, t.lang)) for t in dev}
    return score.table(rows)


def _spec(corpus: Corpus, parent: SegmenterSpec | None) -> SegmenterSpec:
    """The parent's treebanks and rules keep their rows, and new ones come after them."""
    parent = parent or SegmenterSpec(shape=NetworkShape(), treebanks=[], rules=[], languages={})
    treebanks = list(dict.fromkeys([*parent.treebanks, *(s.name for s in corpus.sources if not s.is_raw)]))
    rules = dict.fromkeys([*parent.rules, *(rule for found in corpus.rules.values() for rule in found)])
    rows = {rule: row for row, rule in enumerate(rules)}
    languages = {}
    for lang, followed in sorted(corpus.follows.items()):
        known = parent.languages[lang].rules if lang in parent.languages else []
        own = sorted({*known, *(rows[rule] for rule in corpus.rules[lang])})
        languages[lang] = LanguageSpec(treebank=treebanks.index(followed), rules=own)
    return SegmenterSpec(shape=parent.shape, treebanks=treebanks, rules=list(rules), languages=languages)


@torch.no_grad()
def _start_from(
    known: SegmenterSpec, parent: Network, spec: SegmenterSpec, network: Network, langs: dict[str, str]
) -> None:
    """A new treebank begins with its language's embedding, and a new language with the mean of all."""
    weights = network.state_dict()
    for name, old in parent.state_dict().items():
        weights[name][: len(old)] = old
    for row, name in list(enumerate(spec.treebanks))[len(known.treebanks) :]:
        language = known.languages.get(langs[name])
        network.treebanks[row] = parent.treebanks[language.treebank] if language else parent.treebanks.mean(0)
