"""The joint between audio and a network's head: from samples and lengths to states and lengths."""

from typing import Any

import torch
from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.folder.encoders import Encoder

HOP = SAMPLE_RATE // 100  # samples in a frame: 10 ms


def within(lengths: Tensor, size: int) -> Tensor:
    """[batch, size]: whether each position is inside its clip."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


class Hooks:
    """Where training can act inside a front end. These change nothing."""

    def power(self, power: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:  # [batch, frames, bins], [batch]
        return power, frames

    def cmvn(self, mean: Tensor) -> Tensor:
        """The log spectrum to subtract, given each clip's own mean. Both are [batch, bins]."""
        return mean

    def features(self, features: Tensor) -> Tensor:  # [batch, frames, bins]
        return features


NO_HOOKS = Hooks()


class FrontEnd(nn.Module):
    """Features, and perhaps a pretrained encoder over them. A clip's states never depend on its batch.

    Training calls the two halves apart: `fixed` needs no gradient and can be cached, and `trained` is the rest.
    """

    width: int  # of a state
    stride = 1  # frames in a state
    hertz: Tensor  # [bins], the centres of the bands that hooks see
    pretrained: Encoder | None = None  # where the weights that are not the network's own come from
    int8: tuple[str, ...] = ()  # how the names of its pretrained matrices end, for those that run in int8

    def extract(self, samples: Tensor, lengths: Tensor, hooks: Hooks) -> tuple[Tensor, Tensor]:
        """[batch, samples], padded with zeros -> [batch, frames, bins] features, and each clip's frames."""
        raise NotImplementedError

    def encode(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, states, width], zero past each clip's length, and those lengths."""
        return features, frames

    def forward(self, samples: Tensor, lengths: Tensor, hooks: Hooks = NO_HOOKS) -> tuple[Tensor, Tensor]:
        return self.encode(*self.extract(samples, lengths, hooks))

    @property
    def learns(self) -> bool:
        return any(parameter.requires_grad for parameter in self.parameters())

    @torch.no_grad()
    def fixed(self, samples: Tensor, lengths: Tensor, hooks: Hooks = NO_HOOKS) -> tuple[Tensor, Tensor]:
        return self.extract(samples, lengths, hooks) if self.learns else self(samples, lengths, hooks)

    def trained(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self.encode(x, lengths) if self.learns else (x, lengths)

    def states(self, frames: Any) -> Any:
        return (frames + self.stride - 1) // self.stride
