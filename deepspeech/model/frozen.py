"""Layers whose weights belong to a pretrained encoder. They are buffers that no checkpoint or model folder stores."""

from collections.abc import Mapping

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Frozen(nn.Module):
    weight: Tensor
    bias: Tensor | None

    def __init__(self, tensors: Mapping[str, np.ndarray], name: str) -> None:
        super().__init__()
        weight, bias = torch.from_numpy(tensors[f"{name}.weight"].astype(np.float32)), tensors.get(f"{name}.bias")
        self.register_buffer("weight", weight.flatten(1) if weight.dim() > 2 else weight, persistent=False)
        self.register_buffer("bias", bias if bias is None else torch.from_numpy(bias.astype(np.float32)), False)


class FrozenNorm(Frozen):
    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias)


class FrozenLinear(Frozen):
    """With a `rank`, the product of two thin matrices that learn is added to the weights (LoRA; Hu et al., 2021)."""

    def __init__(self, tensors: Mapping[str, np.ndarray], name: str, rank: int | None = None) -> None:
        super().__init__(tensors, name)
        (outputs, inputs), self.adapted = self.weight.shape, bool(rank)
        if rank:
            self.adapter_down = nn.Parameter(torch.randn(rank, inputs) * (3 * inputs) ** -0.5)
            self.adapter_up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, x: Tensor) -> Tensor:
        if self.adapted and not torch.onnx.is_in_onnx_export():  # a graph is given weights with the adapters merged
            return F.linear(x, self.weight + self.adapter_up @ self.adapter_down, self.bias)
        return F.linear(x, self.weight, self.bias)
