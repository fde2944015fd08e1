"""Distillation: another model's outputs for the clean clips, computed once, as soft targets."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

import numpy as np
import torch
from torch import Tensor

from deepspeech.acoustic import Batching
from deepspeech.acoustic.opening import open_model
from deepspeech.data.sounds import FULL_SCALE
from deepspeech.errors import InputError
from deepspeech.model.front_end import within
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked
from deepspeech.text import BLANK
from deepspeech.training.corpus import Corpus
from deepspeech.training.store import filling, reading

NAME = "teacher-1.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, probs)"
COMMIT_EVERY = 100  # utterances
LEAST_SHARED = 0.95  # of the transcripts' characters, which the teacher must be able to write


class SoftTargets:
    """Stored beside the decoded audio, under a hash of the teacher, the alphabet and the clip's samples."""

    def __init__(self, model: str, corpus: Corpus, labels: Sequence[str], device: torch.device) -> None:
        acoustic, folder, _ = open_model(model, str(device), None)
        if acoustic.settings.is_hybrid:
            raise InputError(f"{model}: a hybrid model cannot be a teacher")
        known = [label.lower() for label in acoustic.settings.labels]
        text = "".join(corpus.texts[:: 1 + len(corpus.texts) // 10_000])
        if sum(map(set(known).__contains__, text)) < LEAST_SHARED * len(text):
            raise InputError(f"teacher.model: {model} lacks too many of the transcripts' letters")
        # What the student cannot write, it should leave blank.
        merging = np.eye(len(labels), dtype=np.float32)[[labels.index(x if x in labels else BLANK) for x in known]]
        identity = hashlib.blake2b(ascii((replace(acoustic.settings, lm=None, alpha=0, beta=0), labels)).encode())
        for path in folder.network_files() if folder else []:
            identity.update(path.read_bytes())

        def samples(i: int) -> np.ndarray:
            return corpus.cache.read(corpus.spans[i : i + 1], int(lengths[i]))[0]

        def key(i: int) -> bytes:
            return hashlib.blake2b(samples(i).data, digest_size=16, key=identity.digest()).digest()

        def outputs(rows: Sequence[int]) -> list[tuple[bytes, bytes]]:
            clips = [samples(i) / np.float32(FULL_SCALE) for i in rows]
            emissions = acoustic.many(clips) if isinstance(acoustic, Batching) else map(acoustic, clips)
            probs = ((np.exp(log_probs) @ merging).astype("<f2").tobytes() for log_probs in emissions)
            return [(self._keys[i], data) for i, data in zip(rows, probs, strict=True)]

        self._path, self._labels, self._device = corpus.cache.folder / NAME, len(labels), device
        lengths = corpus.samples
        self._keys = list(ordered_map(key, range(len(lengths)), available_cores()))
        with filling(self._path, f"{NAME}.lock", SCHEMA) as store:
            stored = {row[0] for row in store.execute("SELECT key FROM outputs")}
            missing = [i for i in np.argsort(lengths).tolist() if self._keys[i] not in stored]
            jobs = list(batched(missing, COMMIT_EVERY))
            done = ordered_map(outputs, jobs, available_cores() if acoustic.one_core else 1)
            for rows in tracked(done, len(jobs), "Running the teacher"):
                store.executemany("REPLACE INTO outputs VALUES (?, ?)", rows)
                store.commit()

    def batch(self, indices: Sequence[int], frames: Sequence[int], size: int) -> Tensor:
        """[batch, size, labels] probabilities, each clip retimed to its `frames`, and zero past them."""
        with reading(self._path) as store:
            query = "SELECT probs FROM outputs WHERE key = ?"
            stored = [store.execute(query, [self._keys[i]]).fetchone()[0] for i in indices]
        if not stored:
            return torch.zeros(len(frames), size, self._labels, device=self._device)
        probs = torch.frombuffer(bytearray().join(stored), dtype=torch.float16).view(-1, self._labels)
        own, wanted = np.array([[len(data) // (2 * self._labels)] for data in stored]), np.array(frames)[:, None]
        places = ((np.arange(size) + 0.5) * own / np.maximum(wanted, 1) - 0.5).clip(0, own - 1)
        before, first = places.astype(np.int64), own.cumsum(0) - own
        parts = (first + before, first + np.minimum(before + 1, own - 1), places - before, np.arange(size) < wanted)
        earlier, later, share, inside = (torch.from_numpy(x).to(self._device, non_blocking=True) for x in parts)
        probs = probs.to(self._device, non_blocking=True).float()
        return probs[earlier].lerp_(probs[later], share.float()[..., None]) * inside[..., None]


def divergence(log_probs: Tensor, targets: Tensor, frames: Tensor) -> Tensor:
    """Each clip's Kullback-Leibler divergence from the targets, summed over its frames."""
    per_frame = (torch.xlogy(targets, targets) - targets * log_probs).sum(2)
    return (per_frame * within(frames, log_probs.shape[1])).sum(1)
