"""Both methods on a GPU, in float16 and 4 bits as on a T4."""

import pytest
import torch

from fronda import Parser
from fronda.engine.method import Task
from fronda.nn.device import Placement
from fronda.ud.sentence import Sentence
from tests.support import models, treebank
from tests.support.checks import assert_tree
from tests.support.processes import serving

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

GOLD = treebank.make(30, seed=7)
RECIPES = {
    "bracket-small": ("llama", {"epochs": 14, "learning_rate": 0.015, "batch_tokens": 320}),
    "pointer-small": ("xlmr", {"epochs": 12, "batch_tokens": 256}),
    "pointer-fast": (None, {"epochs": 8, "batch_tokens": 256}),
    "pointer-7b": (
        "llama",
        {"epochs": 12, "batch_tokens": 200, "learning_rate": 3e-3, "heads_learning_rate": 4e-3},
    ),
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_what_is_trained_on_a_gpu_is_served_there_and_on_a_cpu(request, recipe, treebanks, tmp_path):
    base, options = RECIPES[recipe]
    placement = Placement.choose("cuda", "float16")
    out = models.train(
        recipe,
        base and request.getfixturevalue(base),
        treebanks,
        tmp_path / "out",
        placement=placement,
        **options,
    )
    items = [sentence.forms for sentence in GOLD]
    with serving(tmp_path, "--model", out, "--device", "cuda", "--dtype", "float16") as server:
        assert server.client.get("/models").json()["models"][0]["device"] == "cuda"
        answers = server.parse(sentences=items, n_best=2)["sentences"]
    with Parser(out, placement=models.FLOAT32) as parser:
        on_cpu = [sentence.arcs for sentence in parser.parse(sentences=items)]
    for trees in (on_cpu, [[(word["head"], word["deprel"]) for word in s["words"]] for s in answers]):
        assert sum(arcs == gold.arcs for arcs, gold in zip(trees, GOLD)) >= 27


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_cuda_graphs_compute_what_plain_launches_do_for_each_adapter(llama, tmp_path, dtype):
    adapters = [models.published(tmp_path / f"adapter{seed}", llama, seed) for seed in (1, 2)]

    def scores(method, count):
        jobs = [method.prepare(Task(Sentence.from_words(s.forms))) for s in GOLD[:count]]
        for job in jobs:
            job.start()
        found = [score for output in method.forward(jobs) for score in output.scores[0].values()]
        for job in jobs:
            job.release()
        return found

    with Parser(adapters, device="cuda", dtype=dtype) as parser:
        methods = [model.method for model in parser.backend.catalog.models.values()]
        steps = [(method, count) for count in (1, 9, 2, 1) for method in methods]
        replayed = [scores(*step) for step in steps]
        for sentence in parser.parse(sentences=[s.forms for s in GOLD], beam_size=4):
            assert_tree(sentence.arcs)
        for method in methods:
            assert method._decoder._graphs._passes and method._decoder._graphs._can_capture
            method._decoder._graphs = None
        for step, found in zip(steps, replayed):
            assert found == pytest.approx(scores(*step), abs=0.05 if dtype == "float16" else 0.4)
        assert replayed[0] != pytest.approx(replayed[1], abs=0.05)
