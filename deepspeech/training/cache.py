"""Decoded audio on disk: one file of 16-bit samples, and an index of where each utterance lies."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from deepspeech.data.shards.members import stamp_of
from deepspeech.data.sounds import Sound, checksum, decode
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.training.config import Data
from deepspeech.training.store import filling

IDENTITY = 2  # the version of how a clip's identity is hashed; clips are decoded again when it changes
COMMIT_EVERY = 1000  # utterances
TOKEN_BYTES = 16  # random, at the start of the samples: they tell one such file from another that takes its name
SCHEMA = (
    "CREATE TABLE IF NOT EXISTS clips (key BLOB PRIMARY KEY, stamp, start, stop, seconds, identity, origin) "
    "WITHOUT ROWID"
)
LOOKUP = "SELECT stamp, start, stop, seconds, identity, origin FROM clips WHERE key = ?"


class AudioCache:
    def __init__(self, folder: Path) -> None:
        self.folder, self.samples_path, self._token = folder, folder / "samples-2.pcm", b""

    @staticmethod
    def of(data: Data, out: Path) -> "AudioCache":
        return AudioCache(Path(data.cache) if data.cache else out / "cache")

    def store(self, utterances: Sequence[Utterance], max_seconds: float) -> tuple[list[Sound], np.ndarray]:
        """Decode what is new or changed. Returns each utterance's facts, and its [start, stop] in bytes."""
        sounds, spans = [Sound()] * len(utterances), np.zeros((len(utterances), 2), np.int64)
        with filling(self.folder / "index-2.sqlite", "lock", SCHEMA) as index, self.samples_path.open("a+b") as file:
            self._forget_lost(index, file)
            missing, origin_of = [], cache(checksum)
            for i, utterance in enumerate(utterances):
                key, stamp = _key(utterance, self._token), stamp_of(utterance.audio)
                row = index.execute(LOOKUP, [key]).fetchone()
                if row and (row[0] == stamp or row[-1] == origin_of(utterance.audio)):
                    spans[i], sounds[i] = row[1:3], Sound(*row[3:])
                    if row[0] != stamp:  # the same bytes, copied or touched
                        index.execute("UPDATE clips SET stamp = ? WHERE key = ?", [stamp, key])
                else:
                    missing.append((i, key, stamp))

            def commit() -> None:  # the index must never name samples that a crash could lose
                file.flush()
                os.fsync(file.fileno())
                index.commit()

            for done, (at, sound, samples) in enumerate(decode([utterances[i] for i, *_ in missing], max_seconds), 1):
                (i, key, stamp), span = missing[at], (file.tell(), file.tell() + len(samples))
                spans[i], sounds[i] = span, sound
                if file.write(samples):
                    index.execute("REPLACE INTO clips VALUES (?, ?, ?, ?, ?, ?, ?)", [key, stamp, *span, *sound[:3]])
                if done % COMMIT_EVERY == 0:
                    commit()
            commit()
        return sounds, spans

    def _forget_lost(self, index: sqlite3.Connection, file: BinaryIO) -> None:
        """Drop the rows past the end of the samples for good, before others take their place. Seeks to that end."""
        size = file.seek(0, os.SEEK_END)
        index.execute("DELETE FROM clips WHERE stop > ?", [size])
        index.commit()
        if size < TOKEN_BYTES:
            file.write(os.urandom(TOKEN_BYTES))
        file.seek(0)
        self._token = file.read(TOKEN_BYTES)
        file.seek(0, os.SEEK_END)

    def expect(self, spans: np.ndarray) -> None:
        """Have the system fetch these from the disk while the present step runs."""
        if hasattr(os, "posix_fadvise"):
            with naming_errors(self.samples_path), self.samples_path.open("rb", buffering=0) as file:
                for start, stop in spans.tolist():
                    os.posix_fadvise(file.fileno(), start, stop - start, os.POSIX_FADV_WILLNEED)

    def read(self, spans: np.ndarray, size: int) -> np.ndarray:
        """[len(spans), size] samples, padded with zeros. Unlike mapping, reading leaves nothing in memory."""
        samples = np.zeros((len(spans), size), "<i2")
        with naming_errors(self.samples_path), self.samples_path.open("rb", buffering=0) as file:
            if file.read(TOKEN_BYTES) != self._token:
                raise InputError(f"{self.samples_path}: the cache was replaced during the run; run the command again")
            for row, (start, stop) in zip(samples, spans.tolist(), strict=True):
                file.seek(start)
                if file.readinto(row[: (stop - start) // 2].data) != stop - start:
                    raise InputError(f"{self.samples_path}: the cache was cut short during the run")
        return samples


def _key(row: Utterance, token: bytes) -> bytes:
    facts = (row.audio, row.channel, row.offset, row.duration, row.problem, IDENTITY)
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16, key=token).digest()
