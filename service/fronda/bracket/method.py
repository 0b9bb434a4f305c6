"""The bracket method as the engine sees it: sentences become jobs, and a step scores their next tokens."""

import json
from collections.abc import Sequence

import numpy as np
import torch

from fronda.bracket import prompt as prompts
from fronda.bracket.beams import Beam
from fronda.bracket.grammar import Grammar, Spelling
from fronda.bracket.job import BracketJob, Output, width_for
from fronda.bracket.lattice import Lattice, RawLattice
from fronda.bracket.vocabulary import Vocabulary
from fronda.engine.method import Task
from fronda.errors import SentenceTooLong
from fronda.model.attention import Packing
from fronda.model.cache import Cache
from fronda.model.folder import HABITS, Adapter
from fronda.model.loading import load_tokenizer
from fronda.model.network import Network


class BracketMethod:
    def __init__(self, adapter: Adapter, network: Network, cache: Cache) -> None:
        manifest, habits = adapter.manifest, adapter.path / HABITS
        assert manifest.prompt
        self._prompt, self._multiwords = manifest.prompt, manifest.multiwords
        self._network, self._cache = network, cache
        self._vocabulary = Vocabulary(load_tokenizer(manifest))
        self._spelling = Spelling(self._vocabulary, manifest.labels)
        self._habits = json.loads(habits.read_bytes()) if habits.exists() else {}
        self._positions = network.body.config.max_position_embeddings
        self.max_words = min(manifest.max_words, self._positions // 8)  # A word takes about eight tokens.
        self.memory = cache.capacity
        self.step_tokens = 512 if network.placement.device.type == "cpu" else 2048

    @property
    def memory_used(self) -> int:
        return self._cache.used

    def trees(self, beam_size: int, n_best: int) -> int:
        return width_for(beam_size, n_best)

    def prepare(self, task: Task) -> BracketJob:
        prompt = self._vocabulary.encode(prompts.question(self._prompt, task.sentence, task.raw))
        if len(prompt) > (most := self._positions // 2):  # The tree repeats every word.
            raise SentenceTooLong(f"it has {len(prompt)} tokens, and the model reads at most {most}")
        sentence = task.sentence
        lattice = (
            RawLattice(sentence, self._prompt, self._multiwords)
            if task.raw
            else Lattice(sentence, self._prompt)
        )
        job = BracketJob(task, lattice, Grammar(self._spelling, lattice), self._habits, prompt, self._cache)
        if job.memory > self.memory:
            raise SentenceTooLong(
                f"at this beam size it needs {job.memory} slots of the cache, which has {self.memory}"
            )
        return job

    @torch.inference_mode()
    def forward(self, jobs: Sequence[BracketJob]) -> list[Output]:
        beams = [beam for job in jobs for beam in job.due]
        slots = [slot for job in jobs for slot in job.slots]
        tokens, positions, ends = list[int](), list[int](), list[int]()
        for beam in beams:
            length = beam.slots.bit_count()
            tokens += beam.fresh
            positions += range(length - len(beam.fresh), length)
            ends.append(len(tokens) - 1)
        packing = Packing([job.view() for job in jobs], self._network.body, self._cache, slots)
        scores = iter(self._scores(self._network.run(packing.row(tokens, positions))[ends], beams))
        return [Output([next(scores) for _ in job.due], len(jobs)) for job in jobs]

    def probe(self) -> None:
        self._network.probe()

    def _scores(self, hidden: torch.Tensor, beams: list[Beam]) -> list[list[float]]:
        """Probabilities are shares of a beam's moves and of all brackets and labels, allowed or not.

        So a beam pays when the grammar keeps the model from the structure that it wanted.
        """
        structure = self._spelling.structure
        columns = {token: column for column, token in enumerate(structure)}
        moves = [[columns.setdefault(token, len(columns)) for token in beam.moves] for beam in beams]
        logits = self._network.logits(hidden, list(columns)).cpu()
        if not logits.isfinite().all():
            raise FloatingPointError("the model's scores are not finite")
        counted = np.zeros(logits.shape, bool)
        counted[:, : len(structure)] = True
        for line, allowed in zip(counted, moves):
            line[allowed] = True
        scores = logits.masked_fill_(~torch.from_numpy(counted), -torch.inf).log_softmax(-1).numpy()
        return [line[allowed].tolist() for line, allowed in zip(scores, moves)]
