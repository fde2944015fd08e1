"""Batches from decoded audio, augmented afresh. An epoch's plan depends only on the seed, so a run can resume."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment import Augment, Clips
from deepspeech.data.sounds import FULL_SCALE
from deepspeech.model.front_end import HOP, Hooks
from deepspeech.model.network import Network
from deepspeech.text import frames_needed
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.config import Trainer
from deepspeech.training.corpus import Corpus
from deepspeech.training.parallel.world import World
from deepspeech.training.sources import Batch, Row, State
from deepspeech.training.sources.plans import Plan, plan_batches


class Inputs(NamedTuple):
    x: Tensor
    lengths: Tensor
    has_speech: np.ndarray


class AudioSource:
    def __init__(
        self,
        corpus: Corpus,
        alphabets: Sequence[Alphabet],
        network: Network,
        augment: Augment,
        trainer: Trainer,
        world: World,
    ) -> None:
        self.corpus, self.front_end, self.augment = corpus, network.front_end, augment
        self.trainer, self.world, self.device = trainer, world, world.device
        self.state, self.fingerprint = State(), corpus.fingerprint
        self.means: Tensor | None = None  # [speakers + 1, bins], for CMVN; the last is NaN, for clips with no speaker
        self._alphabets = alphabets
        frames_per_output = round(network.frame_seconds * SAMPLE_RATE / HOP)
        self._fewest = frames_per_output * np.array([frames_needed(text) for text in corpus.texts])
        self._plans: list[Plan] = []

    @property
    def epochs(self) -> float:
        return self.state.epoch + self.state.batch / len(self._plans)

    @property
    def plans(self) -> list[Plan]:
        """Of this epoch."""
        self._plans = self._plans or self.plan_epoch(self.state.epoch)
        return self._plans

    def close(self) -> None:
        pass

    def next(self, rng: np.random.Generator, strength: float) -> Batch:
        if self.state.batch >= len(self.plans):
            self.state, self._plans = State(self.state.epoch + 1), self.plan_epoch(self.state.epoch + 1)
        whole, *later = self._plans[self.state.batch : self.state.batch + 2]
        self.state = self.state._replace(batch=self.state.batch + 1)
        for plan in later:
            self._expect(plan.shard(*self.world.shard))
        plan = whole.shard(*self.world.shard)
        return self._batch(plan, whole, self._inputs(plan, rng, strength))

    def in_order(self) -> Iterator[Batch]:
        for plan in self.plain_plans()[self.world.rank :: self.world.size]:
            yield self._batch(plan, plan, self._inputs(plan))

    def plain_plans(self) -> list[Plan]:
        return plan_batches(np.arange(len(self.corpus.texts)), self.corpus.frames, self.trainer.seconds_a_batch)

    def plan_epoch(self, epoch: int) -> list[Plan]:
        rng, weights = np.random.default_rng([self.trainer.seed, epoch]), self.corpus.weights
        repeats = (weights + rng.random(len(weights))).astype(np.int64)
        indices = rng.permutation(np.repeat(np.arange(len(repeats)), repeats if repeats.any() else 1))
        frames = self._frames(indices, epoch, rng)
        plans = plan_batches(indices, frames, self.trainer.seconds_a_batch, self.world.shard[1])
        return [plans[i] for i in rng.permutation(len(plans))]

    def clips(self, plan: Plan) -> Clips:
        spans = self.corpus.spans[plan.indices] if len(plan.indices) else np.zeros((1, 2), np.int64)
        lengths = (spans[:, 1] - spans[:, 0]) // 2
        samples = torch.from_numpy(self.corpus.cache.read(spans, max(int(lengths.max()), HOP)))
        return Clips(samples.to(self.device, non_blocking=True).float().div_(FULL_SCALE), lengths, lengths > 0)

    def _frames(self, indices: np.ndarray, epoch: int, rng: np.random.Generator) -> np.ndarray:
        return self.augment.speed.draw(self.corpus.frames[indices], self._fewest[indices], rng)

    def _expect(self, plan: Plan) -> None:
        self.corpus.cache.expect(self.corpus.spans[plan.indices])

    def _inputs(self, plan: Plan, rng: np.random.Generator | None = None, strength: float = 1.0) -> Inputs:
        clips, hooks = self._drawn(plan, rng, strength)
        with self.trainer.autocast(self.device):
            return Inputs(*self.front_end.fixed(clips.x, clips.tensor(clips.lengths), hooks), clips.has_speech)

    def _drawn(self, plan: Plan, rng: np.random.Generator | None, strength: float = 1.0) -> tuple[Clips, Hooks]:
        """Augmented, if there is an `rng`."""
        clips = self.clips(plan)
        if rng is None:
            return clips, Hooks()
        frames = plan.frames if len(plan.frames) else np.zeros(1, np.int64)
        hooks = self.augment.draw(clips, frames, plan.size, self.front_end.hertz, rng, strength)
        if self.means is not None and len(plan.indices):
            hooks.speaker_mean = self.means[clips.tensor(self.corpus.speakers[plan.indices])]
        return clips, hooks

    def _batch(self, plan: Plan, whole: Plan, inputs: Inputs) -> Batch:
        corpus = self.corpus
        rows = [
            Row(i, corpus.places[i], corpus.texts[i] if speaks else "", corpus.language_of(i), frames)
            for i, frames, speaks in zip(plan.indices.tolist(), plan.frames.tolist(), inputs.has_speech, strict=False)
        ]
        spellings = [self._alphabets[row.language].encode_roughly(row.text) for row in rows]
        lengths = np.array(list(map(len, spellings)) or [0])
        longest = int(lengths.max())  # on a GPU, widths come from a short list, as the plans' sizes do
        targets = np.zeros(
            (len(lengths), longest if self.device.type == "cpu" else (1 << longest.bit_length()) - 1), int
        )
        for target, spelling in zip(targets, spellings, strict=False):
            target[: len(spelling)] = spelling
        on_device = (torch.from_numpy(array).to(self.device, non_blocking=True) for array in (targets, lengths))
        seconds = float(np.diff(corpus.spans[whole.indices]).sum()) / 2 / SAMPLE_RATE
        total = sum(len(corpus.texts[i]) for i in whole.indices)
        return Batch(inputs.x, inputs.lengths, next(on_device), next(on_device), rows, total, seconds)
