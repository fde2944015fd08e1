"""What every network has in common."""

from typing import Any

from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.model.features import HOP, Features
from deepspeech.model.layers import Recurrence, both_ways


class Network(nn.Module):
    """Features, a `front` that sees a few frames at a time, and a `body` that sees time only by recurrence.

    A clip's output never depends on its batch or its padding.
    """

    features: Features
    head: nn.Linear  # [outputs * labels, width]
    stride: int  # feature frames in a step
    outputs: int  # output frames in a step
    margin: int  # steps that the front sees on each side
    input_transform: Tensor | None  # [bins, bins], less the identity

    def __init__(self) -> None:
        super().__init__()
        self.register_parameter("input_transform", None)

    def adapted(self, features: Tensor) -> Tensor:
        """The features through the linear transform that adapts to a speaker or a channel, if there is one."""
        return features if self.input_transform is None else features + features @ self.input_transform

    def front(self, features: Tensor, frames: Tensor) -> Tensor:
        """[batch, frames, bins], zero past each clip's `frames` -> [batch, steps, width]."""
        raise NotImplementedError

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        """[batch, steps, width] -> [batch, steps * outputs, labels] logits."""
        raise NotImplementedError

    def forward(self, features: Tensor, frames: Tensor) -> Tensor:
        return self.body(self.front(features, frames), both_ways(self.steps(frames)))

    def steps(self, frames: Any) -> Any:
        return (frames + self.stride - 1) // self.stride

    def output_frames(self, frames: Any) -> Any:
        return self.steps(frames) * self.outputs

    @property
    def frame_seconds(self) -> float:
        return HOP * self.stride / self.outputs / SAMPLE_RATE

    def log_probs(self, samples: Tensor, lengths: Tensor, centre: Tensor | None = None) -> Tensor:
        """[batch, samples], padded with zeros -> [batch, output frames, labels]."""
        frames = lengths // HOP
        features, _ = self.features.normalize(self.features.power(samples), frames, centre)
        return self(features, frames).float().log_softmax(-1)
