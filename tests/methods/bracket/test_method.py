"""The packed, cached and batched search against plain `transformers`, on random weights."""

import shutil
from collections import Counter, defaultdict

import pytest
import torch
from transformers import AutoModelForCausalLM

from fronda import Parser
from fronda.engine.method import Task
from fronda.engine.runner import Listener
from fronda.errors import SentenceTooLong
from fronda.methods.bracket.beam_search import BeamSearch
from fronda.nn.backbones.libraries import peft
from fronda.nn.device import Placement
from fronda.pipeline.request import Request
from fronda.store.folder import DRAFT_TABLE, Adapter
from fronda.ud.sentence import Sentence
from tests.support import models, treebank
from tests.support.checks import assert_tree
from tests.support.models import FLOAT32
from tests.support.plain_bracket import PlainBracket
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


@pytest.fixture(scope="module")
def plain(published):
    return PlainBracket(published)


def test_logits_match_a_plain_forward_at_every_step(random_parser, published, plain, monkeypatch):
    parents, child_of = {}, BeamSearch._child

    def child(search, beam, token):
        parents[found := child_of(search, beam, token)] = beam
        return found

    def tokens_of(beam):
        return tokens_of(parents.get(beam)) + beam.fresh if beam else []

    monkeypatch.setattr(BeamSearch, "_child", child)
    method = random_parser.backend.catalog.models[published.name].method
    running = [
        method.prepare(Task(Sentence.from_words(w), beam_size=n)) for n, w in enumerate(SENTENCES[1:], 1)
    ]
    checked = 0
    for job in running:
        job.start()
    while running:
        for job, output in zip(list(running), method.forward(running)):
            for beam, scores in zip(job.due, output.scores):
                expected = plain.scores(tokens_of(beam), beam.moves)
                assert scores == pytest.approx({token: expected[token] for token in scores}, abs=2e-4)
                assert max(expected, key=expected.get) in scores
                checked += 1
            if job.advance(output):
                job.release()
                running.remove(job)
    assert checked > 30
    assert method.memory_used == 0


def test_trees_match_plain_greedy_decoding_whatever_shares_the_step(random_parser, plain):
    greedy, wide = (random_parser.backend.submit(Request(sentences=SENTENCES, beam_size=n)) for n in (1, 3))
    for words, one, three in zip(SENTENCES, greedy.result().sentences, wide.result().sentences):
        arcs, score = plain.greedy(words)
        assert (one.arcs, one.score) == (arcs, pytest.approx(score, abs=1e-3))
        (alone,) = random_parser.parse(sentences=[words], beam_size=3)
        assert (three.arcs, three.score) == (alone.arcs, pytest.approx(alone.score, abs=1e-3))
        assert three.score >= one.score - 1e-3


def test_drafts_save_steps_and_change_no_tree_with_a_stored_table_or_without(bracket, tmp_path):
    shutil.copytree(bracket, tmp_path / "no table", ignore=shutil.ignore_patterns(DRAFT_TABLE))
    (shutil.copytree(bracket, tmp_path / "no drafts") / DRAFT_TABLE).write_text("{}")
    usual = [sentence.forms for sentence in treebank.make(6, seed=3)]
    steps, answers = Counter(), defaultdict(list)

    class Counting(Listener):
        def stepped(self, model, *_):
            steps[model] += 1

    with Parser(
        [bracket, tmp_path / "no table", tmp_path / "no drafts"], placement=FLOAT32, listener=Counting()
    ) as parser:
        for name in parser.backend.catalog.models:
            for options in ({"beam_size": 1}, {"beam_size": 4}, {"n_best": 3}):
                parsed = parser.parse(sentences=usual + SENTENCES, model=name, lang="it", **options)
                answers[name] += [tree for sentence in parsed for tree in sentence.trees()]
            wait_for(lambda name=name: parser.backend.engine.load()[name].cache_use == 0)
    for name in (bracket.name, "no table"):
        for drafted, undrafted in zip(answers[name], answers["no drafts"], strict=True):
            assert (drafted.arcs, drafted.score) == (undrafted.arcs, pytest.approx(undrafted.score, abs=1e-3))
        assert steps[name] < 0.75 * steps["no drafts"]


def test_a_lora_on_the_embeddings_leaves_a_tied_head_alone(tmp_path):
    base = models.llama(tmp_path / "base", models.tokenizer_of("bracket-small"), tie_word_embeddings=True)
    config = peft.LoraConfig(target_modules=["embed_tokens"], init_lora_weights=False, task_type="CAUSAL_LM")
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(str(base)), config)
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    with Parser(tmp_path / "adapter", placement=FLOAT32) as parser:
        (sentence,) = parser.parse(sentences=SENTENCES[1:2], beam_size=1)
    arcs, score = PlainBracket(tmp_path / "adapter").greedy(SENTENCES[1])
    assert (sentence.arcs, sentence.score) == (arcs, pytest.approx(score, abs=1e-2))


def test_a_published_adapter_parses_text_in_both_modes(random_parser):
    for tokenizer in ("segmenter", "model"):
        sentences = random_parser.parse("Il cane della vicina abbaia. Nessuno dorme.", tokenizer=tokenizer)
        assert [sentence.text for sentence in sentences] == ["Il cane della vicina abbaia.", "Nessuno dorme."]
        for sentence in sentences:
            assert_tree(sentence.arcs)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.float16, 0.05)])
def test_the_4_bit_path_of_a_gpu_agrees_with_transformers(published, tmp_path, dtype, tolerance):
    """Two adapters share the base there, and neither may leak into the other.

    The reference has the same type. Rounding the weights to float16 moves some of them to another NF4 code, so a
    float32 reference would be another model.
    """
    other = models.published(tmp_path / "other", Adapter.find(str(published)).manifest.base, seed=2)
    with Parser(
        [published, other], placement=Placement(torch.device("cpu"), dtype, keep_4bit=True)
    ) as parser:
        first, second = (model.method for model in parser.backend.catalog.models.values())
        assert first._decoder._body is second._decoder._body
        assert first._decoder._body.layers[0].mlp.up_proj.base_layer.weight.dtype == torch.uint8
        found = []
        for method in (second, first):
            job = method.prepare(Task(Sentence.from_words(SENTENCES[1])))
            job.start()
            found.append(method.forward([job])[0].scores[0])
            job.release()
        reference = PlainBracket(published, dtype).scores(job.due[0].fresh, job.due[0].moves)
        assert found[0] != pytest.approx(reference, abs=tolerance)
        assert found[1] == pytest.approx(reference, abs=tolerance)
        assert_tree(parser.parse(sentences=SENTENCES[1:2])[0].arcs)


def test_a_small_cache_slows_the_work_and_changes_no_tree(random_parser, published):
    with Parser(published, placement=FLOAT32, cache_tokens=448) as small:
        found, expected = (p.parse(sentences=SENTENCES * 2, beam_size=4) for p in (small, random_parser))
        assert [s.arcs for s in found] == [s.arcs for s in expected]
        with pytest.raises(SentenceTooLong, match=r"sentences\[0\].*slots of the cache, which has 448"):
            small.parse(sentences=[["casa"] * 60], beam_size=1)
        assert sum(len(s.words) for s in small.parse("casa " * 60, beam_size=1, lang="it")) == 60
        wait_for(lambda: small.backend.engine.load()[published.name].cache_use == 0)


def test_beams_that_outgrow_their_share_of_the_cache_are_dropped(random_parser, published):
    method = random_parser.backend.catalog.models[published.name].method
    job = method.prepare(Task(Sentence.from_words(["casa", "mia"] * 8), beam_size=16, n_best=16))
    job.memory = method.prepare(Task(job._lattice.sentence([]), beam_size=1)).memory
    job.start()
    while not (sentence := job.advance(method.forward([job])[0])):
        assert method.memory_used <= job.memory
    job.release()
    assert_tree(sentence.arcs)


@treebank.needs_shared
@pytest.mark.parametrize("step", [150, pytest.param(1, marks=pytest.mark.long)])
def test_random_weights_give_valid_trees_in_every_script(random_parser, step):
    gold = treebank.shared("scripts/*.conllu")[::step]
    parsed = random_parser.parse(sentences=[s.forms for s in gold], beam_size=2)
    assert [s.forms for s in parsed] == [s.forms for s in gold]
    for sentence in parsed + random_parser.parse(
        sentences=[s.text for s in gold[::4]], tokenizer="model", lang="zh"
    ):
        assert_tree(sentence.arcs)
