"""Where a model runs, and in what precision."""

import os
from dataclasses import dataclass

import torch

from fronda.errors import ModelError

# oneDNN keeps a kernel for each shape of product. Steps have ever new shapes, and 1,024 kernels take much memory.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
os.environ.setdefault("LRU_CACHE_CAPACITY", "256")


def _has_bfloat16() -> bool:
    """Whether the CPU has instructions for it."""
    return _has("avx512_bf16", "amx_bf16")


def _has(*features: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, features))


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    packed: bool
    """Whether NF4 weights stay in 4 bits, with LoRA beside them. A CPU is faster on a dequantised copy."""
    int8: bool = False
    """Whether a model that allows it multiplies in 8 bits."""

    @property
    def has_fast_products(self) -> bool:
        """Whether it is a CPU that oneDNN has kernels for, in this type."""
        kernels = {torch.bfloat16: _has_bfloat16(), torch.float32: _has("avx2")}
        return (
            self.device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and kernels.get(self.dtype, False)
        )

    @classmethod
    def choose(cls, device: str = "auto", dtype: str = "auto") -> "Placement":
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        kind, _, index = device.partition(":")
        if kind not in ("cpu", "cuda") or (index and not index.isdecimal()):
            raise ModelError(f"unknown device {device!r}; use auto, cpu, cuda or cuda:N")
        if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
            raise ModelError(f"device {device} is not available: torch finds no such GPU")
        int8 = dtype == "auto" and kind == "cpu" and _has("avx512_vnni", "avx_vnni")
        if dtype == "auto" and kind == "cuda":
            dtype = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
        elif dtype == "auto":
            dtype = "bfloat16" if _has_bfloat16() else "float32"
        return cls(torch.device(device), getattr(torch, dtype), packed=kind == "cuda", int8=int8)
