"""The terms that a run adds to CTC, batch by batch."""

from functools import partial
from typing import Any

import torch

from deepspeech.model.network import Network
from deepspeech.train.batches import Batch
from deepspeech.train.config import Config
from deepspeech.train.corpus import Corpora
from deepspeech.train.objective import Extras
from deepspeech.train.sequence import ExpectedErrors
from deepspeech.train.teacher import SoftTargets, divergence


class Terms:
    def __init__(self, config: Config, corpora: Corpora, network: Network, device: torch.device) -> None:
        self._config, self._texts, self._network = config, corpora.train.texts, network
        teacher, sequence, labels = config.teacher, config.sequence, corpora.labels
        self._errors = ExpectedErrors(labels, sequence.lm, sequence.nbest) if sequence.weight else None
        self._targets = SoftTargets(teacher.model, corpora.train, labels, device) if teacher.model else None

    def of(self, batch: Batch) -> Extras:
        """Call after augmentation, which can take a clip's speech away."""
        plan, speaks = batch.plan, batch.clips.letters > 0
        terms: list[Any] = []
        if self._targets:
            frames, size = self._network.output_frames(batch.frames * speaks), self._network.output_frames(plan.size)
            targets = self._targets.batch(plan.indices, frames, size)
            terms.append((self._config.teacher.weight, lambda log_probs, n: divergence(log_probs, targets, n)))
        if self._errors:
            texts = [self._texts[plan.indices[row]] if spoken else "" for row, spoken in enumerate(speaks)]
            terms.append((self._config.sequence.weight, partial(self._errors, texts=texts)))
        return Extras(batch.columns, terms)
