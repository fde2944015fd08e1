"""What training minimizes: CTC, and the terms that a run adds to it, batch by batch."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from deepspeech.folder import ModelFolder
from deepspeech.kernels.ctc import ctc_loss
from deepspeech.model.network import Network
from deepspeech.training.config import Config
from deepspeech.training.corpus import Corpora, Corpus
from deepspeech.training.losses.languages import OwnOutputs
from deepspeech.training.losses.mwer import Mwer, search_for
from deepspeech.training.losses.teacher import SoftTargets, divergence
from deepspeech.training.sources import Batch

Term = Callable[[Tensor, Tensor], Tensor]  # log-probabilities and their lengths -> each clip's loss


class Loss(NamedTuple):
    """Each clip's loss, for one batch. A term takes its weight from CTC's."""

    terms: Sequence[tuple[float, Term]] = ()
    select: Callable[[Tensor], Tensor] | None = None  # the logits that the targets refer to

    def __call__(self, logits: Tensor, lengths: Tensor, targets: Tensor, target_lengths: Tensor) -> Tensor:
        log_probs = (self.select(logits) if self.select else logits).log_softmax(-1)
        losses = ctc_loss(log_probs, targets, lengths, target_lengths)
        if not self.terms:
            return losses
        share = 1 - sum(weight for weight, _ in self.terms)
        return sum((weight * term(log_probs, lengths) for weight, term in self.terms), share * losses)


CTC = Loss()


class Losses:
    def __init__(
        self, config: Config, corpora: Corpora, network: Network, init: ModelFolder | None, device: torch.device
    ) -> None:
        self._config, self._network = config, network
        teacher, sequence, labels = config.teacher, config.sequence, corpora.labels
        self._mwer = Mwer(search_for(labels, sequence, init), sequence.scale) if sequence.weight else None
        self._teacher = None
        if teacher.model and isinstance(corpora.train, Corpus):  # a run with a teacher never streams
            self._teacher = SoftTargets(teacher.model, corpora.train, labels, device)
        self._outputs = OwnOutputs([len(x.labels) for x in corpora.languages]) if corpora.languages[1:] else None

    def of(self, batch: Batch) -> Loss:
        rows, network, terms = batch.rows, self._network, list[tuple[float, Term]]()
        if teacher := self._teacher:
            frames = [network.output_frames(network.front_end.states(row.frames)) * bool(row.text) for row in rows]

            def from_teacher(log_probs: Tensor, lengths: Tensor) -> Tensor:
                targets = teacher.batch([row.number for row in rows], frames or [0], log_probs.shape[1])
                return divergence(log_probs, targets, lengths)

            terms.append((self._config.teacher.weight, from_teacher))
        if self._mwer:
            terms.append((self._config.sequence.weight, partial(self._mwer, texts=[row.text for row in rows] or [""])))
        languages = [row.language for row in rows] or [0]
        select = partial(self._outputs, languages=languages) if self._outputs else None
        return Loss(terms, select) if terms or select else CTC
