"""Choosing a device, and what it is good at."""

import ctypes
import platform
from functools import cache

import torch

from deepspeech.errors import InputError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's malloc.h


def find_device(name: str, index: int = 0) -> torch.device:
    """The device called "cpu", "cuda" or "cuda:N". "auto" prefers a GPU; `index` picks one where the name does not."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name == "cpu":
        return torch.device("cpu")
    if kind != "cuda" or not (number.isdecimal() or name == kind):
        raise InputError(f"the device must be cpu, cuda or cuda:N, not {name!r}")
    index = int(number or index)
    if index >= torch.cuda.device_count():
        raise InputError(f"device {name}: PyTorch {torch.__version__} finds {torch.cuda.device_count()} GPU(s)")
    return torch.device("cuda", index)


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulation is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. By default each step maps its tensors anew, and page faults take a fifth of it."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
        libc.mallopt(M_MMAP_MAX, 0)
