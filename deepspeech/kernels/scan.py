"""The scan that is both passes of the recurrence, and its path in batched products, which runs anywhere.

Forward, out[t] = clip(x[t] + out[t-1] W). Backward, it runs the other way with W transposed, and a
gate takes the place of the clip: out[t] passes where the forward state was strictly inside its range.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from deepspeech.kernels.devices import has_fast_bfloat16

CLIP = 20.0


class Scan(NamedTuple):
    x: Tensor  # [batch, steps, blocks, units], with any strides
    weights: Tensor  # [blocks, units, units]
    initial: Tensor  # [batch, blocks, units]
    lengths: Tensor  # [batch]; the output is zero from there on
    ahead: int  # in the forward pass, this many blocks run forward in time, and the rest backward
    gate: Tensor | None = None  # the forward pass's states; makes this the backward pass


def scan_products(scan: Scan) -> Tensor:
    x, weights, initial, lengths, ahead, gate = scan
    steps, blocks = x.shape[1:3]
    ceilings = (CLIP * (torch.arange(steps, device=x.device)[:, None] < lengths))[..., None].to(x.dtype).unbind()
    out = x.new_empty(x.shape)
    for block in range(blocks):
        times_weights = _product_by(weights[block].to(x.dtype), len(x))
        inputs, outputs = x[:, :, block].unbind(1), out[:, :, block].unbind(1)
        gates = () if gate is None else gate[:, :, block].unbind(1)
        state = initial[:, block].to(x.dtype).contiguous()
        for t in range(steps) if (block < ahead) == (gate is None) else reversed(range(steps)):
            state = times_weights(state).add_(inputs[t])
            if gate is None:
                state = state.relu_().clamp_(max=ceilings[t])
            else:
                state = torch.ops.aten.hardtanh_backward(state, gates[t], 0.0, CLIP)
            outputs[t].copy_(state)
    return out


def _product_by(weights: Tensor, rows: int) -> Callable[[Tensor], Tensor]:
    if weights.is_cpu and weights.dtype == torch.bfloat16 and has_fast_bfloat16(weights.device):
        # A plain product would rearrange the weights at every step, which for a few rows costs more than the sums.
        packed = torch.ops.mkldnn._reorder_linear_weight(weights.T.contiguous(), rows)
        return lambda state: torch.ops.mkldnn._linear_pointwise(state, packed, None, "none", [], "")
    return lambda state: state @ weights
