"""What the CPU kernels share: PyTorch's threads, and its tensors as arrays."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from numba import types
from numba.extending import overload

from deepspeech.jit import helper

DTYPES = (torch.float32, torch.bfloat16)
HALF_ULP = np.uint32(0x8000)  # of a bfloat16, in the bits of a float32
SHIFT = np.uint32(16)


def launch(parallel_kernel: Callable[..., None], *arguments: Any) -> None:
    """Run a kernel on as many threads as PyTorch uses. Contiguous tensors go in place, bfloat16 as its bits."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # numba's start-up resets the OpenMP pool that the two share
        torch.set_num_threads(threads)
    parallel_kernel(*(_as_array(item) if isinstance(item, torch.Tensor) else item for item in arguments))


def _as_array(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def widen(value: Any) -> Any:
    """In compiled code: an element of a float32 or bfloat16 array, as a float32."""


def narrow(value: Any, like: np.ndarray) -> Any:
    """In compiled code: a float32, as an element of the array `like`."""


@overload(widen, jit_options={"forceinline": True})
def _widen(value: Any) -> Any:
    def from_bits(value: Any) -> Any:
        return np.uint32(np.uint32(value) << SHIFT).view(np.float32)

    def unchanged(value: Any) -> Any:
        return value

    return from_bits if value == types.uint16 else unchanged


@overload(narrow, jit_options={"forceinline": True, "_nrt": False})
def _narrow(value: Any, like: Any) -> Any:
    def to_bits(value: Any, like: Any) -> Any:
        return np.uint16(np.uint32(np.float32(value).view(np.uint32) + HALF_ULP) >> SHIFT)

    def unchanged(value: Any, like: Any) -> Any:
        return value

    return to_bits if like.dtype == types.uint16 else unchanged


@helper
def clamp(value: Any, low: Any, high: Any) -> Any:
    """Unlike `min` and `max`, this lets NaN through."""
    value = low if value < low else value
    return high if value > high else value
