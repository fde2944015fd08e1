"""What training minimizes: CTC, and the terms that a run adds to it, batch by batch."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from deepspeech.acoustic.opening import open_model
from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder
from deepspeech.kernels.ctc import ctc_loss
from deepspeech.model.network import Network
from deepspeech.training.config import Config
from deepspeech.training.corpus import Corpora, Corpus
from deepspeech.training.losses.hints import Tap, hint_lesson, unexplained
from deepspeech.training.losses.languages import OwnOutputs
from deepspeech.training.losses.mwer import Mwer, search_for
from deepspeech.training.losses.soft_targets import divergence, output_lesson
from deepspeech.training.losses.teacher import Targets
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
        teacher, sequence, labels, corpus = config.teacher, config.sequence, corpora.labels, corpora.train
        self._mwer = Mwer(search_for(labels, sequence, init), sequence.scale) if sequence.weight else None
        self._outputs = OwnOutputs([len(x.labels) for x in corpora.languages]) if corpora.languages[1:] else None
        self._soft_targets = self._hints = None
        if teacher.model and isinstance(corpus, Corpus):  # a run with a teacher never streams
            model = open_model(teacher.model, str(device), None)
            if model.acoustic.settings.is_hybrid:
                raise InputError(f"{teacher.model}: a hybrid model cannot be a teacher")
            if teacher.weight:
                self._soft_targets = Targets(model, output_lesson(model, labels, corpus.texts), corpus, device)
            if teacher.hints:
                self._tap, self._hints = Tap(network), Targets(model, hint_lesson(model, device), corpus, device)

    def of(self, batch: Batch) -> Loss:
        rows, network, teacher, terms = batch.rows, self._network, self._config.teacher, list[tuple[float, Term]]()
        # A clip that augmentation has taken the speech from has nothing to learn from the teacher, nor has no clip.
        numbers = [row.number for row in rows] or [0]
        steps = [network.steps(network.front_end.states(row.frames)) * bool(row.text) for row in rows] or [0]
        if soft_targets := self._soft_targets:

            def from_outputs(log_probs: Tensor, lengths: Tensor) -> Tensor:
                targets = soft_targets.batch(numbers, [n * network.outputs for n in steps], log_probs.shape[1])
                return divergence(log_probs, targets, lengths)

            terms.append((teacher.weight, from_outputs))
        if hints := self._hints:

            def from_hints(log_probs: Tensor, lengths: Tensor) -> Tensor:
                states = self._tap.states
                return unexplained(states, hints.batch(numbers, steps, states.shape[1]), lengths.new_tensor(steps))

            terms.append((teacher.hints, from_hints))
        if self._mwer:
            terms.append((self._config.sequence.weight, partial(self._mwer, texts=[row.text for row in rows] or [""])))
        languages = [row.language for row in rows] or [0]
        select = partial(self._outputs, languages=languages) if self._outputs else None
        return Loss(terms, select) if terms or select else CTC
