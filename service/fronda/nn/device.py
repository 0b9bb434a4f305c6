"""Where a model runs, and in what precision."""

import logging
import shutil
import subprocess
import warnings
from dataclasses import dataclass

import torch

from fronda.errors import ModelError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    """A device, and the number formats that a model uses there."""

    device: torch.device
    dtype: torch.dtype
    keep_4bit: bool
    """Whether NF4 weights stay in 4 bits, with LoRA beside them. A CPU is faster on a dequantised copy."""
    int8: bool = False
    """Whether a model that allows it multiplies in 8 bits."""

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def has_onednn(self) -> bool:
        """Whether it is a CPU that oneDNN has kernels for, in this type."""
        kernels = {torch.bfloat16: _has_bfloat16(), torch.float32: _has("avx2")}
        return (
            self.device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and kernels.get(self.dtype, False)
        )

    def probe(self) -> None:
        """Raise if the device no longer works."""
        torch.ones(1, device=self.device).item()

    @classmethod
    def choose(cls, device: str = "auto", dtype: str = "auto") -> "Placement":
        if device == "auto":
            device = "cuda" if _gpu_count() else "cpu"
            if device == "cpu" and (fault := _why_no_gpu()):
                logger.warning("running on the CPU, since %s. To silence this, set the device to cpu.", fault)
        kind, _, index = device.partition(":")
        if kind not in ("cpu", "cuda") or (index and not index.isdecimal()):
            raise ModelError(f"unknown device {device!r}; use auto, cpu, cuda or cuda:N")
        if kind == "cuda" and int(index or 0) >= (count := _gpu_count()):
            fault = None if count else _why_no_gpu()
            raise ModelError(f"device {device} is not available: {fault or 'torch finds no such GPU'}")
        int8 = dtype == "auto" and kind == "cpu" and _has("avx512_vnni", "avx_vnni")
        if dtype == "auto" and kind == "cuda":
            has_bfloat16 = torch.cuda.get_device_capability(device) >= (8, 0)
            dtype = "bfloat16" if has_bfloat16 else "float16"
        elif dtype == "auto":
            dtype = "bfloat16" if _has_bfloat16() else "float32"
        return cls(torch.device(device), getattr(torch, dtype), keep_4bit=kind == "cuda", int8=int8)


def _gpu_count() -> int:
    """Of those that torch can use. `device_count` alone also counts cards whose driver is too old."""
    with warnings.catch_warnings(action="ignore"):
        return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _why_no_gpu() -> str | None:
    """The cause and its cure, if the machine has an NVIDIA card that torch cannot use."""
    if not (program := shutil.which("nvidia-smi")):
        return None
    try:
        query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
        found = subprocess.run(query, capture_output=True, text=True, timeout=10, check=True).stdout
        card, driver = found.splitlines()[0].rsplit(", ", 1)
    except (subprocess.SubprocessError, OSError, ValueError, IndexError):
        return "the NVIDIA driver does not answer; see what nvidia-smi says"
    cure = "install a torch for this driver's CUDA (nvidia-smi shows it; see pytorch.org/get-started)"
    if not torch.version.cuda:
        return f"the {card} cannot be used by a torch that is built without CUDA; {cure}"
    return (
        f"torch, built for CUDA {torch.version.cuda}, cannot use the {card} with driver {driver}; "
        f"unless CUDA_VISIBLE_DEVICES hides the card, update the driver or {cure}"
    )


def _has_bfloat16() -> bool:
    """Whether the CPU has instructions for it."""
    return _has("avx512_bf16", "amx_bf16")


def _has(*features: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, features))
