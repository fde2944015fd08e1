"""Batches of single frames. A buffer takes a quarter of an hour of freshly augmented speech, and deals it out."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from deepspeech.hybrid.hmm import SILENCE
from deepspeech.hybrid.training.alignments import UNALIGNED
from deepspeech.hybrid.training.network import Dnn
from deepspeech.training.sources import Batch, State
from deepspeech.training.sources.audio import AudioSource

BUFFER_BATCHES = 24  # of the audio source
SHARE_USED = 0.5  # of the frames in an epoch: neighbours are much alike, so new speech teaches more
FULL_STRENGTH = 1000


class FrameSource:
    """Its state is the audio source's from before the buffer, with the frames dealt and the augmentation's strength."""

    def __init__(self, audio: AudioSource, network: Dnn, labels: np.ndarray, starts: np.ndarray, seconds: float):
        self._audio, self._network, self._labels, self._starts = audio, network, labels, starts
        self._size = max(round(seconds / network.frame_seconds), 1)
        self.state, self.fingerprint = State(), audio.fingerprint
        self._features = self._targets = self._order = torch.zeros(0)
        self._epochs = (0.0, 0.0)  # before and after the buffer

    @property
    def epochs(self) -> float:
        before, after = self._epochs
        return before + (after - before) * self.state.places[0][0] / len(self._order)

    def close(self) -> None:
        pass

    def next(self, rng: np.random.Generator, strength: float) -> Batch:
        state, level = self.state, round(strength * FULL_STRENGTH)
        dealt, own_level = state.places[0] if state.places else (0, level)
        if not len(self._order):
            self._fill(state, own_level)
        while dealt >= len(self._order):
            state, dealt, own_level = self._audio.state, 0, level
            self._fill(state, level)
        # What is left joins the last batch, since a very small one would be a noisy step.
        stop = dealt + self._size if dealt + 1.5 * self._size < len(self._order) else len(self._order)
        chosen, self.state = self._order[dealt:stop], state._replace(places=[[stop, own_level]])
        windows = self._features.index_select(0, (chosen[:, None] + self._network.offsets).flatten()).view(
            len(chosen), -1
        )
        ones = torch.ones_like(chosen)
        return Batch(windows, ones, self._targets[chosen], ones, [], 1, len(chosen) * self._network.frame_seconds)

    def _fill(self, state: State, level: int) -> None:
        audio, margin, features, targets = self._audio, self._network.margin, [], []
        rng, audio.state = np.random.default_rng([audio.trainer.seed, state.epoch, state.batch, 2]), State(*state[:2])
        before = state.epoch + state.batch / len(audio.plans)
        for _ in range(min(BUFFER_BATCHES, len(audio.plans))):
            batch = audio.next(rng, level / FULL_STRENGTH)
            for row, clip in zip(batch.rows, batch.inputs, strict=True):
                own = self._labels[self._starts[row.number] : self._starts[row.number + 1]]
                stretched = own[np.linspace(0, len(own) - 1, row.frames).round().astype(int)]  # to the clip's speed
                features.append(clip[torch.arange(-margin, row.frames + margin).clamp(0, row.frames - 1)])
                labels = stretched if row.text else np.full_like(stretched, SILENCE)
                targets.append(np.pad(labels, margin, constant_values=UNALIGNED))
        joined = np.concatenate(targets).astype(np.int64)
        order = rng.permutation(np.flatnonzero(joined != UNALIGNED))
        self._features, self._epochs = torch.cat(features), (before, audio.epochs)
        self._targets = torch.from_numpy(joined).to(audio.device)
        self._order = torch.from_numpy(order[: round(SHARE_USED * len(order))]).to(audio.device)


class CrossEntropy:
    """In the place of the loop's losses: the mean over a batch's frames."""

    def of(self, batch: Batch) -> "CrossEntropy":
        return self

    def __call__(self, logits: Tensor, lengths: Tensor, targets: Tensor, target_lengths: Tensor) -> Tensor:
        return F.cross_entropy(logits, targets)[None]
