"""What a transform is, and what it works on."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from deepspeech.model.front_end import within


class Stage(Enum):
    SAMPLES = auto()  # [batch, samples], zero past each length
    POWER = auto()  # [batch, frames, bins]
    FEATURES = auto()  # the same, as normalized logarithms


@dataclass
class Clips:
    """A batch on its way to the network. Lengths and random draws stay on the host, so nothing waits for a GPU."""

    x: Tensor
    lengths: np.ndarray
    has_speech: np.ndarray
    hertz: Tensor = torch.zeros(0)  # [bins]  # noqa: RUF009

    def tensor(self, values: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(values.astype(np.float32) if values.dtype.kind == "f" else values)
        return tensor.to(self.x.device, non_blocking=True)

    def take(self, rows: np.ndarray) -> Tensor:
        return self.x.index_select(0, self.tensor(rows))

    def put(self, rows: np.ndarray, x: Tensor) -> None:
        self.x.index_copy_(0, self.tensor(rows), x)

    def unpadded(self, rows: np.ndarray, samples: Tensor) -> Tensor:
        """Zero the samples past each row's length, in place."""
        if samples.is_cpu:
            for row, length in zip(samples, self.lengths[rows].tolist(), strict=True):
                row[length:] = 0
            return samples
        return samples.mul_(within(self.tensor(self.lengths[rows]), samples.shape[1]))

    def mean_power(self, rows: np.ndarray, samples: Tensor) -> Tensor:
        return torch.linalg.vector_norm(samples, dim=1, keepdim=True) ** 2 / self.tensor(self.lengths[rows, None])


@dataclass
class Transform:
    """Its fields are its settings in conf/augment."""

    stage: ClassVar[Stage]
    probability: float = 0.0  # for each clip, at each pass

    def __post_init__(self) -> None:
        if not 0 <= self.probability <= 1:
            raise ValueError(f"augment.{type(self).__name__.lower()}.probability must be from 0 to 1")

    def prepare(self, device: torch.device) -> None:
        """Load what `apply` needs."""

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        raise NotImplementedError


def between(bounds: tuple[float, float], rng: np.random.Generator, count: int) -> np.ndarray:
    """[count, 1] uniform draws."""
    return rng.uniform(min(bounds), max(bounds), (count, 1))
