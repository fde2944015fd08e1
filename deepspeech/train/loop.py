"""The training loop: steps, validations, checkpoints, and stopping with nothing lost."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError
from deepspeech.model.network import Network
from deepspeech.progress import progress_bar
from deepspeech.train.batches import Batches, Plan
from deepspeech.train.checkpoint import NAME, Checkpoint, Weights, optimizer_tensors, restore_optimizer
from deepspeech.train.config import Config
from deepspeech.train.corpus import Corpora
from deepspeech.train.step import Step
from deepspeech.train.terms import Terms
from deepspeech.train.validation import speaker_means, validate
from deepspeech.train.world import World

MAX_FAILURES = 10  # steps in a row with a loss or gradient that is not finite
LOG_EVERY = 10  # steps
log = logging.getLogger(__name__)


class Loop:
    def __init__(
        self, config: Config, network: Network, corpora: Corpora, checkpoint: Checkpoint, world: World
    ) -> None:
        self.config, self.trainer, self.network, self.world = config, config.trainer, network, world
        self.checkpoint, self.at, self.labels = checkpoint, checkpoint.position, corpora.labels
        self.train, self.valid = (
            Batches(corpus, [x.labels for x in corpora.languages], world.device, network.frame_seconds)
            for corpus in corpora[:2]
        )
        if config.data.by_speaker:
            for batches in (self.train, self.valid):
                batches.centres = speaker_means(network.features, batches, self.trainer.batch_seconds)
        if self.at.step:
            network.load_state_dict(checkpoint.groups["network"])
        self.terms = Terms(config, corpora, network, world.device)
        self.step = Step(network.train(), config.optimizer, self.trainer, world)
        for i, optimizer in enumerate(self.step.optimizers):
            restore_optimizer(optimizer, checkpoint.groups[f"optimizer{i}"])
        self._failures, self._loss = 0, math.nan
        self._board: Any = None

    def run(self) -> int:
        """Train to the end, leaving the best weights in the checkpoint. Returns the signal that stopped it, or 0."""
        at = self.at
        self._announce()
        with _deferred_signals() as signals, self._tensorboard(), progress_bar("Training", self.world.leads) as report:
            started, saved = time.monotonic() - at.seconds, at.seconds
            for plan, epochs in self._plans():
                self._take_step(plan)
                # One clock and one decision for all ranks, or some would leave while others wait.
                elapsed = time.monotonic() - started if self.world.leads else 0.0
                at.seconds, *stops = self.world.add_up([elapsed, signal.SIGINT in signals, signal.SIGTERM in signals])
                at.progress = self.trainer.progress(at.seconds, at.step, epochs)
                report(at.progress, f"loss {self._loss:.3f}, {at.audio_seconds / at.seconds:.0f} s of audio a second")
                if (due := int(at.progress * self.trainer.validations + 1e-9)) > at.validations:
                    at.validations = due
                    self._validate()
                if at.progress == 1:
                    break
                if any(stops) or at.seconds - saved >= 60 * self.trainer.checkpoint_minutes:
                    saved = at.seconds
                    self._save()
                if any(stops):
                    return signal.SIGINT if stops[0] else signal.SIGTERM
            self._try_average()
            at.finished = True
            self._save()
        log.info("%d steps in %.0f s, at %.0f s of audio a second", at.step, at.seconds, at.audio_seconds / at.seconds)
        return 0

    def _announce(self) -> None:
        millions = sum(parameter.numel() for parameter in self.network.parameters()) / 1e6
        hardware = f"{'bf16' if self.step.bfloat16 else 'fp32'} on {self.world.device}"
        log.info("%.1f M parameters, %d labels, %s", millions, len(self.labels), hardware)
        valid = self.valid.corpus
        log.info("Training on %s; validating on %s", self.train.corpus, valid if valid.texts else "nothing")
        if self.at.step:
            log.info("Resuming at step %d", self.at.step)

    def _plans(self) -> Iterator[tuple[Plan, float]]:
        """Each batch from here on, and the epochs that are done once it is."""
        at, trainer, corpus = self.at, self.trainer, self.train.corpus
        while True:
            plans = self.train.epoch(
                trainer.seed, at.epoch, self.config.augment.speed, trainer.batch_seconds, self.world.shard[1]
            )
            while at.batch < len(plans):
                at.batch += 1
                if at.batch < len(plans):
                    corpus.cache.expect(corpus.spans[plans[at.batch].shard(*self.world.shard).indices])
                yield plans[at.batch - 1], at.epoch + at.batch / len(plans)
            at.epoch, at.batch = at.epoch + 1, 0

    def _take_step(self, whole: Plan) -> None:
        at, world, corpus = self.at, self.world, self.train.corpus
        plan, clips, frames, targets, _ = batch = self.train.load(whole.shard(*world.shard))
        rng = np.random.default_rng([self.trainer.seed, at.step, world.shard[0], 1])  # the same within a pair
        torch.manual_seed(int(rng.integers(1 << 62)) + world.rank)
        features, _ = self.config.augment.features(clips, frames, plan.size, self.network.features, rng, at.step)
        letters = sum(len(corpus.texts[i]) for i in whole.indices)
        rate = self.config.optimizer.rate(at.step, at.progress, at.epoch)
        losses, norm = self.step(
            features, clips.tensor(frames), targets, clips.tensor(clips.letters), letters, rate, self.terms.of(batch)
        )
        at.step += 1
        at.audio_seconds += float(np.diff(corpus.spans[whole.indices]).sum()) / 2 / SAMPLE_RATE
        if not math.isfinite(norm):
            self._skip(plan, losses)
            return
        self._failures, loss = 0, losses.sum().item() / max(clips.letters.sum(), 1)
        self._loss = loss if math.isnan(self._loss) else 0.95 * self._loss + 0.05 * loss
        if at.step % LOG_EVERY == 0:
            self._record("train", loss=loss, gradient_norm=norm, rate=rate)

    def _skip(self, plan: Plan, losses: torch.Tensor) -> None:
        failed = plan.indices[~losses.isfinite().cpu().numpy()[: len(plan.indices)]]
        places = ", ".join(self.train.corpus.places[i] for i in (failed if len(failed) else plan.indices)[:10])
        log.error(
            "Step %d is skipped: its %s is not finite, on %s",
            self.at.step,
            "loss" if len(failed) else "gradient",
            places,
        )
        self._failures += 1
        if self._failures == MAX_FAILURES:
            raise InputError(
                f"{MAX_FAILURES} steps in a row were not finite: training has diverged; lower optimizer.lr"
            )

    def _validate(self) -> None:
        at, groups = self.at, self.checkpoint.groups
        self._compete(f"Step {at.step}, epoch {at.epoch + 1}, loss {self._loss:.3f}")
        if at.validations > self.trainer.validations - self.trainer.average:
            at.averaged += 1
            for name, weights in self._weights().items():
                groups["average"][name] = groups["average"].get(name, weights).lerp(weights, 1 / at.averaged)

    def _compete(self, title: str) -> None:
        """Keep the network's weights if they are the best yet. With no validation set, the latest are."""
        errors = None
        if self.valid.corpus.texts:
            errors = validate(self.step.objective, self.valid, self.trainer.batch_seconds, self.world)
            self._record("valid", wer=errors[0], cer=errors[1])
            title += f": greedy WER {errors[0]:.1%}, CER {errors[1]:.1%}"
        log.info("%s", title)
        # A young network gets all words wrong, or more, and then only its CER tells progress.
        if errors is None or self.at.best is None or _rank(errors) <= _rank(self.at.best):
            self.at.best, self.checkpoint.groups["best"] = errors, self._weights()

    def _try_average(self) -> None:
        if self.at.averaged > 1 and self.valid.corpus.texts:
            last = self._weights()
            self.network.load_state_dict(self.checkpoint.groups["average"])
            self._compete(f"Mean of the last {self.at.averaged} checkpoints")
            self.network.load_state_dict(last)

    def _weights(self) -> Weights:
        return {name: tensor.to("cpu", copy=True) for name, tensor in self.network.state_dict().items()}

    def _save(self) -> None:
        if self.world.leads:
            self.checkpoint.groups["network"] = self.network.state_dict()
            for i, optimizer in enumerate(self.step.optimizers):
                self.checkpoint.groups[f"optimizer{i}"] = optimizer_tensors(optimizer)
            self.checkpoint.write(Path(self.config.out) / NAME)

    def _record(self, section: str, **values: float) -> None:
        for name, value in values.items() if self._board else ():
            self._board.add_scalar(f"{section}/{name}", value, self.at.step)

    @contextmanager
    def _tensorboard(self) -> Iterator[None]:
        if not self.world.leads:
            yield
            return
        from torch.utils.tensorboard import SummaryWriter

        with SummaryWriter(str(Path(self.config.out) / "logs"), purge_step=self.at.step + 1) as self._board:
            yield


def _rank(errors: list[float]) -> tuple[float, float]:
    wer, cer = errors
    return min(wer, 0.95), cer


@contextmanager
def _deferred_signals() -> Iterator[set[int]]:
    """Note Ctrl-C and SIGTERM instead of dying of them, so that the loop can save first."""
    received: set[int] = set()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda number, frame: received.add(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
