"""Sentences, tokens and words from raw text, by the network's decisions after each atom."""

from collections.abc import Iterator
from itertools import islice, pairwise, repeat
from pathlib import Path

import numpy as np
import regex
import torch

from fronda.nn.cpu import onednn_linear
from fronda.nn.cpu.threads import one_thread
from fronda.nn.device import Placement
from fronda.nn.int8_weights import load_weights
from fronda.segment.neural import rules
from fronda.segment.neural.inputs import END, SPACE, Inputs
from fronda.segment.neural.network import MULTIWORD, SENTENCE_END, TOKEN_END, Batch, Network
from fronda.segment.protocol import Segment
from fronda.store.segmenter import SegmenterSpec
from fronda.text.atoms import ATOM_OR_WHOLE
from fronda.text.lines import LineBreaks
from fronda.ud.word import Span

WINDOW = 1980
"""How many atoms are decided in one pass of the network. With their context, they are nearly 2,048 rows."""


def load_network(path: Path, placement: Placement | None = None) -> tuple[SegmenterSpec, Network]:
    """With a CPU's `placement`, it is made fast and can no longer be trained. Its decisions stay in float32."""
    spec = SegmenterSpec.read(path)
    with torch.device("meta"):
        network = Network(spec.shape, len(spec.treebanks), len(spec.rules))
    network.load_state_dict(
        {name: weight.float() for name, weight in load_weights(path).items()}, assign=True
    )
    if placement and onednn_linear.works(placement):
        decisions = {
            name: weight.data
            for name, weight in network.named_parameters()
            if name.startswith(("decisions", "rules"))
        }
        network.to(placement.dtype).load_state_dict(decisions, strict=False, assign=True)
        onednn_linear.speed_up(torch.nn.ModuleList([network.words, network.layers, network.decisions]))
    return spec, network.eval()


class NeuralSegmenter:
    """A network's segmenter for one of its languages. It computes on the CPU, in the caller's thread."""

    def __init__(self, spec: SegmenterSpec, network: Network, lang: str) -> None:
        language = spec.languages[lang]
        self._network, self._treebank = network, torch.tensor([language.treebank])
        self._rules = rules.Rules({row: spec.rules[row] for row in language.rules})
        self._rule_weights, self._rule_biases = (
            weight.detach().numpy() for weight in network.rules.parameters()
        )

    def segment(self, text: str, line_breaks: LineBreaks = "auto") -> Iterator[Segment]:
        found = map(regex.Match.span, ATOM_OR_WHOLE.finditer(text))
        context = self._network.reach + 1
        atoms, first, token_start = list(islice(found, WINDOW + context)), 0, None
        while first < len(atoms):
            decided = slice(first, min(first + WINDOW, len(atoms)))
            inputs = Inputs.read(text, atoms, line_breaks)
            spans, sentence_ends, token_start = self._decide(text, inputs, decided, token_start)
            for start, end in pairwise([0, *sentence_ends]):
                yield Segment(spans[start:end], True)
            if rest := spans[sentence_ends[-1] if sentence_ends else 0 :]:
                yield Segment(rest, False)
            first = min(context, decided.stop)
            atoms = [*atoms[decided.stop - first :], *islice(found, WINDOW)]

    @torch.inference_mode()
    @one_thread()
    def _decide(
        self, text: str, inputs: Inputs, decided: slice, token_start: int | None
    ) -> tuple[list[Span], list[int], int | None]:
        """The tokens that end at the `decided` atoms, and how many of them come before each sentence's end.

        `token_start` is where an unfinished token began, before these atoms, and it is returned for after them.
        """
        batch = Batch(
            inputs.features, torch.from_numpy(inputs.forms), torch.from_numpy(inputs.gaps), self._treebank
        )
        hidden = self._network(batch)[decided].float()
        logits, gaps = self._network.decisions(hidden).numpy(), inputs.gaps[decided]
        touches_whole = (inputs.is_whole | np.roll(inputs.is_whole, -1))[decided]
        (last_atoms,) = ((logits[:, TOKEN_END] > 0) | (gaps > SPACE) | touches_whole).nonzero()
        starts = inputs.starts[decided][np.append(0, last_atoms + 1).clip(max=len(gaps) - 1)].tolist()
        starts[0] = starts[0] if token_start is None else token_start
        spans = list[Span](zip(starts, inputs.ends[decided][last_atoms].tolist(), repeat(())))

        (tokens,) = ((logits[last_atoms, MULTIWORD] > 0) & ~inputs.is_whole[decided][last_atoms]).nonzero()
        for token, vector in zip(tokens.tolist(), hidden.numpy()[last_atoms[tokens]]):
            start, end, _ = spans[token]
            if end - start <= rules.MAX_LENGTH:
                spans[token] = start, end, self._words(text[start:end], vector)
        (ends,) = ((logits[:, SENTENCE_END] > 0) | (gaps == END))[last_atoms].nonzero()
        is_finished = len(last_atoms) and last_atoms[-1] == len(gaps) - 1
        return spans, (ends + 1).tolist(), None if is_finished else starts[-1]

    def _words(self, token: str, vector: np.ndarray) -> tuple[str, ...]:
        """By the likeliest of the rules that fit."""
        if len(fitting := self._rules.fitting(token)) < 2:
            return next(iter(fitting.values()), ())
        rows = list(fitting)
        return fitting[rows[(self._rule_weights[rows] @ vector + self._rule_biases[rows]).argmax()]]
