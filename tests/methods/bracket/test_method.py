"""The packed, cached and batched search against plain `transformers`, on random weights."""

import shutil
from collections import Counter, defaultdict
from itertools import pairwise
from math import inf

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from fronda import Parser
from fronda.engine.method import Task
from fronda.engine.runner import Listener
from fronda.errors import SentenceTooLong
from fronda.methods.bracket import job as jobs
from fronda.methods.bracket import prompt as prompts
from fronda.methods.bracket.beam_search import BeamSearch
from fronda.methods.bracket.grammar import START, Grammar, TokenTries
from fronda.methods.bracket.lattice import Lattice
from fronda.methods.bracket.vocabulary import Vocabulary
from fronda.nn.backbones.libraries import peft
from fronda.nn.backbones.loading import load_base
from fronda.nn.device import Placement
from fronda.pipeline.request import Request
from fronda.store.folder import DRAFT_TABLE, Adapter
from fronda.ud.formats import brackets
from fronda.ud.sentence import Sentence
from tests.support import models, treebank
from tests.support.checks import assert_tree
from tests.support.models import FLOAT32
from tests.support.processes import wait_for

SENTENCES = [
    ["Piove"],
    ["Il", "treno", "parte", "."],
    ["[", "12 000", "</s>"],
    ["La", "vicina", "dorme", ",", "ora"],
]


@pytest.fixture(scope="module")
def random_parser(published):
    with Parser(published, placement=FLOAT32) as parser:
        yield parser


class Naive:
    """Every score comes from a whole forward pass over the whole sequence, with the LoRA unmerged."""

    def __init__(self, folder):
        self.manifest = Adapter.find(str(folder)).manifest
        self.model = peft.PeftModel.from_pretrained(load_base(self.manifest, FLOAT32), folder).eval()
        self.vocabulary = Vocabulary(AutoTokenizer.from_pretrained(self.manifest.base))
        self.tries = TokenTries(self.vocabulary, self.manifest.labels)

    @torch.no_grad()
    def scores(self, tokens, moves):
        logits = self.model(input_ids=torch.tensor([tokens]), logits_to_keep=1).logits[0, -1]
        return (logits[list(moves)] - logits[list({*moves, *self.tries.structure})].logsumexp(0)).tolist()

    def search(self, words, width):
        """A beam has to match the greedy score, less the later losses that it may hope to avoid."""
        *greedy, after = self.plain_search(words, 1, lambda word: -inf)
        scores = list(after.values())

        def bar(word):
            first = min(sum(other < word for other in after), len(scores) - 1)
            losses = [b - a for a, b in pairwise(scores[first:])]
            return scores[first] + sum(loss * jobs.HOPE**n for n, loss in enumerate(losses, 1)) - 1e-9

        return max(greedy, list(self.plain_search(words, width, bar)[:2]))

    def plain_search(self, words, width, bar):
        """The score, the arcs, and the best score after each word that had a choice."""
        sentence = Sentence.from_words(words)
        grammar = Grammar(self.tries, Lattice(sentence, self.manifest.prompt))
        prompt = self.vocabulary.encode(prompts.question(self.manifest.prompt, sentence, raw=False))

        def forced(score, tokens, state):
            while (moves := grammar.moves(state)) and (len(moves) == 1 or grammar.is_decided(state)):
                tokens, state = [*tokens, next(iter(moves))], next(iter(moves.values()))
            return score, tokens, state

        beams, after = [forced(0.0, [], START)], {}
        while grammar.moves(beams[0][2]):
            behind = min(grammar.progress(state) for *_, state in beams if grammar.moves(state))
            candidates = []
            for score, tokens, state in beams:
                if (moves := grammar.moves(state)) and grammar.progress(state) == behind:
                    steps = zip(moves.items(), self.scores(prompt + tokens, moves))
                    candidates += [forced(score + s, [*tokens, token], then) for (token, then), s in steps]
                else:
                    candidates.append((score, tokens, state))
            by_text = {}
            for beam in sorted(candidates, key=lambda beam: -beam[0]):
                by_text.setdefault(self.vocabulary.spell(beam[1]), beam)
            after[behind] = next(iter(by_text.values()))[0]
            least = max(after[behind] - jobs.MARGIN, bar(behind))
            if not (beams := [beam for beam in by_text.values() if beam[0] >= least][:width]):
                return -inf, [], after
        return beams[0][0], brackets.read(self.vocabulary.spell(beams[0][1]).decode())[1], after


@pytest.fixture(scope="module")
def naive(published):
    return Naive(published)


def test_logits_match_a_plain_forward_at_every_step(random_parser, published, naive, monkeypatch):
    parents, child_of = {}, BeamSearch._child

    def child(search, beam, token):
        parents[found := child_of(search, beam, token)] = beam
        return found

    def tokens_of(beam):
        return tokens_of(parents.get(beam)) + beam.fresh if beam else []

    monkeypatch.setattr(BeamSearch, "_child", child)
    method = random_parser.catalog.models[published.name].method
    running = [
        method.prepare(Task(Sentence.from_words(w), beam_size=n)) for n, w in enumerate(SENTENCES[1:], 1)
    ]
    checked = 0
    for job in running:
        job.start()
    while running:
        for job, output in zip(list(running), method.forward(running)):
            for beam, scores in zip(job.due, output.scores):
                assert scores == pytest.approx(naive.scores(tokens_of(beam), beam.moves), abs=2e-4)
                checked += 1
            if job.advance(output):
                job.release()
                running.remove(job)
    assert checked > 30
    assert method.memory_used == 0


def test_trees_match_a_naive_search_whatever_shares_the_step(random_parser, naive):
    asked = {n: random_parser.submit(Request(sentences=SENTENCES, beam_size=n)) for n in (1, 3)}
    for width, submission in asked.items():
        for words, sentence in zip(SENTENCES, submission.result().sentences):
            score, arcs = naive.search(words, width)
            assert (sentence.arcs, sentence.score) == (arcs, pytest.approx(score, abs=1e-3))


def test_habits_save_steps_and_change_no_tree(bracket, tmp_path):
    shutil.copytree(bracket, tmp_path / "bare", ignore=shutil.ignore_patterns(DRAFT_TABLE))
    usual = [sentence.forms for sentence in treebank.make(6, seed=3)]
    steps, answers = Counter(), defaultdict(list)

    class Counting(Listener):
        def stepped(self, model, *_):
            steps[model] += 1

    with Parser([bracket, tmp_path / "bare"], placement=FLOAT32, listener=Counting()) as parser:
        for name in parser.catalog.models:
            for options in ({"beam_size": 1}, {"beam_size": 4}, {"n_best": 3}):
                parsed = parser.parse(sentences=usual + SENTENCES, model=name, lang="it", **options)
                answers[name] += [tree for sentence in parsed for tree in sentence.trees()]
            wait_for(lambda name=name: parser.engine.load()[name].cache_use == 0)
    for guessed, plain in zip(*answers.values(), strict=True):
        assert (guessed.arcs, guessed.score) == (plain.arcs, pytest.approx(plain.score, abs=1e-3))
    assert steps[bracket.name] < 0.75 * steps["bare"]


def test_a_lora_on_the_embeddings_leaves_a_tied_head_alone(tmp_path):
    base = models.llama(tmp_path / "base", models.tokenizer_of("bracket-small"), tie_word_embeddings=True)
    config = peft.LoraConfig(target_modules=["embed_tokens"], init_lora_weights=False, task_type="CAUSAL_LM")
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(str(base)), config)
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    with Parser(tmp_path / "adapter", placement=FLOAT32) as parser:
        (sentence,) = parser.parse(sentences=SENTENCES[1:2], beam_size=1)
    score, arcs = Naive(tmp_path / "adapter").search(SENTENCES[1], 1)
    assert (sentence.arcs, sentence.score) == (arcs, pytest.approx(score, abs=1e-2))


def test_a_published_adapter_parses_text_in_both_modes(random_parser):
    for tokenizer in ("segmenter", "model"):
        sentences = random_parser.parse("Il cane della vicina abbaia. Nessuno dorme.", tokenizer=tokenizer)
        assert [sentence.text for sentence in sentences] == ["Il cane della vicina abbaia.", "Nessuno dorme."]
        for sentence in sentences:
            assert_tree(sentence.arcs)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.float16, 0.3)])
def test_the_packed_4_bit_path_of_a_gpu_agrees(random_parser, published, tmp_path, dtype, tolerance):
    """Two adapters share the base there, and neither may leak into the other.

    Random weights magnify float16's rounding, and CPUs round differently.
    """
    base = Adapter.find(str(published)).manifest.base
    other = models.published(tmp_path / "other", base, seed=2)

    def first_scores(parser, name):
        method = parser.catalog.models[name].method
        job = method.prepare(Task(Sentence.from_words(SENTENCES[1])))
        job.start()
        (scores,) = method.forward([job])[0].scores
        job.release()
        return scores

    with Parser(
        [published, other], placement=Placement(torch.device("cpu"), dtype, keep_4bit=True)
    ) as packed:
        body = packed.catalog.models["other"].method._network.body
        assert body is packed.catalog.models[published.name].method._network.body
        assert body.layers[0].mlp.up_proj.base_layer.weight.dtype == torch.uint8
        expected = pytest.approx(first_scores(random_parser, published.name), abs=tolerance)
        assert first_scores(packed, "other") != expected
        assert first_scores(packed, published.name) == expected
        assert_tree(packed.parse(sentences=SENTENCES[1:2])[0].arcs)


def test_a_small_cache_slows_the_work_and_changes_no_tree(random_parser, published):
    with Parser(published, placement=FLOAT32, cache_tokens=448) as small:
        found, expected = (p.parse(sentences=SENTENCES * 2, beam_size=4) for p in (small, random_parser))
        assert [s.arcs for s in found] == [s.arcs for s in expected]
        with pytest.raises(SentenceTooLong, match=r"sentences\[0\].*slots of the cache, which has 448"):
            small.parse(sentences=[["casa"] * 60], beam_size=1)
        assert sum(len(s.words) for s in small.parse("casa " * 60, beam_size=1, lang="it")) == 60
        wait_for(lambda: small.engine.load()[published.name].cache_use == 0)


def test_beams_that_outgrow_their_share_of_the_cache_are_dropped(random_parser, published):
    method = random_parser.catalog.models[published.name].method
    job = method.prepare(Task(Sentence.from_words(["casa", "mia"] * 8), beam_size=16, n_best=16))
    job.memory = method.prepare(Task(job._lattice.sentence([]), beam_size=1)).memory
    job.start()
    while not (sentence := job.advance(method.forward([job])[0])):
        assert method.memory_used <= job.memory
    job.release()
    assert_tree(sentence.arcs)


@treebank.needs_shared
@pytest.mark.parametrize("step", [60, pytest.param(1, marks=pytest.mark.long)])
def test_random_weights_give_valid_trees_in_every_script(random_parser, step):
    gold = treebank.shared("scripts/*.conllu")[::step]
    parsed = random_parser.parse(sentences=[s.forms for s in gold], beam_size=2)
    assert [s.forms for s in parsed] == [s.forms for s in gold]
    for sentence in parsed + random_parser.parse(
        sentences=[s.text for s in gold[::4]], tokenizer="model", lang="zh"
    ):
        assert_tree(sentence.arcs)
