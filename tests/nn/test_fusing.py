"""The layers that a CPU runs, against Hugging Face's own."""

import copy

import numpy as np
import pytest
import torch
from transformers import AutoModel

import fronda.nn.cpu.llama
import fronda.nn.cpu.xlmr
from fronda import Parser
from fronda.nn.attention import AttentionView, PackedBatch
from fronda.nn.backbones.packed import IMPLEMENTATION
from fronda.nn.cpu import onednn_linear
from fronda.nn.device import Placement


def fused_error(plain, dtype, in_8_bits):
    """Over a row of three sentences, each of which `plain` reads alone."""
    placement = Placement.choose("cpu", dtype)
    if not placement.has_onednn or (in_8_bits and not Placement.choose("cpu").int8):
        pytest.skip("the CPU lacks the instructions")
    is_llama = plain.config.model_type == "llama"
    fused = copy.deepcopy(plain).to(placement.dtype)
    fused.set_attn_implementation(IMPLEMENTATION)
    if is_llama:
        fronda.nn.cpu.llama.fuse(fused)
    else:
        fronda.nn.cpu.xlmr.fuse(fused, in_8_bits)
    tokens, positions, views, expected = [], [], [], []
    for length in (1, 37, 5):
        ids, visible = torch.randint(5, 999, (1, length)), np.ones((length, length), bool)
        views.append(
            AttentionView(len(tokens) + np.arange(length), np.tril(visible) if is_llama else visible)
        )
        tokens += ids[0].tolist()
        positions += range(length) if is_llama else range(2, 2 + length)
        expected.append(plain(input_ids=ids).last_hidden_state[0])
    found = PackedBatch(views, fused).run(tokens, positions)
    return (found - torch.cat(expected)).norm() / torch.cat(expected).norm()


@torch.no_grad()
def with_uneven_norms_and_biases(model):
    torch.manual_seed(0)
    for weight in model.parameters():
        if weight.dim() == 1:
            weight += 0.3 * torch.randn_like(weight)
    return model.eval()


@pytest.mark.parametrize(
    ("base", "dtype", "in_8_bits", "tolerance"),
    [
        ("llama", "float32", False, 1e-4),
        ("llama", "bfloat16", False, 0.08),
        ("xlmr", "float32", False, 1e-4),
        ("xlmr", "bfloat16", False, 0.08),
        ("xlmr", "float32", True, 0.08),
        ("xlmr", "bfloat16", True, 0.08),
    ],
)
@torch.inference_mode()
def test_a_fused_model_computes_what_the_plain_one_does(request, base, dtype, in_8_bits, tolerance):
    plain = with_uneven_norms_and_biases(AutoModel.from_pretrained(request.getfixturevalue(base)))
    assert fused_error(plain, dtype, in_8_bits) < tolerance


@pytest.mark.parametrize("change", [{"attention_bias": True}, {"mlp_bias": True}, {"hidden_act": "gelu"}])
@torch.inference_mode()
def test_an_unusual_llama_still_computes_its_own_function(llama, change):
    plain = with_uneven_norms_and_biases(AutoModel.from_pretrained(llama, **change))
    assert fused_error(plain, "float32", False) < 1e-4


def gone(*_):
    raise RuntimeError("its schema has changed")


@pytest.mark.parametrize("operator", [gone, lambda hidden, *_: torch.zeros_like(hidden)])
def test_plain_layers_are_used_if_torch_has_changed_its_operators(pointer, bracket, monkeypatch, operator):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator)
    monkeypatch.setattr(onednn_linear, "_probe", onednn_linear._probe.__wrapped__)
    with Parser([pointer, bracket], dtype="float32") as unfused:
        found = [
            unfused.parse("La nave vede la casa.", model=name)[0].arcs
            for name in unfused.backend.catalog.models
        ]
    assert found == [[(2, "det"), (3, "nsubj"), (0, "root"), (5, "det"), (3, "obj"), (3, "punct")]] * 2


def test_a_type_that_is_asked_for_is_not_cut_to_8_bits():
    assert not any(Placement.choose("cpu", dtype).int8 for dtype in ("float32", "bfloat16"))
