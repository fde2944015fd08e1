"""What every network has in common."""

from typing import Any

from torch import Tensor, nn

from deepspeech.audio import SAMPLE_RATE
from deepspeech.model.front_end import HOP, FrontEnd
from deepspeech.model.layers import Recurrence, both_ways


class Network(nn.Module):
    """A front end, then a head: a `front` that sees a few states at a time, and a `body` that sees time by recurrence.

    A clip's output never depends on its batch or its padding.
    """

    front_end: FrontEnd
    head: nn.Linear  # [outputs * labels, width]
    stride: int  # the front end's states in a step
    outputs: int  # output frames in a step
    margin: int  # steps that the front sees on each side
    input_transform: Tensor | None  # [width, width] of the front end, less the identity

    def __init__(self) -> None:
        super().__init__()
        self.register_parameter("input_transform", None)

    def adapted(self, states: Tensor) -> Tensor:
        """The states through the linear transform that adapts to a speaker or a channel, if there is one."""
        return states if self.input_transform is None else states + states @ self.input_transform

    def front(self, states: Tensor, lengths: Tensor) -> Tensor:
        """[batch, states, width], zero past each clip's length -> [batch, steps, width]."""
        raise NotImplementedError

    def body(self, x: Tensor, recurrence: Recurrence) -> Tensor:
        """[batch, steps, width] -> [batch, steps * outputs, labels] logits."""
        raise NotImplementedError

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        return self.body(self.front(states, lengths), both_ways(self.steps(lengths)))

    def steps(self, lengths: Any) -> Any:
        return (lengths + self.stride - 1) // self.stride

    def output_frames(self, lengths: Any) -> Any:
        return self.steps(lengths) * self.outputs

    @property
    def frame_seconds(self) -> float:
        return HOP * self.front_end.stride * self.stride / self.outputs / SAMPLE_RATE

    def log_probs(self, samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, samples], padded with zeros -> [batch, output frames, labels], and each clip's output frames."""
        states, lengths = self.front_end(samples, lengths)
        return self(states, lengths).float().log_softmax(-1), self.output_frames(lengths)
