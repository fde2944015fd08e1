"""The BiRNN split across two devices, as Deep Speech does it.

Each device holds half of the frames through every layer. The first starts the forward recurrence
while the second starts the backward one; at the midpoint they exchange states and swap roles.
Autograd runs the same exchange in reverse.
"""

from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor

from deepspeech.kernels.recurrence import recur
from deepspeech.model.network import Network


def split_logits(network: Network, states: Tensor, lengths: Tensor, pair: Any) -> Tensor:
    """`network(states, lengths)`, on both devices of `pair`. Each gets the gradients of its own half, to be summed."""
    second, stride = dist.get_rank(pair), network.stride
    steps = network.steps(states.shape[1])
    half = (steps + 1) // 2
    start = second * half
    margin = min(network.margin, start)  # the first half starts at the clip's true edge
    states = F.pad(states, (0, 0, 0, 2 * half * stride - states.shape[1]))
    window = states[:, (start - margin) * stride : (start + half + network.margin) * stride]
    x = network.front(window, lengths - (start - margin) * stride)[:, margin : margin + half]
    own_steps = network.steps(lengths) - start

    def recurrence(inputs: Tensor, weights: Tensor) -> Tensor:
        parts, matrices, blocks = inputs.chunk(2, 2), weights.chunk(2), len(weights) // 2
        ahead = (blocks, 0)  # for the forward blocks and for the backward ones
        opening = recur(parts[second], matrices[second], own_steps, ahead[second])
        state = _Swap.apply(opening[:, 0 if second else -1], pair)
        closing = recur(parts[1 - second], matrices[1 - second], own_steps, ahead[1 - second], state)
        return torch.cat([closing, opening] if second else [opening, closing], 2)

    own = network.body(x, recurrence)
    other = _exchange(own.detach(), pair)
    return torch.cat([other, own] if second else [own, other], 1)[:, : steps * network.outputs]


def _exchange(tensor: Tensor, pair: Any) -> Tensor:
    tensor = tensor.contiguous()
    both = [torch.empty_like(tensor), torch.empty_like(tensor)]
    dist.all_gather(both, tensor, pair)
    return both[1 - dist.get_rank(pair)]


class _Swap(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, state: Tensor, pair: Any) -> Tensor:
        ctx.pair = pair
        return _exchange(state, pair)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        return _exchange(grads[0], ctx.pair), None
