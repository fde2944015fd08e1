"""What a teacher gives for each clean clip, computed once, and retimed to the clip as it is augmented."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from deepspeech.acoustic.opening import Model
from deepspeech.data.sounds import FULL_SCALE
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked
from deepspeech.training.corpus import Corpus
from deepspeech.training.store import filling, reading

NAME = "teacher-2.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS targets (key BLOB PRIMARY KEY, frames, data)"
COMMIT_EVERY = 100  # utterances


class Lesson(NamedTuple):
    """One kind of target."""

    name: str  # all that decides it, beside the teacher and the clip
    dtype: torch.dtype  # of the arrays
    compute: Callable[[list[np.ndarray]], list[np.ndarray]]  # clips -> [frames, width] for each


class Targets:
    """Stored beside the decoded audio, under a hash of the teacher, the lesson and the clip's samples."""

    def __init__(self, teacher: Model, lesson: Lesson, corpus: Corpus, device: torch.device) -> None:
        settings = replace(teacher.acoustic.settings, lm=None, alpha=0, beta=0)
        identity = hashlib.blake2b(ascii((settings, lesson.name)).encode())
        for path in teacher.folder.network_files() if teacher.folder else []:
            identity.update(path.read_bytes())

        def samples(i: int) -> np.ndarray:
            return corpus.cache.read(corpus.spans[i : i + 1], int(lengths[i]))[0]

        def key(i: int) -> bytes:
            return hashlib.blake2b(samples(i).data, digest_size=16, key=identity.digest()).digest()

        def computed(rows: Sequence[int]) -> list[tuple[bytes, int, bytes]]:
            targets = lesson.compute([samples(i) / np.float32(FULL_SCALE) for i in rows])
            return [(self._keys[i], len(x), x.tobytes()) for i, x in zip(rows, targets, strict=True)]

        self._path, self._dtype, self._device = corpus.cache.folder / NAME, lesson.dtype, device
        lengths = corpus.samples
        self._keys = list(ordered_map(key, range(len(lengths)), available_cores()))
        with filling(self._path, f"{NAME}.lock", SCHEMA) as store:
            stored = {row[0] for row in store.execute("SELECT key FROM targets")}
            missing = [i for i in np.argsort(lengths).tolist() if self._keys[i] not in stored]
            jobs = list(batched(missing, COMMIT_EVERY))
            done = ordered_map(computed, jobs, available_cores() if teacher.acoustic.one_core else 1)
            for rows in tracked(done, len(jobs), "Running the teacher"):
                store.executemany("REPLACE INTO targets VALUES (?, ?, ?)", rows)
                store.commit()

    def batch(self, indices: Sequence[int], frames: Sequence[int], size: int) -> Tensor:
        """[batch, size, width] for one clip or more, each retimed to its `frames`, and zero past them."""
        with reading(self._path) as store:
            query = "SELECT frames, data FROM targets WHERE key = ?"
            counts, data = zip(*(store.execute(query, [self._keys[i]]).fetchone() for i in indices), strict=True)
        targets = torch.frombuffer(bytearray().join(data), dtype=self._dtype).view(sum(counts), -1)
        own, wanted = np.array(counts)[:, None], np.array(frames)[:, None]
        places = ((np.arange(size) + 0.5) * own / np.maximum(wanted, 1) - 0.5).clip(0, own - 1)
        before, first = places.astype(np.int64), own.cumsum(0) - own
        parts = (first + before, first + np.minimum(before + 1, own - 1), places - before, np.arange(size) < wanted)
        earlier, later, share, inside = (torch.from_numpy(x).to(self._device, non_blocking=True) for x in parts)
        targets = targets.to(self._device, non_blocking=True).float()
        return targets[earlier].lerp_(targets[later], share.float()[..., None]) * inside[..., None]
