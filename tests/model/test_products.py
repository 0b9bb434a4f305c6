import copy

import pytest
import torch
from transformers import AutoModel

from fronda.model.device import Placement, has_bfloat16
from fronda.model.products import fuse

needs_bfloat16 = pytest.mark.skipif(not has_bfloat16(), reason="the CPU has no bfloat16 instructions")
needs_int8 = pytest.mark.skipif(not Placement.choose("cpu").int8, reason="the CPU has no VNNI instructions")


@pytest.mark.parametrize("base", ["llama", "xlmr"])
@pytest.mark.parametrize(
    ("dtype", "in_8_bits"),
    [
        pytest.param(torch.bfloat16, False, marks=needs_bfloat16),
        pytest.param(torch.bfloat16, True, marks=[needs_bfloat16, needs_int8]),
        pytest.param(torch.float32, True, marks=needs_int8),
    ],
)
@torch.inference_mode()
def test_a_fused_model_computes_what_the_plain_one_does(request, base, dtype, in_8_bits):
    plain = AutoModel.from_pretrained(request.getfixturevalue(base))
    torch.manual_seed(0)
    for name, weight in plain.named_parameters():
        if name.endswith("bias"):
            weight.normal_(std=0.3)
    fuse(fused := copy.deepcopy(plain).to(dtype), in_8_bits)
    assert not any(isinstance(layer, torch.nn.Linear) for layer in fused.modules())
    for length in (1, 37):
        ids = torch.randint(5, 999, (1, length))
        expected, found = (model(input_ids=ids).last_hidden_state.float() for model in (plain, fused))
        assert (found - expected).norm() < 0.08 * expected.norm()


def test_a_type_that_is_asked_for_is_not_cut_to_8_bits():
    assert not any(Placement.choose("cpu", dtype).int8 for dtype in ("float32", "bfloat16"))
