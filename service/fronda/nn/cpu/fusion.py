"""The registry of model families whose layers we fuse on a CPU. Any other family runs unfused."""

from collections.abc import Callable
from typing import Any

from fronda.nn.cpu import llama, onednn_linear, xlmr
from fronda.nn.device import Placement

_FAMILIES: dict[str, Callable[[Any, bool], None]] = {
    "llama": lambda body, _in_8_bits: llama.fuse(body),
    "xlm-roberta": xlmr.fuse,
}


def fuse_layers(body: Any, placement: Placement, allows_int8: bool) -> None:
    if (fuse := _FAMILIES.get(body.config.model_type)) and onednn_linear.works(placement):
        fuse(body, placement.int8 and allows_int8 and onednn_linear.works(placement, in_8_bits=True))
