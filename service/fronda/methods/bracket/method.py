"""The bracket method as the engine sees it: sentences become jobs, and a step scores their next tokens."""

import json
from collections.abc import Sequence

import torch

from fronda.engine.method import Task
from fronda.errors import SentenceTooLong
from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.draft import DraftTable
from fronda.methods.bracket.grammar import Grammar, TokenTries
from fronda.methods.bracket.job import BracketJob, Output, width_for
from fronda.methods.bracket.lattice import Lattice, RawLattice
from fronda.methods.bracket.scoring import MoveScorer
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.nn.backbones.protocol import Decoder
from fronda.nn.device import Placement
from fronda.nn.kv_cache import KVCache
from fronda.store.folder import DRAFT_SEED, DRAFT_TABLE, Adapter
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence


class BracketMethod:
    """Sequence-to-sequence parsing: a decoder writes each tree as brackets, under a grammar, by beam search."""

    can_tokenize, can_keep_heads, can_tag = True, False, False
    max_request_words = 20_000

    def __init__(self, adapter: Adapter, decoder: Decoder, cache: KVCache, placement: Placement) -> None:
        manifest, table = adapter.manifest, adapter.path / DRAFT_TABLE
        assert manifest.prompt
        self._prompt, self._multiwords = manifest.prompt, manifest.multiwords
        self._decoder, self._cache = decoder, cache
        self._vocabulary = Vocabulary(decoder.tokenizer)
        self._tries = TokenTries(self._vocabulary, manifest.labels, manifest.open_subtypes)
        self._scorer = MoveScorer(decoder, self._tries.structure, max(self._vocabulary.pieces) + 1)
        self._drafts = DraftTable(json.loads(table.read_bytes())) if table.exists() else self._seeded_table()
        self.max_words = min(
            manifest.max_words, decoder.max_positions // 8
        )  # A word takes about eight tokens.
        self.memory = cache.capacity
        self.step_tokens = 512 if placement.device.type == "cpu" else 2048
        self.probe = placement.probe

    @property
    def memory_used(self) -> int:
        return self._cache.used

    def trees(self, beam_size: int, n_best: int) -> int:
        return width_for(beam_size, n_best)

    def prepare(self, task: Task) -> BracketJob:
        prompt = self._vocabulary.encode(prompts.question(self._prompt, task.sentence, task.raw))
        if len(prompt) > (most := self._decoder.max_positions // 2):  # The tree repeats every word.
            raise SentenceTooLong(f"it has {len(prompt)} tokens, and the model reads at most {most}")
        sentence = task.sentence
        lattice = (
            RawLattice(sentence, self._prompt, self._multiwords, task.keep_whole)
            if task.raw
            else Lattice(sentence, self._prompt)
        )
        grammar = Grammar(self._tries, lattice)
        if (limit := self._decoder.exact_context) and (tokens := len(prompt) + grammar.most_tokens) > limit[
            0
        ]:
            raise SentenceTooLong(
                f"with its tree it may take {tokens} tokens, and the base's {limit[1]} is {limit[0]}"
            )
        job = BracketJob(task, lattice, grammar, self._drafts, prompt, self._cache)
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
        hidden = self._decoder.decode(tokens, positions, [job.view() for job in jobs], self._cache, slots)
        scores = iter(self._scorer.score(hidden[ends], [beam.moves for beam in beams]))
        return [Output([next(scores) for _ in job.due], len(jobs)) for job in jobs]

    def _seeded_table(self) -> DraftTable:
        """For an adapter that stores none. It starts from a few bundled trees, and learns from the model's choices."""
        table = DraftTable()
        for line in DRAFT_SEED.read_text("utf-8").splitlines():
            forms, arcs = brackets.read(line)
            sentence = Sentence.from_words(forms).with_arcs(arcs)
            tokens = self._vocabulary.split(prompts.answer(self._prompt, sentence))
            table.observe_tree(Grammar(self._tries, Lattice(sentence, self._prompt)), tokens)
        return table
