"""A teacher's output probabilities as targets, frame by frame.

They suit a network that starts as the teacher. Any other puts its letters at other frames, and then they fight CTC.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from deepspeech.acoustic import emissions_of
from deepspeech.acoustic.opening import Model
from deepspeech.errors import InputError
from deepspeech.model.front_end import within
from deepspeech.text import BLANK
from deepspeech.training.losses.teacher import Lesson

SAMPLE = 10_000  # transcripts
LEAST_SHARED = 0.95  # of the transcripts' characters, which the teacher must be able to write


def output_lesson(teacher: Model, labels: Sequence[str], texts: Sequence[str]) -> Lesson:
    known = [label.lower() for label in teacher.acoustic.settings.labels]
    text = "".join(texts[:: 1 + len(texts) // SAMPLE])
    if sum(map(set(known).__contains__, text)) < LEAST_SHARED * len(text):
        raise InputError(f"teacher.model: {teacher.name} lacks too many of the transcripts' letters")
    # What the student cannot write, it should leave blank.
    merging = np.eye(len(labels), dtype=np.float32)[[labels.index(x if x in labels else BLANK) for x in known]]

    def compute(clips: list[np.ndarray]) -> list[np.ndarray]:
        return [(np.exp(x) @ merging).astype(np.float16) for x in emissions_of(teacher.acoustic, clips)]

    return Lesson(ascii(labels), torch.float16, compute)


def divergence(log_probs: Tensor, targets: Tensor, frames: Tensor) -> Tensor:
    """Each clip's Kullback-Leibler divergence from the targets, summed over its frames."""
    per_frame = (torch.xlogy(targets, targets) - targets * log_probs).sum(2)
    return (per_frame * within(frames, log_probs.shape[1])).sum(1)
