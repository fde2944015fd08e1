"""The usable part of a run's data: checked, normalized and cached."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import Utterance, read_data
from deepspeech.data.checks import Rules, find_problems, language_of, read_alphabet, write_problems
from deepspeech.data.sounds import Sound
from deepspeech.errors import InputError
from deepspeech.model.features import HOP
from deepspeech.text import SPACE, UNSPACED, alphabet_of
from deepspeech.train.cache import AudioCache
from deepspeech.train.config import Data

MAX_BAD_SHARE = 0.2
log = logging.getLogger(__name__)


@dataclass
class Corpus:
    cache: AudioCache
    spans: np.ndarray  # [utterances, 2], in the cache
    texts: list[str]
    places: list[str]
    speakers: np.ndarray  # numbers; -1 where unknown
    weights: np.ndarray
    fingerprint: str  # of the audio and texts, wherever they lie

    @property
    def samples(self) -> np.ndarray:
        return (self.spans[:, 1] - self.spans[:, 0]) // 2

    @property
    def frames(self) -> np.ndarray:
        return self.samples // HOP

    def __str__(self) -> str:
        return f"{len(self.texts):,} utterances, {self.samples.sum() / SAMPLE_RATE / 3600:.2f} h"


class Corpora(NamedTuple):
    train: Corpus
    valid: Corpus
    valid_rows: list[Utterance]
    labels: list[str]
    language: str | None


def load_corpora(
    data: Data, out: Path, known_labels: Sequence[str], frame_seconds: float, listing: Path | None
) -> Corpora:
    """`known_labels`, the starting model's alphabet, is kept if it can write every transcript.

    Unusable rows are written to `listing`, if there is one.
    """
    sources, valid_rows = [read_data(source) for source in data.train], read_data(*data.valid)
    rows = [row for source in sources for row in source]
    weights = np.repeat(data.weights or [], [len(source) for source in sources])
    labels = read_alphabet(Path(data.alphabet)) if data.alphabet else None
    rules = Rules(
        language_of(rows, data.language), frozenset(labels) if labels else None, data.max_seconds, frame_seconds
    )

    cache = AudioCache(Path(data.cache) if data.cache else out / "cache")
    (sounds, spans), (valid_sounds, valid_spans) = (cache.store(part, data.max_seconds) for part in (rows, valid_rows))
    if overfits := data.valid == data.train:
        log.warning("data.valid is data.train, so its error rates say nothing about new speech")
    problems = find_problems(rows, sounds, rules, () if overfits else zip(valid_rows, valid_sounds, strict=True))
    valid_problems = find_problems(valid_rows, valid_sounds, rules)
    _report(listing, training=(rows, problems), validation=(valid_rows, valid_problems))

    train = _usable(cache, rows, sounds, spans, weights, problems, rules)
    valid = _usable(cache, valid_rows, valid_sounds, valid_spans, np.ones(len(valid_rows)), valid_problems, rules)
    if labels is None:
        labels = alphabet_of(train.texts, rules.language)
        labels = list(known_labels) if set(labels) <= set(known_labels) else labels
    elif rules.language in UNSPACED:
        labels.remove(SPACE)
    return Corpora(
        train, valid, [row for i, row in enumerate(valid_rows) if i not in valid_problems], labels, rules.language
    )


def _report(path: Path | None, **parts: tuple[list[Utterance], dict[int, str]]) -> None:
    skipped = [(rows[i], problem) for rows, bad in parts.values() for i, problem in bad.items()]
    if path and (skipped or path.exists()):
        write_problems(path, skipped)
    for name, (rows, bad) in parts.items():
        if bad:
            first = min(bad)
            summary = f"{len(bad):,} of {len(rows):,} {name} rows are unusable" + (
                f"; {path} lists them" if path else ""
            )
            if len(bad) > MAX_BAD_SHARE * len(rows):
                raise InputError(f"{summary}. That is over a fifth. The first is {rows[first].place}: {bad[first]}")
            log.warning("%s. They are skipped", summary)


def _usable(
    cache: AudioCache,
    rows: list[Utterance],
    sounds: list[Sound],
    spans: np.ndarray,
    weights: np.ndarray,
    problems: dict[int, str],
    rules: Rules,
) -> Corpus:
    kept = [i for i in range(len(rows)) if i not in problems]
    texts, numbers = [rules.clean(rows[i].text) for i in kept], {"": -1}
    speakers = np.array([numbers.setdefault(rows[i].speaker, len(numbers) - 1) for i in kept], np.int64)
    digest = hashlib.sha256()
    for i, text, speaker in zip(kept, texts, speakers, strict=True):
        digest.update(f"{sounds[i].origin} {rows[i].offset} {rows[i].duration} {speaker} {text}\n".encode())
    return Corpus(cache, spans[kept], texts, [rows[i].place for i in kept], speakers, weights[kept], digest.hexdigest())
