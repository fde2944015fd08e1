"""The training loop: steps, validations, checkpoints, and stopping with nothing lost."""

import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from deepspeech.errors import InputError
from deepspeech.model.network import Network
from deepspeech.progress import progress_bar
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.board import Board
from deepspeech.training.checkpoint import NAME, Checkpoint, Weights, optimizer_tensors, restore_optimizer
from deepspeech.training.config import Config
from deepspeech.training.losses import Losses
from deepspeech.training.parallel.world import World
from deepspeech.training.sources import Ordered, Row, Source, State
from deepspeech.training.step import Step
from deepspeech.training.validation import validate

MAX_FAILURES = 10  # steps in a row with a loss or gradient that is not finite
LOG_EVERY = 10  # steps
log = logging.getLogger(__name__)


class Task(NamedTuple):
    train: Source
    valid: Ordered | None
    alphabets: list[Alphabet]  # one for each language
    losses: Losses


class Loop:
    def __init__(self, config: Config, network: Network, task: Task, checkpoint: Checkpoint, world: World) -> None:
        self.config, self.trainer, self.network, self.world = config, config.trainer, network, world
        self.checkpoint, self.at, self.task = checkpoint, checkpoint.position, task
        task.train.state = State(self.at.epoch, self.at.batch, self.at.places)
        self.step = Step(network.train(), config.optimizer, self.trainer, world)
        for i, optimizer in enumerate(self.step.optimizers):
            restore_optimizer(optimizer, checkpoint.groups[f"optimizer{i}"])
        self._failures, self._loss = 0, math.nan
        self._board = Board(Path(config.out) / "logs" if world.leads else None, self.at.step + 1)

    def run(self) -> int:
        """Train to the end, leaving the best weights in the checkpoint. Returns the signal that stopped it, or 0."""
        at = self.at
        with _deferred_signals() as signals, progress_bar("Training", self.world.leads) as report:
            started, saved = time.monotonic() - at.seconds, at.seconds
            while True:
                before = at.progress
                self._take_step()
                # One clock and one decision for all ranks, or some would leave while others wait.
                elapsed = time.monotonic() - started if self.world.leads else 0.0
                at.seconds, *stops = self.world.add_up([elapsed, signal.SIGINT in signals, signal.SIGTERM in signals])
                at.progress = self.trainer.progress(at.seconds, at.step, self.task.train.epochs)
                report(at.progress, f"loss {self._loss:.3f}, {at.audio_seconds / at.seconds:.0f} s of audio a second")
                if (due := int(at.progress * self.trainer.validations + 1e-9)) > at.validations:
                    at.validations = due
                    self._validate()
                if at.progress == 1:
                    break
                if any(stops):
                    self._save()
                    return signal.SIGINT if stops[0] else signal.SIGTERM
                if self._pauses(before):
                    self._save()
                    return 0
                if at.seconds - saved >= 60 * self.trainer.checkpoint_minutes:
                    saved = at.seconds
                    self._save_if_possible()
            self._try_average()
            at.finished = True
            self._save()
        log.info("%d steps in %.0f s, at %.0f s of audio a second", at.step, at.seconds, at.audio_seconds / at.seconds)
        return 0

    def _pauses(self, since: float) -> bool:
        """Whether to return before the end, after a step that began at that progress. A run in stages does."""
        return False

    def _take_step(self) -> None:
        at, world, source = self.at, self.world, self.task.train
        rng = np.random.default_rng([self.trainer.seed, at.step, world.shard[0], 1])  # the same within a pair
        torch.manual_seed(int(rng.integers(1 << 62)) + world.rank)
        batch = source.next(rng, self.config.augment.strength(at.step, at.progress))
        at.epoch, at.batch, at.places = source.state
        learning_rate = self.config.optimizer.learning_rate(at.step, at.progress, at.epoch)
        losses, norm = self.step(*batch[:4], batch.total_labels, learning_rate, self.task.losses.of(batch))
        at.step += 1
        at.audio_seconds += batch.audio_seconds
        if not math.isfinite(norm):
            self._skip(batch.rows, losses)
            return
        self._failures, loss = 0, losses.sum().item() / max(sum(len(row.text) for row in batch.rows), 1)
        self._loss = loss if math.isnan(self._loss) else 0.95 * self._loss + 0.05 * loss
        if at.step % LOG_EVERY == 0:
            self._board.record(at.step, "train", loss=loss, gradient_norm=norm, learning_rate=learning_rate)

    def _skip(self, rows: list[Row], losses: torch.Tensor) -> None:
        failed = [row for row, loss in zip(rows, losses.tolist(), strict=False) if not math.isfinite(loss)]
        places = ", ".join(row.place for row in (failed or rows)[:10])
        log.error(
            "Step %d is skipped: its %s is not finite, on %s",
            self.at.step,
            "loss" if failed else "gradient",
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
        if self.task.valid:
            errors = validate(self.step.objective, self.task.valid, self.task.alphabets, self.world)
            self._board.record(self.at.step, "valid", wer=errors[0], cer=errors[1])
            title += f": greedy WER {errors[0]:.1%}, CER {errors[1]:.1%}"
        log.info("%s", title)
        # A young network gets all words wrong, or more, and then only its CER tells progress.
        if errors is None or self.at.best is None or self._rank(errors) <= self._rank(self.at.best):
            self.at.best, self.checkpoint.groups["best"] = errors, self._weights()

    def _try_average(self) -> None:
        if self.at.averaged > 1 and self.task.valid:
            last = self._weights()
            self.network.load_state_dict(self.checkpoint.groups["average"])
            self._compete(f"Mean of the last {self.at.averaged} checkpoints")
            self.network.load_state_dict(last)

    def _weights(self) -> Weights:
        return {name: tensor.to("cpu", copy=True) for name, tensor in self.network.state_dict().items()}

    def _save(self) -> None:
        if self.world.keeps_checkpoint:
            self.checkpoint.groups["network"] = self.network.state_dict()
            for i, optimizer in enumerate(self.step.optimizers):
                self.checkpoint.groups[f"optimizer{i}"] = optimizer_tensors(optimizer)
            self.checkpoint.write(Path(self.config.out) / NAME)

    def _save_if_possible(self) -> None:
        """A full disk may have room again by the next time, and stopping now would lose the steps since the last."""
        try:
            self._save()
        except InputError as error:
            log.warning("%s; going on, with the last checkpoint as it was", error)

    def _rank(self, errors: list[float]) -> tuple[float, float]:
        """By WER, where there are words. A young network gets all of them wrong, and only its CER tells progress."""
        wer, cer = errors
        has_words = all(alphabet.has_words for alphabet in self.task.alphabets)
        return min(wer, 0.95) if has_words else 0.0, cer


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
