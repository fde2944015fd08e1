"""A training set of shards that is too large to cache: what a run must know of it, from a sample."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from deepspeech.data import Utterance, read_data
from deepspeech.data.checks import Rules, find_problems, text_problem
from deepspeech.data.shards import is_shards, list_shards, records, sample_records
from deepspeech.data.shards.common import Shard
from deepspeech.data.sounds import Sound, decode_records
from deepspeech.errors import InputError
from deepspeech.training.cache import AudioCache
from deepspeech.training.config import Config, Data
from deepspeech.training.corpus import Corpora, Language, choose_labels, labels_of, report_problems, rules_for, usable

STREAMED_BYTES = 2e9  # of shards, from which a run streams unless data.stream says otherwise
TIMED_ROWS = 4  # of each sampled shard
log = logging.getLogger(__name__)


@dataclass
class Streamed:
    shards: list[Shard]
    weights: np.ndarray  # how many times an epoch each is heard
    rules: Rules
    held_out: list[tuple[Utterance, Sound]]
    sample: list[str]  # of its texts
    mean_seconds: float
    hours: float  # estimated
    listing: Path  # of the rows that are skipped

    @property
    def fingerprint(self) -> str:
        names = [(PurePosixPath(shard.url.partition("?")[0]).name, shard.size) for shard in self.shards]
        return hashlib.sha256(ascii(names).encode()).hexdigest()

    def texts_in(self, language: int, all_of_them: bool = True) -> Iterator[str]:
        if not all_of_them:
            return iter(self.sample)
        rows = (record.row for shard in self.shards for record in records(shard, with_audio=False))
        return (text for row in rows if not text_problem(text := self.rules.clean(row.text), self.rules))

    def __str__(self) -> str:
        return f"{len(self.shards):,} shard(s) of about {self.hours:,.1f} h, streamed"


def shards_to_stream(config: Config) -> list[list[Shard]] | None:
    """Those of each training source, or None if the run is to cache its audio."""
    data = config.data
    obstacles = {
        "every training source to be shards": not all(map(is_shards, data.train)),
        "no teacher, data.by_speaker or data.languages": config.teacher.model or data.by_speaker or data.languages,
        "data.gamma=1": data.gamma != 1,
    }
    obstacle = next((name for name, stands in obstacles.items() if stands), None)
    if data.stream and obstacle:
        raise InputError(f"data.stream needs {obstacle}")
    if obstacle or data.stream is False:
        return None
    sources = list(map(list_shards, data.train))
    return sources if data.stream or sum(x.size for shards in sources for x in shards) >= STREAMED_BYTES else None


def load_streamed(
    sources: list[list[Shard]], data: Data, out: Path, known: Sequence[str], frame_seconds: float, rank: int
) -> Corpora:
    shards = [shard for source in sources for shard in source]
    sampled = [(shard, found) for source in sources for shard, found in sample_records(source) if found]
    rows = [record.row for _, found in sampled for record in found]
    rules = rules_for(data, rows, frame_seconds)
    texts = [text for row in rows if not row.problem and not text_problem(text := rules.clean(row.text), rules)]
    sounds = [sound for _, found in sampled for sound, _ in decode_records(found[:TIMED_ROWS], 0)]
    if not texts or not (seconds := [sound.seconds for sound in sounds if not sound.problem]):
        first = f". The first, {rows[0].place}: {find_problems(rows[:1], sounds[:1], rules).get(0)}" if rows else ""
        raise InputError(f"{data.train[0]}: no row is usable{first}")
    rows_a_byte = len(rows) / max(sum(shard.size * found[-1].share for shard, found in sampled), 1)
    hours = rows_a_byte * sum(shard.size for shard in shards) * float(np.mean(seconds)) / 3600

    cache, valid_rows = AudioCache.of(data, out), read_data(*data.valid)
    valid_sounds, spans = cache.store(valid_rows, data.max_seconds)
    problems = find_problems(valid_rows, valid_sounds, rules)
    report_problems(None if rank else out / "skipped.tsv", validation=(valid_rows, problems))
    labels = labels_of(data, rules, lambda: choose_labels(texts, rules.language, known, may_grow=True))
    train = Streamed(
        shards,
        np.repeat(data.weights or [], list(map(len, sources))),
        rules,
        [] if data.valid == data.train else list(zip(valid_rows, valid_sounds, strict=True)),
        texts,
        float(np.mean(seconds)),
        hours,
        out / f"skipped-{rank}.tsv",
    )
    kept = [row for i, row in enumerate(valid_rows) if i not in problems]
    valid = usable(cache, valid_rows, valid_sounds, spans, problems, rules)
    return Corpora(train, valid, [Language(rules.language, labels, kept, rules.symbols)])
