"""Batches from shards, read as the run goes.

Each epoch, the shards are shuffled and dealt to the ranks. A rank reads a few of its own side by side into a pool of
clips, and cuts that into batches by length while the next pool is decoded. One that reaches the end of its share
goes on to its next epoch, so that no rank runs out before another.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import batched, chain, count, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.augment import Augment
from deepspeech.data import Utterance
from deepspeech.data.checks import find_problems, write_problems
from deepspeech.data.shards import records
from deepspeech.data.shards.common import Record, Shard
from deepspeech.data.sounds import MAX_THREADS, decode_records
from deepspeech.data.sources import without_speaker_names
from deepspeech.errors import InputError
from deepspeech.model.network import Network
from deepspeech.parallel import available_cores, process_pool
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.config import Trainer
from deepspeech.training.corpus import MAX_BAD_SHARE, Corpus, usable
from deepspeech.training.parallel.world import World
from deepspeech.training.sources import Batch, State
from deepspeech.training.sources.audio import AudioSource
from deepspeech.training.streamed import Streamed

SIDE_BY_SIDE = 8  # shards
POOL_BATCHES, MAX_POOL_SECONDS, MAX_POOL_BYTES = 32, 4 * 3600, 5e8
JOB_ROWS = 32
EMPTY_EPOCHS = 10  # in a row, before a rank gives up
NAMED = 10  # skipped rows that the log names
JUDGED_ROWS, JUDGED_SHARDS = 1000, 3  # rows read, and shards lost, before too many can end the run
log = logging.getLogger(__name__)


class Bookmark(NamedTuple):
    """Where a rank is: the start of its pool, and the batches that it has taken from that."""

    epoch: int = 0
    group: int = 0  # of shards that are read side by side
    record: int = 0  # in that group
    batch: int = 0


class Pool(NamedTuple):
    place: Bookmark
    shares: np.ndarray  # of the rank's epoch, at its start and its end
    corpus: Corpus


class InMemory:
    """A pool's 16-bit samples, read as a cache's are."""

    def __init__(self, clips: Sequence[bytes]) -> None:
        edges = np.cumsum([0, *map(len, clips)])
        self.spans, self.folder = np.stack([edges[:-1], edges[1:]], 1), Path()
        self._clips = {start: clip for start, clip in zip(edges.tolist(), clips, strict=False) if clip}

    def expect(self, spans: np.ndarray) -> None:
        pass

    def read(self, spans: np.ndarray, size: int) -> np.ndarray:
        samples = np.zeros((len(spans), size), "<i2")
        for row, (start, stop) in zip(samples, spans.tolist(), strict=True):
            row[: (stop - start) // 2] = np.frombuffer(self._clips[start], "<i2")
        return samples


class ShardSource:
    def __init__(
        self,
        data: Streamed,
        alphabets: Sequence[Alphabet],
        network: Network,
        augment: Augment,
        trainer: Trainer,
        world: World,
    ) -> None:
        self.state, self.fingerprint, self.epochs = State(), data.fingerprint, 0.0
        self._data, self._world, self._seed = data, world, trainer.seed
        self._letters = alphabets[0].characters
        self._for_pool = (alphabets, network, augment, trainer, World(world.device))
        self._pool_rows = max(int(min(POOL_BATCHES * trainer.seconds_a_batch, MAX_POOL_SECONDS) / data.mean_seconds), 1)
        self._decoders = process_pool(min(max(available_cores() // world.local_size - 1, 1), MAX_THREADS))
        self._reader, self._rows_read, self._rows_skipped = ThreadPoolExecutor(1), 0, 0
        self._shards_opened = self._shards_lost = 0
        self._coming: Future[Pool] | None = None

    def next(self, rng: np.random.Generator, strength: float) -> Batch:
        (rank, ranks), split = self._world.shard, self._world.split
        if self._coming is None:
            saved = self.state.places  # with another number of ranks, the epoch starts again
            start = Bookmark(*saved[rank]) if len(saved) == ranks else Bookmark(self.state.epoch)
            self._pools = self._read(start._replace(batch=0))
            self._coming = self._reader.submit(next, self._pools)
            self._take_pool(start.batch)
        while self._source.state.batch >= self._batches:
            self._take_pool(0)
        batch, pool = self._source.next(rng, strength), self._pool
        places = np.zeros((ranks, len(Bookmark._fields)), np.int64)
        places[rank] = pool.place._replace(batch=self._source.state.batch)
        done = pool.place.epoch + np.interp(self._source.state.batch, (0, self._batches), pool.shares)
        own: list[float] = [batch.total_labels, batch.audio_seconds, float(done), *places.ravel().tolist()]
        sums = np.array(self._world.add_up(own)) / split
        self.epochs = float(sums[2]) / ranks
        self.state = State(int(self.epochs - 1e-9), 0, sums[3:].astype(int).reshape(places.shape).tolist())
        return batch._replace(total_labels=int(sums[0]), audio_seconds=float(sums[1]))

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)
        self._reader.shutdown(cancel_futures=True)

    def _take_pool(self, taken: int) -> None:
        assert self._coming
        self._pool = pool = self._coming.result()
        self._source = AudioSource(pool.corpus, *self._for_pool)
        seed = np.random.default_rng([*pool.place, self._world.shard[0]]).integers(1 << 30)
        self._source.state = State(int(seed), taken)  # its epoch picks the order of its batches
        self._batches = len(self._source.plans)
        self._coming = self._reader.submit(next, self._pools)

    def _read(self, start: Bookmark) -> Iterator[Pool]:
        last_used = start.epoch
        for epoch in count(start.epoch):
            for pool in self._epoch(start if epoch == start.epoch else Bookmark(epoch)):
                last_used = epoch
                yield pool
            if epoch - last_used > EMPTY_EPOCHS:
                raise InputError(f"rank {self._world.rank} finds no usable row in its share of the shards")

    def _epoch(self, start: Bookmark) -> Iterator[Pool]:
        shards, deals_rows = self._own_shards(start.epoch)
        for number, group in islice(enumerate(batched(shards, SIDE_BY_SIDE)), start.group, None):
            self._shards_opened += len(group)
            at = start.record if number == start.group else 0
            stream: Iterator[tuple[Record, float]] = islice(self._side_by_side(group, deals_rows), at, None)
            while taken := _take(stream, self._pool_rows):
                following = list(islice(stream, 1))
                read = np.array([taken[0][1], following[0][1] if following else len(group)])
                corpus = self._decoded([record for record, _ in taken], is_first_epoch=not start.epoch)
                if corpus.texts:
                    yield Pool(Bookmark(start.epoch, number, at), (number * SIDE_BY_SIDE + read) / len(shards), corpus)
                stream, at = chain(following, stream), at + len(taken)

    def _own_shards(self, epoch: int) -> tuple[list[Shard], bool]:
        """With fewer shards than ranks, each rank gets all of them, and rows are dealt instead."""
        rng, weights, (rank, ranks) = np.random.default_rng([self._seed, epoch]), self._data.weights, self._world.shard
        repeats = (weights + rng.random(len(weights))).astype(np.int64)
        order = rng.permutation(np.repeat(np.arange(len(weights)), repeats if repeats.any() else 1))
        deals_rows = len(order) < ranks
        return [self._data.shards[i] for i in (order if deals_rows else order[rank::ranks])], deals_rows

    def _side_by_side(self, group: Sequence[Shard], deals_rows: bool) -> Iterator[tuple[Record, float]]:
        """Each record, and how many of the shards have been read with it."""
        shares, (rank, ranks) = [0.0] * len(group), self._world.shard if deals_rows else (0, 1)
        for turn in zip_longest(*(islice(records(shard, with_audio=True), rank, None, ranks) for shard in group)):
            for i, record in enumerate(turn):
                if record:
                    shares[i] = record.share
                    yield record, sum(shares)

    def _decoded(self, taken: list[Record], is_first_epoch: bool) -> Corpus:
        data, rows = self._data, without_speaker_names([record.row for record in taken])
        decode = partial(decode_records, keep_seconds=data.rules.max_seconds)
        sounds, clips = zip(*chain.from_iterable(self._decoders.map(decode, batched(taken, JOB_ROWS))), strict=True)
        problems = find_problems(rows, sounds, data.rules, data.held_out, may_repeat=True)
        for i, row in enumerate(rows):
            if i not in problems and (foreign := set(data.rules.clean(row.text)) - self._letters):
                problems[i] = f"no sampled row had {' '.join(sorted(foreign))}; list all letters in data.alphabet"
        self._skip([(rows[i], problem) for i, problem in problems.items()], len(rows), is_first_epoch)
        store = InMemory(clips)
        return usable(store, rows, list(sounds), store.spans, problems, data.rules)

    def _skip(self, skipped: list[tuple[Utterance, str]], rows: int, is_first_epoch: bool) -> None:
        listing = self._data.listing
        lost = [(row, problem) for row, problem in skipped if not row.line]  # each is the rest of a shard
        listed = skipped if is_first_epoch else lost
        for number, (row, problem) in enumerate(listed, self._rows_skipped):
            if number < NAMED or not row.line:
                log.log(logging.WARNING if row.line else logging.ERROR, "%s is skipped: %s", row.place, problem)
        if listed:
            write_problems(listing, listed, append=True)
        self._rows_read, self._rows_skipped = self._rows_read + rows, self._rows_skipped + len(skipped)
        self._shards_lost += len(lost)
        if self._shards_lost > max(MAX_BAD_SHARE * self._shards_opened, JUDGED_SHARDS):
            raise InputError(f"over a fifth of the shards cannot be read; {listing} lists them")
        if self._rows_read >= JUDGED_ROWS and self._rows_skipped > MAX_BAD_SHARE * self._rows_read:
            raise InputError(f"over a fifth of the training rows are unusable; {listing} lists them")


def _take(stream: Iterator[tuple[Record, float]], rows: int) -> list[tuple[Record, float]]:
    taken, size = [], 0
    for entry in islice(stream, rows):
        taken.append(entry)
        if (size := size + len(entry[0].data or b"")) > MAX_POOL_BYTES:
            break
    return taken
