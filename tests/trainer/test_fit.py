import json
import os
import resource
import shutil
import subprocess

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from fronda import Parser
from fronda.errors import InputError
from fronda.nn.backbones.libraries import peft
from fronda.nn.cpu import onednn_linear
from fronda.nn.device import Placement
from fronda.store.folder import Adapter
from fronda_trainer import licenses
from fronda_trainer.bracket import Example, collate
from fronda_trainer.int8 import quantize_frozen_layers
from fronda_trainer.objective import IGNORE
from fronda_trainer.recipe import Recipe
from tests.support import models, treebank
from tests.support.checks import command
from tests.support.processes import free_port, wait_for


def fit_arguments(recipe, base, treebanks, out):
    return [
        command("fronda-train"),
        "fit",
        recipe,
        "--base",
        base,
        "--train",
        treebanks[0],
        "--dev",
        treebanks[1],
        "--out",
        out,
    ]


def test_the_loss_is_on_the_tree_alone():
    ids, labels = collate([Example([[5, 6, 7]], [8, 9]), Example([[5]], [4])])
    assert ids[:, :5].tolist() == [[5, 6, 7, 8, 0], [5, 0, 0, 0, 0]]
    assert [row[row != IGNORE].tolist() for row in labels] == [[8, 9], [4]]
    assert labels[0, 2] == 8


def test_the_folder_is_a_plain_peft_adapter_with_a_card(bracket, llama):
    model = peft.PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(llama), bracket)
    assert all(weight.any() for name, weight in model.named_parameters() if "lora_B" in name)
    assert {file.suffix for file in bracket.iterdir()} == {".json", ".safetensors", ".md"}
    assert all(
        fact in (bracket / "README.md").read_text()
        for fact in ("it_train.conllu | 200", "LAS", '"epochs": 14')
    )


@pytest.mark.parametrize("name", ["paper-7b-ita", "paper-13b-ita", "paper-7b-multi"])
def test_the_papers_recipes_have_its_settings(name):
    recipe = Recipe.load(name)
    training = recipe.training
    assert (recipe.quantization, recipe.lora.rank, recipe.lora.alpha, len(recipe.lora.modules)) == (
        "nf4",
        8,
        16,
        2,
    )
    assert (training.epochs, training.learning_rate, training.warmup) == (3, 3e-4, 0.1)
    assert (training.batch_sentences * training.accumulation, training.gradient_checkpointing) == (32, True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_4_bit_base_still_has_gradients_after_an_evaluation(llama, treebanks, tmp_path, monkeypatch, dtype):
    norms, clip = [], torch.nn.utils.clip_grad_norm_

    def watched(weights, limit):
        norms.append(weights[1].grad.norm().item())  # of the first layer, which the gradient reaches last
        return clip(weights, limit)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", watched)
    few, in_4_bits = [treebanks[1]] * 2, Placement(torch.device("cpu"), dtype, keep_4bit=True)
    options = {"epochs": 1, "accumulation": 1, "checkpoint_minutes": 1e-9, "dev_sentences": 2}
    models.train("paper-7b-ita", llama, few, tmp_path / "out", placement=in_4_bits, **options)
    assert len(norms) == 5
    assert all(0 < norm < float("inf") for norm in norms)


@pytest.mark.parametrize(("name", "recipe"), [("bracket", "bracket-small"), ("pointer", "pointer-small")])
def test_going_on_from_an_adapter_teaches_it_a_new_label(request, tmp_path, name, recipe, capsys):
    own = [
        treebank.write(tmp_path / f"it_own{i}.conllu", n, seed=i, modifier="nmod:own")
        for i, n in enumerate((80, 9))
    ]
    start = Adapter.find(str(request.getfixturevalue(name)))
    options = {
        "epochs": 10,
        "batch_tokens": 200,
        "max_tokens": 100,
        "learning_rate": 0.01,
        "heads_learning_rate": 0.01,
    }
    with Parser(models.train(recipe, None, own, tmp_path / "own", start, **options)) as parser:
        (sentence,) = parser.parse("La gatta della vicina vede.")
    assert sentence.arcs[4] == (2, "nmod:own")
    assert (
        Adapter.find(str(tmp_path / "own")).manifest.labels[: len(start.manifest.labels)]
        == start.manifest.labels
    )
    assert "80 sentences; " in capsys.readouterr().err


def test_a_child_keeps_its_parents_licence_and_credits_its_data(bracket, treebanks, tmp_path, monkeypatch):
    monkeypatch.setenv("FRONDA_BASE", "/for/serving/only")
    parent = shutil.copytree(bracket, tmp_path / "parent")
    manifest = json.loads((parent / "fronda.json").read_text())
    (parent / "fronda.json").write_text(json.dumps(manifest | {"license": "CC-BY-NC-SA-4.0"}))
    few = [treebanks[1]] * 2
    for name in ("child", "grandchild"):
        parent = models.train(
            "bracket-small", None, few, tmp_path / name, Adapter.find(str(parent)), epochs=1
        )
    card = (parent / "README.md").read_text()
    assert all(
        fact in card for fact in ('license: "cc-by-nc-sa-4.0"', "it_train.conllu | 200", "parent, child")
    )
    arguments = [*fit_arguments("bracket-small", "/nowhere", few, tmp_path / "out"), "--from", parent]
    refused = subprocess.run([*arguments, "--license", "MIT"], capture_output=True, text=True)
    assert (refused.returncode, "MIT would drop" in refused.stderr) == (1, True)


@pytest.mark.parametrize(
    ("parent", "allowed", "refused"),
    [
        (
            "CC-BY-NC-SA-4.0",
            ["CC BY-NC-SA 4.0"],
            ["CC-BY-SA-4.0", "CC-BY-NC-4.0", "CC-BY-NC-SA-3.0", "unknown"],
        ),
        ("CC-BY-SA-3.0", ["CC-BY-SA-4.0"], ["CC-BY-NC-SA-4.0", "Apache-2.0"]),
        ("CC-BY-4.0", ["CC-BY-NC-SA-4.0"], ["CC0-1.0"]),
        ("MIT", ["CC-BY-SA-4.0", "Apache-2.0", "proprietary"], ["CC0", "0BSD"]),
        ("Apache-2.0", ["CC-BY-4.0"], ["MIT"]),
        ("llama2", ["llama2"], ["MIT"]),
    ],
)
def test_a_licence_may_be_stricter_than_the_parents_and_never_looser(parent, allowed, refused):
    assert [licenses.inherit(parent, wanted, "p") for wanted in [None, *allowed]] == [parent, *allowed]
    for wanted in refused:
        with pytest.raises(InputError, match="leave --license out"):
            licenses.inherit(parent, wanted, "p")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_int8_matmul_give_nearly_the_exact_gradient(dtype):
    if not onednn_linear.works(Placement(torch.device("cpu"), dtype, False), in_8_bits=True):
        pytest.skip("the CPU lacks the instructions")
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.SiLU(), torch.nn.Linear(128, 64))
    layers, rows, gradients = layers.to(dtype).requires_grad_(False), torch.randn(2, 9, 64, dtype=dtype), []
    for _ in ("exact", "int8"):
        gradients += torch.autograd.grad(layers(rows.requires_grad_()).square().sum(), rows)
        quantize_frozen_layers(layers)
    exact, found = gradients
    assert 0 < (found - exact).norm() < 0.05 * exact.norm()


def test_examples_that_are_too_long_are_counted(llama, treebanks, tmp_path, capsys):
    with pytest.raises(InputError, match="raise max_tokens"):
        models.train("bracket-small", llama, treebanks, tmp_path / "out", max_tokens=5)
    assert "200 sentences; 200 left out as too long" in capsys.readouterr().err


@pytest.mark.long
def test_a_full_disk_and_a_kill_leave_the_old_adapter_and_the_run_resumes(
    llama, treebanks, bracket, tmp_path
):
    out = tmp_path / "out"
    subprocess.run(["cp", "-r", bracket, out], check=True)
    before = {file.name: file.read_bytes() for file in out.iterdir()}
    recipe = models.recipe_file(
        tmp_path,
        "bracket-small",
        epochs=500,
        learning_rate=1e-3,
        checkpoint_minutes=0.01,
        batch_tokens=200,
        softmax="seen",
        dev_sentences=4,
    )
    arguments = [*fit_arguments(recipe, llama, treebanks, out), "--max-minutes", "0.06"]
    assert "--overwrite" in subprocess.run(arguments, capture_output=True, text=True).stderr
    arguments.append("--overwrite")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    full = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert (full.returncode, full.stderr.splitlines()[-1][:6]) == (1, "error:"), full.stderr
    killed = subprocess.Popen(arguments)
    wait_for(lambda: list(tmp_path.glob("out.work/checkpoint-*.pt")))
    killed.kill()
    killed.wait()
    assert {file.name: file.read_bytes() for file in out.iterdir()} == before

    resumed = subprocess.run(arguments, capture_output=True, text=True)
    assert resumed.returncode == 0, resumed.stderr
    assert all(
        text in resumed.stderr for text in ("resuming from checkpoint-", "100%    0.1 min", "dev loss")
    )
    assert (out / "adapter_model.safetensors").read_bytes() != before["adapter_model.safetensors"]
    assert not (tmp_path / "out.work").exists()


@pytest.mark.long
def test_two_processes_share_the_batches_under_torchrun(xlmr, treebanks, tmp_path):
    recipe = models.recipe_file(tmp_path, "pointer-small", epochs=2, learning_rate=1e-3, batch_sentences=10)
    torchrun = [
        command("torchrun"),
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    result = subprocess.run(
        [
            *torchrun,
            "--no-python",
            *fit_arguments(recipe, xlmr, treebanks, tmp_path / "out"),
            "--device",
            "cpu",
        ],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("wrote ") == 1
    assert "20 steps, 2.00 epochs" in (tmp_path / "out/README.md").read_text()
    assert all(weight.any() for weight in load_file(tmp_path / "out/adapter_model.safetensors").values())
    assert json.loads((tmp_path / "out/fronda.json").read_text())["pointer"]["calibration"] != [1, 0]
