"""Decoded audio on disk: one file of 16-bit samples, and an index of where each utterance lies."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deepspeech.data.sounds import Sound, listen
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.train.store import filling

COMMIT_EVERY = 1000  # utterances
SCHEMA = "CREATE TABLE IF NOT EXISTS clips (key BLOB PRIMARY KEY, start, stop, seconds, identity, origin) WITHOUT ROWID"
LOOKUP = "SELECT start, stop, seconds, identity, origin FROM clips WHERE key = ?"


class AudioCache:
    def __init__(self, folder: Path) -> None:
        self.folder, self.samples_path = folder, folder / "samples-1.pcm"

    def store(self, utterances: Sequence[Utterance], max_seconds: float) -> tuple[list[Sound], np.ndarray]:
        """Decode what is new or changed. Returns each utterance's facts, and its [start, stop] in bytes."""
        sounds, spans = [Sound()] * len(utterances), np.zeros((len(utterances), 2), np.int64)
        with filling(self.folder / "index-1.sqlite", "lock", SCHEMA) as index, self.samples_path.open("ab") as file:
            index.execute("DELETE FROM clips WHERE stop > ?", [file.tell()])
            missing = []
            for i, key in enumerate(map(_key, utterances)):
                if row := index.execute(LOOKUP, [key]).fetchone():
                    spans[i], sounds[i] = row[:2], Sound(*row[2:])
                else:
                    missing.append((i, key))

            def commit() -> None:  # the index must never name samples that a crash could lose
                file.flush()
                os.fsync(file.fileno())
                index.commit()

            for done, (at, sound, samples) in enumerate(listen([utterances[i] for i, _ in missing], max_seconds), 1):
                (i, key), span = missing[at], (file.tell(), file.tell() + len(samples))
                spans[i], sounds[i] = span, sound
                if file.write(samples):
                    index.execute("REPLACE INTO clips VALUES (?, ?, ?, ?, ?, ?)", [key, *span, *sound[:3]])
                if done % COMMIT_EVERY == 0:
                    commit()
            commit()
        return sounds, spans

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
            for row, (start, stop) in zip(samples, spans.tolist(), strict=True):
                file.seek(start)
                if file.readinto(row[: (stop - start) // 2].data) != stop - start:
                    raise InputError(f"{self.samples_path}: the cache was cut short during the run")
        return samples


def _key(utterance: Utterance) -> bytes | None:
    try:
        status = Path(utterance.audio).stat()
    except OSError:
        return None
    facts = (
        utterance.audio,
        status.st_size,
        status.st_mtime_ns,
        utterance.offset,
        utterance.duration,
        utterance.problem,
    )
    return hashlib.blake2b(ascii(facts).encode(), digest_size=16).digest()
