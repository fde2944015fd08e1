"""Training by truncated back-propagation through time, on the text as a few long parallel streams."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from deepspeech.errors import InputError
from deepspeech.kernels.devices import find_device, keep_freed_memory
from deepspeech.lm.corpus import Corpus
from deepspeech.lm.neural.model import NeuralModel
from deepspeech.lm.neural.network import State, WordNetwork, carried
from deepspeech.lm.neural.shape import Shape, bin_by_frequency
from deepspeech.lm.ngrams import END, SPECIAL_WORDS, START, UNKNOWN

WARMUP_STEPS, COOLDOWN, WEIGHT_DECAY = 20, 0.6, 0.1
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    cell: str
    width: int
    layers: int
    bptt: int  # steps that a gradient goes back
    words: int
    classes: int | None
    epochs: float
    lr: float
    dropout: float
    device: str
    seed: int
    hidden: int | None
    streams: int
    minutes: float | None


def new_model(corpus: Corpus, recipe: Recipe) -> tuple[WordNetwork, NeuralModel, Tensor]:
    """An untrained network, its model, and the text in its numbers. Words seen once teach <unk>."""
    counts = np.bincount(corpus.tokens, minlength=len(corpus.words))
    ordinary = np.argsort(-counts[len(SPECIAL_WORDS) :], kind="stable") + len(SPECIAL_WORDS)
    common, rare = np.split(ordinary, [min(recipe.words, int((counts[ordinary] > 1).sum()))])
    counts[UNKNOWN] = max(int(counts[rare].sum()), 1)
    own = np.array([UNKNOWN, END, *common])
    own = own[np.argsort(-counts[own], kind="stable")]
    torch.manual_seed(recipe.seed)
    shape = Shape(
        recipe.cell, recipe.width, recipe.layers, bin_by_frequency(counts[own], recipe.classes), recipe.hidden
    )
    network = WordNetwork(shape, recipe.dropout)
    model = NeuralModel(shape, network.arrays(), [corpus.words[i] for i in (*own, *rare)])
    numbers = model.numbered(corpus.words).astype(np.int32)
    return network, model, torch.from_numpy(numbers[corpus.tokens[corpus.tokens != START]])


class Learner:
    def __init__(self, network: WordNetwork, lr: float, end: int) -> None:
        keep_freed_memory()
        self._network, self._lr, self._end = network.train(), lr, end
        self._optimizer = torch.optim.AdamW(
            network.parameters(), lr, (0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True
        )

    def step(self, window: Tensor, state: State, lr_scale: float = 1.0) -> tuple[float, State]:
        """Learn from [streams, steps + 1] words. The state goes on to the next window, but its gradient does not.

        A window that ends with a sentence hands on no state, so that the network also learns to start a recording.
        """
        self._optimizer.zero_grad()
        log_probs, state = self._network(window[:, :-1], window[:, 1:], state)
        (loss := -log_probs.mean()).backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        self._optimizer.param_groups[0]["lr"] = self._lr * lr_scale
        self._optimizer.step()
        return loss.item(), carried(state, window[:, -1] != self._end)


def train(corpus: Corpus, recipe: Recipe, report: Callable[[float, str], None]) -> NeuralModel:
    """Ctrl-C ends training early, and the model so far is returned."""
    network, model, text = new_model(corpus, recipe)
    device = find_device(recipe.device)
    learner, streams = Learner(network.to(device), recipe.lr, model.end), max(min(recipe.streams, len(text) // 1000), 1)
    steps = math.ceil(recipe.epochs * len(text) / streams / recipe.bptt)
    started, mean, step = time.monotonic(), math.nan, 0
    state: State = None
    try:
        for step, window in enumerate(_windows(text, streams, recipe.bptt)):
            seconds = time.monotonic() - started
            if (progress := max(step / steps, seconds / 60 / (recipe.minutes or math.inf))) >= 1 and step:
                break
            lr_scale = min((step + 1) / WARMUP_STEPS, 1, max(1 - progress, 0) / COOLDOWN)
            loss, state = learner.step(window.to(device, torch.int64), state, lr_scale)
            if not math.isfinite(loss):
                raise InputError("training has diverged; lower --lr")
            mean = loss if math.isnan(mean) else 0.98 * mean + 0.02 * loss
            speed = step * streams * recipe.bptt / max(seconds, 1e-9)
            report(progress, f"perplexity {math.exp(min(mean, 50)):.0f}, {speed:,.0f} words a second")
    except KeyboardInterrupt:
        log.warning("Stopped early; the model so far is kept")
    read = f"{step * streams * recipe.bptt:,}"
    log.info("Perplexity on the last of the %s words that it read: %.0f", read, math.exp(min(mean, 50)))
    return NeuralModel(model.shape, network.arrays(), model.words)


def _windows(text: Tensor, streams: int, bptt: int) -> Iterator[Tensor]:
    """Without end: each stream starts at its own place, and wraps around."""
    places = torch.arange(streams)[:, None] * (len(text) // streams) + torch.arange(bptt + 1) - 1
    while True:
        yield text[places % len(text)]
        places += bptt
