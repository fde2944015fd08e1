"""The usable part of a run's data: checked, normalized and cached."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import Utterance, read_data
from deepspeech.data.alphabet import read_alphabet
from deepspeech.data.checks import Rules, find_problems, language_of, write_problems
from deepspeech.data.sounds import Sound
from deepspeech.errors import InputError
from deepspeech.model.front_end import HOP
from deepspeech.text import SPACE, UNSPACED, alphabet_of, choose_language
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.cache import AudioCache
from deepspeech.training.config import Data

MAX_BAD_SHARE = 0.2
SAMPLE = 2000  # rows
log = logging.getLogger(__name__)


class Samples(Protocol):
    """Where a corpus's 16-bit audio lies."""

    folder: Path

    def expect(self, spans: np.ndarray) -> None: ...

    def read(self, spans: np.ndarray, size: int) -> np.ndarray: ...


class TrainingSet(Protocol):
    @property
    def fingerprint(self) -> str: ...

    @property
    def hours(self) -> float: ...

    def texts_in(self, language: int, all_of_them: bool = True) -> Iterator[str]:
        """Normalized. Where a sample will do, it may be only that."""


@dataclass
class Corpus:
    cache: Samples
    spans: np.ndarray  # [utterances, 2], in the cache
    texts: list[str]
    places: list[str]
    speakers: np.ndarray  # numbers; -1 where unknown
    weights: np.ndarray
    fingerprint: str  # of the audio and texts, wherever they lie
    languages: np.ndarray | None = None  # numbers, where there are several

    def language_of(self, i: int) -> int:
        return 0 if self.languages is None else int(self.languages[i])

    def texts_in(self, language: int, all_of_them: bool = True) -> Iterator[str]:
        return (text for i, text in enumerate(self.texts) if self.language_of(i) == language)

    @property
    def samples(self) -> np.ndarray:
        return (self.spans[:, 1] - self.spans[:, 0]) // 2

    @property
    def frames(self) -> np.ndarray:
        return self.samples // HOP

    @property
    def hours(self) -> float:
        return float(self.samples.sum()) / SAMPLE_RATE / 3600

    def __str__(self) -> str:
        return f"{len(self.texts):,} utterances, {self.hours:.2f} h"


class Language(NamedTuple):
    code: str | None
    labels: Alphabet
    valid_rows: list[Utterance]
    symbols: str = ""  # the punctuation that a declared alphabet makes letters


class Corpora(NamedTuple):
    train: TrainingSet
    valid: Corpus
    languages: list[Language]

    @property
    def labels(self) -> list[str]:
        """The network's outputs: each language's alphabet in turn."""
        return [label for language in self.languages for label in language.labels]


def load_corpora(
    data: Data, out: Path, known_labels: Sequence[str], frame_seconds: float, listing: Path | None
) -> Corpora:
    """`known_labels`, the starting model's alphabet, is kept if it can write every transcript. With one language, it
    is also kept, with the new letters, if it can write most of the text.

    Unusable rows are written to `listing`, if there is one.
    """
    cache, parts = AudioCache.of(data, out), []
    codes = [choose_language(code, []) for code in data.languages] if data.languages else [None] * len(data.train)
    for number, code in enumerate(dict.fromkeys(codes)):
        own = [i for i, other in enumerate(codes) if other == code]
        sources = {"train": [data.train[i] for i in own], "valid": data.valid[number : number + 1]}
        part = replace(data, **sources, language=code, languages=None, weights=None) if code else data
        named = listing.with_stem(f"{listing.stem}-{code}") if listing and code else listing
        labels_for = partial(choose_labels, known=known_labels, may_grow=not data.languages)
        parts.append(_load_language(part, own, cache, labels_for, frame_seconds, named))
    trains, valids, languages, numbers = zip(*parts, strict=True)
    train, origins = _joined(trains), np.concatenate(numbers)
    sizes = np.maximum(np.bincount(origins, train.samples, len(data.train)), 1)
    shares = sizes**data.gamma
    train.weights = (np.array(data.weights) * (shares / sizes) * (sizes.sum() / shares.sum()))[origins]
    return Corpora(train, _joined(valids), list(languages))


def _load_language(
    data: Data,
    numbers: list[int],
    cache: AudioCache,
    labels_for: Callable[[list[str], str | None], list[str]],
    frame_seconds: float,
    listing: Path | None,
) -> tuple[Corpus, Corpus, Language, np.ndarray]:
    """Also gives each training utterance's source, as one of `numbers`."""
    sources, valid_rows = [read_data(source) for source in data.train], read_data(*data.valid)
    rows = [row for source in sources for row in source]
    origins = np.repeat(numbers, [len(source) for source in sources])
    rules = rules_for(data, rows, frame_seconds)

    (sounds, spans), (valid_sounds, valid_spans) = (cache.store(part, data.max_seconds) for part in (rows, valid_rows))
    if overfits := data.valid == data.train:
        log.warning("data.valid is data.train, so its error rates say nothing about new speech")
    problems = find_problems(rows, sounds, rules, () if overfits else zip(valid_rows, valid_sounds, strict=True))
    valid_problems = find_problems(valid_rows, valid_sounds, rules)
    report_problems(listing, training=(rows, problems), validation=(valid_rows, valid_problems))

    train = usable(cache, rows, sounds, spans, problems, rules)
    valid = usable(cache, valid_rows, valid_sounds, valid_spans, valid_problems, rules)
    labels = labels_of(data, rules, lambda: labels_for(train.texts, rules.language))
    kept = [row for i, row in enumerate(valid_rows) if i not in valid_problems]
    return (
        train,
        valid,
        Language(rules.language, labels, kept, rules.symbols),
        np.delete(origins, list(problems)),
    )


def rules_for(data: Data, rows: Sequence[Utterance], frame_seconds: float) -> Rules:
    letters = frozenset(read_alphabet(Path(data.alphabet))) if data.alphabet else None
    return Rules(language_of(rows, data.language), letters, data.max_seconds, frame_seconds)


def labels_of(data: Data, rules: Rules, chosen: Callable[[], list[str]]) -> Alphabet:
    """The declared alphabet, or else the `chosen` one."""
    if not data.alphabet:
        return Alphabet(chosen())
    return Alphabet(x for x in read_alphabet(Path(data.alphabet)) if x != SPACE or rules.language not in UNSPACED)


def choose_labels(texts: list[str], language: str | None, known: Sequence[str], may_grow: bool) -> list[str]:
    own, letters = alphabet_of(texts, language), set(known)
    if letters.issuperset(own):
        return list(known)
    sample = "".join(texts[:: 1 + len(texts) // SAMPLE]).replace(SPACE, "")
    is_like = (SPACE in own) == (SPACE in letters) and 2 * sum(map(letters.__contains__, sample)) > len(sample)
    return sorted(letters.union(own)) if may_grow and is_like else own


def _joined(parts: Sequence[Corpus]) -> Corpus:
    """One corpus from one for each language."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(part.speakers.max(initial=-1) + 1 for part in parts)])
    return Corpus(
        parts[0].cache,
        np.concatenate([part.spans for part in parts]),
        [text for part in parts for text in part.texts],
        [place for part in parts for place in part.places],
        np.concatenate([np.where(x.speakers < 0, -1, x.speakers + n) for x, n in zip(parts, firsts, strict=False)]),
        np.concatenate([part.weights for part in parts]),
        " ".join(part.fingerprint for part in parts),
        np.repeat(np.arange(len(parts)), [len(part.texts) for part in parts]),
    )


def report_problems(path: Path | None, **parts: tuple[list[Utterance], dict[int, str]]) -> None:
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


def usable(
    cache: Samples,
    rows: list[Utterance],
    sounds: list[Sound],
    spans: np.ndarray,
    problems: dict[int, str],
    rules: Rules,
) -> Corpus:
    kept = [i for i in range(len(rows)) if i not in problems]
    texts, numbers = [rules.clean(rows[i].text) for i in kept], {"": -1}
    speakers = np.array([numbers.setdefault(rows[i].speaker, len(numbers) - 1) for i in kept], np.int64)
    digest = hashlib.sha256()
    for i, text, speaker in zip(kept, texts, speakers, strict=True):
        channel = f"/{rows[i].channel}" if rows[i].channel else ""
        digest.update(f"{sounds[i].origin}{channel} {rows[i].offset} {rows[i].duration} {speaker} {text}\n".encode())
    return Corpus(
        cache, spans[kept], texts, [rows[i].place for i in kept], speakers, np.ones(len(kept)), digest.hexdigest()
    )
