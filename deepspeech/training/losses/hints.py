"""Hints (Romero et al., 2015): a hidden layer of the network learns to predict one of the teacher's.

Unlike a CTC network's outputs, its hidden states change smoothly with the sound, whatever frame it puts a letter at.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.acoustic.opening import Model
from deepspeech.errors import InputError
from deepspeech.folder import HUB
from deepspeech.kernels.devices import has_fast_bfloat16
from deepspeech.model.compact import Stacked
from deepspeech.model.export import load_network
from deepspeech.model.front_end import NO_HOOKS, within
from deepspeech.model.layers import both_ways
from deepspeech.model.network import Network
from deepspeech.training.losses.teacher import Lesson
from deepspeech.training.sources.states import Int8Encoder

TEACHER_DEPTH, STUDENT_DEPTH = 0.5, 0.75  # the share of each one's blocks that lie under the layer
INT8_STEPS = 24  # in one standard deviation of a stored state
RIDGE = 1e-3  # of the states' variance
LETTERS_A_STEP = 0.5  # about; it puts this loss on the scale of CTC's, which is summed over letters


def hint_lesson(teacher: Model, device: torch.device) -> Lesson:
    states = cache(lambda: _teacher_states(teacher, device))  # unless all are stored already

    @torch.no_grad()
    def compute(clips: list[np.ndarray]) -> list[np.ndarray]:
        scaled = (F.layer_norm(x.float(), x.shape[1:]) * INT8_STEPS for x in states()(clips))
        return [x.round().clamp(-127, 127).to(torch.int8).cpu().numpy() for x in scaled]

    return Lesson(f"hints {TEACHER_DEPTH}", torch.int8, compute)


def _teacher_states(teacher: Model, device: torch.device) -> Callable[[list[np.ndarray]], list[Tensor]]:
    if teacher.acoustic.settings.network["kind"] == HUB:
        return lambda clips: [teacher.acoustic.hidden(x, TEACHER_DEPTH) for x in clips]  # type: ignore[attr-defined]
    assert teacher.folder
    network = _stacked(load_network(teacher.folder), f"teacher.model={teacher.name}").to(device)
    front_end, int8 = network.front_end, Int8Encoder(network)
    if uses_int8 := bool(front_end.pretrained) and device.type == "cpu":
        int8.open()

    def batch(clips: list[np.ndarray]) -> list[Tensor]:
        samples = nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, clips)), batch_first=True).to(device)
        features, frames = front_end.extract(samples, torch.tensor(list(map(len, clips)), device=device), NO_HOOKS)
        with torch.autocast(device.type, torch.bfloat16, device.type == "cuda" and has_fast_bfloat16(device)):
            if uses_int8:
                x, lengths = torch.from_numpy(int8(features[0].numpy()))[None], front_end.states(frames)
            else:
                x, lengths = front_end.encode(features, frames)
            x, steps = network.front(x, lengths), network.steps(lengths)
            for block in network.blocks[: round(TEACHER_DEPTH * len(network.blocks))]:
                x = block(x, both_ways(steps))
        return [row[:length] for row, length in zip(x, steps.tolist(), strict=True)]

    return batch if device.type == "cuda" else lambda clips: [batch([clip])[0] for clip in clips]


def _stacked(network: Network, whose: str) -> Stacked:
    if not isinstance(network, Stacked):
        raise InputError(f"teacher.hints needs a network of residual blocks, and {whose} has none")
    return network


class Tap:
    """Holds the network's hidden states from its last forward pass."""

    states: Tensor  # [batch, steps, width]

    def __init__(self, network: Network) -> None:
        blocks = _stacked(network, "this model").blocks
        blocks[max(round(STUDENT_DEPTH * len(blocks)) - 1, 0)].register_forward_hook(self._keep)

    def _keep(self, block: nn.Module, inputs: object, output: Tensor) -> None:
        self.states = output


def unexplained(states: Tensor, targets: Tensor, steps: Tensor) -> Tensor:
    """For each clip, summed over its steps, the share of the targets' variance that the states cannot predict.

    The linear map between them is the batch's least-squares one, so there are no further weights to learn or store.
    The loss is flat in that map, which therefore needs no gradient.
    """
    inside = within(steps, states.shape[1])[..., None]
    count = inside.sum().clamp_min(1)

    def centred(x: Tensor) -> Tensor:
        return ((x - (x * inside).sum((0, 1)) / count) * inside).flatten(0, 1)

    x, y = centred(F.layer_norm(states.float(), states.shape[2:])), centred(targets)
    with torch.no_grad():
        gram = x.T @ x + RIDGE * count * torch.eye(x.shape[1], device=x.device)
        weights = torch.linalg.solve_ex(gram, x.T @ y).result
    errors = (x @ weights - y).square().view(len(states), -1).sum(1)
    return errors * (LETTERS_A_STEP * count / y.square().sum().clamp_min(1e-6))
