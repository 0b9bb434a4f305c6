"""Fail an image's build if torch is not the CUDA build that was asked for: `python check_torch.py cu126`.

It reads only what torch was compiled with, since a build has no GPU and no driver.
"""

import sys

import torch

T4 = "sm_75"


def problem(build: str) -> str | None:
    """What is wrong with the installed torch, for a `build` that is named as on PyTorch's index."""
    if torch.version.cuda is None:
        return "has no CUDA"
    if f"cu{torch.version.cuda.replace('.', '')}" != build:
        return f"is for CUDA {torch.version.cuda}"
    if T4 not in (architectures := torch.cuda.get_arch_list()):
        return f"has no kernels for a T4 ({T4}), only for [{', '.join(architectures)}]"
    return None


if __name__ == "__main__":
    build = sys.argv[1]
    if build != "cpu" and (found := problem(build)):
        sys.exit(
            f"This image needs the {build} build of torch, but torch {torch.__version__} {found}. "
            "Check the build arguments TORCH_BUILD and TORCH_INDEX, and torch's version in constraints.txt."
        )
