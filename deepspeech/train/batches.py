"""Batches of clips of about one length. An epoch's plan depends on the seed alone, so a run can resume within it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment import Clips, Speed
from deepspeech.data.sounds import FULL_SCALE
from deepspeech.model.features import HOP
from deepspeech.text import frames_needed
from deepspeech.train.corpus import Corpus

# Padded lengths come from a short list, so that compiled kernels and CUDA graphs meet each shape again and again.
SIZES = np.unique(8 * np.ceil(1.05 ** np.arange(250)).astype(np.int64))  # frames


class Plan(NamedTuple):
    indices: np.ndarray  # into the corpus
    frames: np.ndarray  # after any change of speed
    size: int  # frames, padded

    def shard(self, rank: int, ranks: int) -> "Plan":
        return Plan(self.indices[rank::ranks], self.frames[rank::ranks], self.size)


class Batch(NamedTuple):
    plan: Plan
    clips: Clips
    frames: np.ndarray  # [batch]
    targets: Tensor  # [batch, letters]
    columns: Tensor | None  # [batch, labels], where there are several languages: see `Extras`


def plan_batches(indices: np.ndarray, frames: np.ndarray, seconds: float, shards: int = 1) -> list[Plan]:
    """Longest first, each with as many clips as fit in `seconds` on each shard. Ties keep their order."""
    sizes = SIZES[np.searchsorted(SIZES, frames)]
    order, plans, start = np.argsort(-sizes, kind="stable"), [], 0
    while start < len(order):
        size = int(sizes[order[start]])
        rows = order[start : start + shards * max(int(seconds * SAMPLE_RATE / HOP) // size, 1)]
        plans.append(Plan(indices[rows], frames[rows], size))
        start += len(rows)
    return plans


class Batches:
    def __init__(
        self, corpus: Corpus, alphabets: Sequence[Sequence[str]], device: torch.device, frame_seconds: float
    ) -> None:
        self.corpus, self.alphabets, self._device = corpus, alphabets, device
        self._numbers = [{label: i for i, label in enumerate(labels)} for labels in alphabets]
        sizes = np.array([[len(labels)] for labels in alphabets])
        places = np.arange(sizes.max())
        self._columns = np.where(places < sizes, sizes.cumsum(0) - sizes + places, -1)
        frames_per_output = round(frame_seconds * SAMPLE_RATE / HOP)
        self._fewest = frames_per_output * np.array([frames_needed(text) for text in corpus.texts])
        self.centres: Tensor | None = None  # [speakers + 1, bins]; the last is NaN, for clips with no speaker

    def epoch(self, seed: int, epoch: int, speed: Speed, seconds: float, shards: int) -> list[Plan]:
        rng, corpus = np.random.default_rng([seed, epoch]), self.corpus
        repeats = (corpus.weights + rng.random(len(corpus.weights))).astype(np.int64)
        indices = rng.permutation(np.repeat(np.arange(len(repeats)), repeats if repeats.any() else 1))
        plans = plan_batches(indices, speed.draw(corpus.frames[indices], self._fewest[indices], rng), seconds, shards)
        return [plans[i] for i in rng.permutation(len(plans))]

    def in_order(self, seconds: float, rank: int = 0, ranks: int = 1) -> Iterator[Batch]:
        """This rank's share of the corpus, with each utterance in exactly one rank's."""
        plans = plan_batches(np.arange(len(self.corpus.texts)), self.corpus.frames, seconds)
        return map(self.load, plans[rank::ranks])

    def load(self, plan: Plan) -> Batch:
        """An empty plan gives one clip of no length, so that its rank still takes part in the step."""
        spans, frames = self.corpus.spans[plan.indices], plan.frames
        texts, speakers = [self.corpus.texts[i] for i in plan.indices], self.corpus.speakers[plan.indices]
        if not texts:
            spans, frames, texts, speakers = np.zeros((1, 2), np.int64), np.zeros(1, np.int64), [""], np.array([-1])
        lengths, letters = (spans[:, 1] - spans[:, 0]) // 2, np.array([len(text) for text in texts])
        samples = torch.from_numpy(self.corpus.cache.read(spans, max(int(lengths.max()), HOP)))
        longest = int(letters.max())
        targets = np.zeros(
            (len(texts), longest if self._device.type == "cpu" else (1 << longest.bit_length()) - 1), np.int64
        )
        languages = list(map(self.corpus.language_of, plan.indices)) or [0]
        for row, text, language in zip(targets, texts, languages, strict=True):
            row[: len(text)] = [self._numbers[language].get(letter, 0) for letter in text]
        clips = Clips(samples.to(self._device, non_blocking=True).float().div_(FULL_SCALE), lengths, letters)
        if self.centres is not None:
            clips.centre = self.centres[clips.tensor(speakers)]
        columns = clips.tensor(self._columns[languages]) if len(self.alphabets) > 1 else None
        return Batch(plan, clips, frames, clips.tensor(targets), columns)
