"""The clipped ReLU with masking and dropout. On the CPU the three are one pass over memory, in place."""

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from torch import Tensor

from deepspeech.jit import helper, i64, kernel
from deepspeech.kernels.cpu import DTYPES, clamp, launch, narrow, widen
from deepspeech.kernels.scan import CLIP

u32 = np.uint32
ZERO = np.float32(0)


def clip_reference(x: Tensor, dropout: float = 0.0, lengths: Tensor | None = None) -> Tensor:
    """g(x) for [batch, steps, ...], zero past each clip's length, with dropout at that rate."""
    x = F.hardtanh(x, 0.0, CLIP)
    if lengths is not None:
        inside = torch.arange(x.shape[1], device=x.device) < lengths[:, None]
        x = x * inside.view(*inside.shape, *[1] * (x.dim() - 2))
    return F.dropout(x, dropout) if dropout else x


def clip_(x: Tensor, dropout: float = 0.0, lengths: Tensor | None = None) -> Tensor:
    """`clip_reference`, but free to overwrite `x`."""
    if not x.is_cpu or x.dtype not in DTYPES or torch.onnx.is_in_onnx_export():
        return clip_reference(x, dropout, lengths)
    return _Clip.apply(x.contiguous(), dropout, torch.full((len(x),), x.shape[1]) if lengths is None else lengths)


class _Clip(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, dropout: float, lengths: Tensor) -> Tensor:
        ctx.scale = np.float32(1 / (1 - dropout))
        seed = int(torch.randint(1 << 31, ())) if dropout else 0
        # A new tensor on the same memory: autograd would copy a whole base to record a change to its view.
        out = x.new_empty(0).set_(x.untyped_storage(), x.storage_offset(), x.shape, x.stride())
        launch(_forward, out.flatten(2), lengths, u32(dropout * 2**32), ctx.scale, seed)
        ctx.save_for_backward(out)
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (out,) = ctx.saved_tensors
        grad, top = torch.empty_like(out), torch.tensor(CLIP * ctx.scale).to(out.dtype).item()
        launch(
            _backward,
            *(tensor.flatten(0, 1).flatten(1) for tensor in (grads[0], out, grad)),
            ctx.scale,
            np.float32(top),
        )
        return grad, None, None


@helper
def _random(counter: int) -> np.uint32:
    """MurmurHash3's finalizer: random bits that need no state, so the loop vectorizes."""
    bits = u32(u32(counter) * u32(0x9E3779B1))
    bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x85EBCA6B))
    return u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))


@helper
def _clip_row(row: np.ndarray, top: np.float32, threshold: np.uint32, scale: np.float32, counter: int) -> None:
    for j in range(len(row)):
        kept = threshold == 0 or _random(counter + j) >= threshold
        row[j] = narrow(clamp(widen(row[j]), ZERO, top) * (scale if kept else ZERO), row)


@partial(kernel, parallel=True)
def _forward(x: np.ndarray, lengths: np.ndarray, threshold: np.uint32, scale: np.float32, seed: int) -> None:
    batch, steps, width = x.shape
    for row in prange(batch * steps):
        clip, t = divmod(i64(row), steps)
        top = np.float32(CLIP) if t < lengths[clip] else ZERO
        _clip_row(x[clip, t], top, threshold, scale, seed + i64(row) * width)


@partial(kernel, parallel=True)
def _backward(upstream: np.ndarray, out: np.ndarray, grad: np.ndarray, scale: np.float32, top: np.float32) -> None:
    for row in prange(len(out)):
        for j in range(out.shape[1]):
            value, passed = widen(out[row, j]), widen(upstream[row, j]) * scale
            grad[row, j] = narrow(passed if (value > ZERO) & (value < top) else ZERO, grad)
