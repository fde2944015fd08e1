"""Dense layers as products of two thin matrices (Xue, Li and Gong, 2013)."""

import torch
from torch import Tensor, nn


class LowRank(nn.Module):
    def __init__(self, whole: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(whole.in_features, rank, bias=False), nn.Linear(rank, whole.out_features)
        nn.init.orthogonal_(self.down.weight)
        with torch.no_grad():  # outputs start as large as the whole layer's would
            self.up.weight.normal_().mul_(whole.weight.std() * (whole.in_features / rank) ** 0.5)
            self.up.bias.copy_(whole.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.up(self.down(x))


def factorize(network: nn.Module, rank: int) -> None:
    """Replace each hidden dense layer that this makes smaller. A pretrained encoder has none of that class."""
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if (
                isinstance(layer, nn.Linear)
                and name != "head"
                and rank * sum(layer.weight.shape) < layer.weight.numel()
            ):
                setattr(parent, name, LowRank(layer, rank))
    if not any(isinstance(layer, LowRank) for layer in network.modules()):
        raise ValueError(f"a rank of {rank} makes no layer of this network smaller; set model.rank near width / 4")


def factored(weights: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """`weights`, with each matrix that `network` holds at low rank cut to its largest singular values."""
    weights = dict(weights)
    for name, layer in network.named_modules():
        if isinstance(layer, LowRank) and f"{name}.weight" in weights:
            u, s, vh = torch.linalg.svd(weights.pop(f"{name}.weight"), full_matrices=False)
            rank = layer.down.out_features
            root = s[:rank].sqrt()
            weights[f"{name}.down.weight"], weights[f"{name}.up.weight"] = root[:, None] * vh[:rank], u[:, :rank] * root
            weights[f"{name}.up.bias"] = weights.pop(f"{name}.bias")
    return weights
