"""The choice of a device, and the size of a GPU's cache, with a stand-in for the card."""

import pytest
import torch

from fronda.errors import ModelError
from fronda.nn.device import Placement
from fronda.nn.kv_cache import CacheShape, default_tokens


@pytest.fixture
def unusable_card(tmp_path, monkeypatch):
    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Tesla T4, 470.82.01'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    return program


@pytest.mark.parametrize(
    ("cuda", "words"), [("13.0", ["CUDA 13.0", "470.82.01", "update the driver"]), (None, ["without CUDA"])]
)
def test_a_card_that_torch_cannot_use_is_named_with_the_cure(unusable_card, monkeypatch, caplog, cuda, words):
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert Placement.choose().device.type == "cpu"
    with pytest.raises(ModelError) as error:
        Placement.choose("cuda")
    for message in (caplog.text, str(error.value)):
        assert all(word in message for word in ["Tesla T4", "install a torch", *words])


def test_there_is_no_warning_where_the_cpu_is_asked_for_or_there_is_no_card(unusable_card, caplog):
    Placement.choose("cpu")
    unusable_card.unlink()
    Placement.choose()
    assert not caplog.text


def test_a_small_model_leaves_most_of_a_card_free_and_a_large_one_takes_it(monkeypatch):
    t4, free = Placement(torch.device("cuda"), torch.float16, keep_4bit=True), 11e9
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, 16e9))
    for (layers, heads, size), least, most in (((30, 3, 64), 0.05, 0.25), ((32, 32, 128), 0.7, 0.9)):
        used = default_tokens(CacheShape(layers, heads, size), t4, 1) * layers * heads * size * 4
        assert least < used / free < most
