"""Training on random windows of text, from its own marks or from a teacher's."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deepspeech.errors import InputError
from deepspeech.folder.tagger import EDGE, TaggerSettings
from deepspeech.kernels.devices import find_device, keep_freed_memory
from deepspeech.model.tagger import EMBEDDING, TaggerNetwork
from deepspeech.progress import progress_bar
from deepspeech.text.marks import Case, Mark
from deepspeech.training import optimizers
from deepspeech.training.punctuation.corpus import UNKNOWN, Text, TextReader
from deepspeech.training.punctuation.teacher import Teacher

WINDOW, FEWEST_WORDS = 64, 1000
HELD_OUT_SHARE, MOST_HELD_OUT = 0.03, 50_000  # words
# At these points of training, the share of a batch that is kept for the text in the wanted style.
PROGRESS, STYLE_SHARE, TEACHER_STYLE_SHARE = (0, 0.75, 1), (0, 0, 0.5), (0.3, 0.7, 0.85)
TEACHER_SHARE, TEACHER_EPOCHS = 0.25, 4  # of the minutes, and passes over the text in the wanted style, at most
RATE, TEACHER_RATE = 3e-3, 5e-5  # of learning
CUT_SHARE = 0.3  # of the windows, in which the text starts; in as many it ends
SIZES = [len(Mark), len(Case)]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TaggerRecipe:
    width: int
    depth: int
    words: int
    epochs: float
    minutes: float
    teacher: str | None
    language: str | None
    device: str
    seed: int


class Windows:
    """Each text is drawn from in proportion to the root of its length, so that a small one is not drowned."""

    def __init__(self, texts: Sequence[Text], device: torch.device, rng: np.random.Generator) -> None:
        self._columns = [torch.from_numpy(np.concatenate(column)).to(device) for column in zip(*texts, strict=True)]
        self._lengths, self._rng, self._device = np.array([len(text.words) for text in texts]), rng, device
        self.size = int(self._lengths.sum())

    def draw(self, count: int, last_share: float = 0.0) -> list[Tensor]:
        """Words, marks and cases, each [WINDOW, count]. At least `last_share` come from the last text."""
        shares = np.sqrt(self._lengths) / np.sqrt(self._lengths).sum() * (1 - last_share)
        shares[-1] += last_share
        texts = self._rng.choice(len(shares), count, p=shares)
        starts = self._lengths.cumsum()[texts] - self._rng.integers(WINDOW, self._lengths[texts] + 1)
        places = torch.from_numpy(starts + np.arange(WINDOW)[:, None]).to(self._device)
        return [column[places].long() for column in self._columns]


def train(
    punctuated: Sequence[Path], style: Path | None, unpunctuated: Sequence[Path], recipe: TaggerRecipe
) -> tuple[TaggerNetwork, TaggerSettings]:
    device, rng, reader = find_device(recipe.device), np.random.default_rng(recipe.seed), TextReader(recipe.language)
    texts = [_read(reader, source, True) for source in (*punctuated, *filter(None, [style]))]
    further = [_read(reader, source, False) for source in unpunctuated]
    cut = -int(np.clip(HELD_OUT_SHARE * len(texts[-1].words), WINDOW, MOST_HELD_OUT))
    texts[-1], held_out = texts[-1].part(slice(cut)), texts[-1].part(slice(cut, None))
    settings = reader.settings([*texts, *further], recipe.words)
    log.info("%s words, of which the tagger knows %s", *(f"{n:,}" for n in (_size(*texts, *further), settings.size)))

    keep_freed_memory()
    torch.manual_seed(recipe.seed)
    network = TaggerNetwork(settings.size, recipe.width, recipe.depth, dropout=0.05 if recipe.teacher else 0.15)
    network, numbers = network.to(device), torch.from_numpy(settings.numbered(reader.words)).to(device)
    labelled, minutes = Windows(texts, device, rng), recipe.minutes
    count = int(np.clip(_size(*texts, *further) // WINDOW // 100, 8, 512 if device.type == "cuda" else 48))

    def own_labels(progress: float, count: int = count) -> list[Tensor]:
        share = np.interp(progress, PROGRESS, TEACHER_STYLE_SHARE if recipe.teacher else STYLE_SHARE)
        words, marks, cases = labelled.draw(count, float(share) if style else 0.0)
        return [words, torch.cat([F.one_hot(marks, len(Mark)), _case_targets(cases)], 2)]

    batch: Callable[[float], list[Tensor]] = own_labels
    if recipe.teacher:
        teacher, few = Teacher(recipe.teacher, list(reader.words)).to(device), max(count // 4, 8)
        known = torch.tensor([reader.words[word] for word in settings.words], device=device)
        network.embedding.weight.data[numbers[known]] = 0.1 * teacher.vectors(known, EMBEDDING)
        steps = TEACHER_EPOCHS * (2 * _size(texts[-1]) if style else labelled.size) / few / WINDOW
        rates = optimizers.AdamW(TEACHER_RATE, weight_decay=0.01, cooldown=0.9)
        with torch.autocast(device.type, torch.bfloat16, device.type == "cuda", cache_enabled=False):
            _fit("Training the teacher", teacher, lambda x: own_labels(x, few), rates, steps, TEACHER_SHARE * minutes)
        teacher.to(torch.bfloat16 if device.type == "cuda" else torch.float32)
        _report("The teacher", teacher, held_out, device)
        everything, minutes = Windows([*texts, *further], device, rng), (1 - TEACHER_SHARE) * minutes

        @torch.no_grad()
        def batch(progress: float) -> list[Tensor]:
            words = everything.draw(count)[0]
            return [words, torch.cat([x.softmax(2) for x in teacher(words).float().split(SIZES, 2)], 2)]

    def numbered(progress: float) -> list[Tensor]:
        words, targets = batch(progress)
        return with_edges(numbers[words], targets)

    steps = recipe.epochs * _size(*texts, *further) / count / WINDOW
    _fit("Training", network, numbered, optimizers.Muon(RATE, weight_decay=0.05), steps, minutes)
    _report("The tagger", lambda words: network(numbers[words]), held_out, device)
    return network, settings


def with_edges(words: Tensor, targets: Tensor) -> list[Tensor]:
    """Make the text start or end inside some windows, at the end of a sentence, as a short recording's does."""
    places = torch.arange(len(words), device=words.device)[:, None]
    stops = targets[..., Mark.PERIOD : len(Mark)]
    is_end = (torch.rand_like(stops[..., 0]) < stops.sum(2)) & (places < len(words) - 1)
    chosen = torch.rand(2, words.shape[1], device=words.device) < CUT_SHARE
    before = torch.where(chosen[0] & is_end.any(0), is_end.int().argmax(0), -1)
    lots = torch.rand_like(stops[..., 0]) * (is_end & (places > before))
    last = torch.where(chosen[1] & (lots > 0).any(0), lots.argmax(0), len(words))
    ending = F.pad(F.normalize(stops, 1, 2), (Mark.PERIOD, 0))
    marks = torch.where((places == last)[..., None], ending, targets[..., : len(Mark)])
    inside = (places > before) & (places <= last)
    return [torch.where(inside, words, EDGE), torch.cat([marks, targets[..., len(Mark) :]], 2) * inside[..., None]]


def _read(reader: TextReader, source: Path, needs_marks: bool) -> Text:
    text = reader.read(source)
    if len(text.words) < FEWEST_WORDS:
        raise InputError(f"{source}: it has {len(text.words)} words, and a text needs {FEWEST_WORDS:,} or more")
    if needs_marks and (text.marks >= Mark.PERIOD).mean() < 1 / 200:
        raise InputError(f"{source}: it has next to no full stops to learn from")
    return text


def _size(*texts: Text) -> int:
    return sum(len(text.words) for text in texts)


def _case_targets(cases: Tensor) -> Tensor:
    """A sentence's first word leans a little to lower case, or nothing would keep it from all capitals."""
    return F.one_hot(cases.clamp_min(Case.LOWER), len(Case)) * torch.where(cases == UNKNOWN, 0.05, 1.0)[..., None]


def _progress(steps: float, minutes: float) -> Iterator[tuple[int, float]]:
    started = time.monotonic()
    for step in range(math.ceil(steps)):
        if (progress := max(step / steps, (time.monotonic() - started) / 60 / minutes)) >= 1:
            return
        yield step, progress


def _fit(
    title: str,
    network: nn.Module,
    batch: Callable[[float], list[Tensor]],
    rates: optimizers.Recipe,
    steps: float,
    minutes: float,
) -> None:
    """Until either limit. `batch` gives words, and the probabilities of their labels."""
    updaters, mean = rates.build(network.train()), math.nan
    with progress_bar(title) as report:
        for step, progress in _progress(steps, minutes):
            words, targets = batch(progress)
            log_probs = torch.cat([x.log_softmax(2) for x in network(words).float().split(SIZES, 2)], 2)
            loss = -(log_probs * targets).sum(2).mean()
            with torch.autocast(words.device.type, enabled=False):
                network.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimizers.update(updaters, rates.learning_rate(step, progress, 0))
            if not math.isfinite(mean := 0.98 * mean + 0.02 * loss.item() if step else loss.item()):
                raise InputError("training has diverged")
            report(progress, f"step {step + 1}, loss {mean:.3f}")
    network.eval()


@torch.no_grad()
def _report(title: str, network: Callable[[Tensor], Tensor], text: Text, device: torch.device) -> None:
    size = len(text.words) // WINDOW * WINDOW
    words, marks = (torch.from_numpy(x[:size]).view(-1, WINDOW).T.long().to(device) for x in text[:2])
    found = torch.cat([network(part)[..., : len(Mark)].argmax(2) for part in words.split(64, 1)], 1)
    score = 2 * ((found == marks) & (marks > 0)).sum() / ((found > 0).sum() + (marks > 0).sum()).clamp_min(1)
    log.info("%s has an F1 of %.1f over the three marks, on %s held-out words", title, 100 * score, f"{size:,}")
