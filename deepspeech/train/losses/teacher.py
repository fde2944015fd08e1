"""Distillation: another model's outputs for the clean clips, computed once, as soft targets."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from deepspeech.acoustic.opening import open_model
from deepspeech.data.sounds import FULL_SCALE
from deepspeech.errors import InputError
from deepspeech.model.front_end import within
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.progress import tracked
from deepspeech.text import BLANK
from deepspeech.train.corpus import Corpus
from deepspeech.train.store import filling, reading

NAME = "teacher-1.sqlite"
SCHEMA = "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, probs)"
COMMIT_EVERY = 100  # utterances
LEAST_SHARED = 0.95  # of the transcripts' characters, which the teacher must be able to write


class SoftTargets:
    """Stored beside the decoded audio, under a hash of the teacher, the alphabet and the clip's samples."""

    def __init__(self, model: str, corpus: Corpus, labels: Sequence[str], device: torch.device) -> None:
        acoustic, folder, _ = open_model(model, str(device), None)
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

        def output(i: int) -> bytes:
            return bytes((np.exp(acoustic(samples(i) / np.float32(FULL_SCALE))) @ merging).astype("<f2").data)

        self._path, self._labels, self._device = corpus.cache.folder / NAME, len(labels), device
        lengths = corpus.samples
        self._keys = list(ordered_map(key, range(len(lengths)), available_cores()))
        with filling(self._path, f"{NAME}.lock", SCHEMA) as store:
            stored = {row[0] for row in store.execute("SELECT key FROM outputs")}
            missing = [i for i, name in enumerate(self._keys) if name not in stored]
            outputs = ordered_map(output, missing, available_cores() if acoustic.one_core else 1)
            for done, probs in enumerate(tracked(outputs, len(missing), "Running the teacher")):
                store.execute("REPLACE INTO outputs VALUES (?, ?)", [self._keys[missing[done]], probs])
                if done % COMMIT_EVERY == 0:
                    store.commit()

    def batch(self, indices: Sequence[int], frames: Sequence[int], size: int) -> Tensor:
        """[batch, size, labels] probabilities, each clip retimed to its `frames`, and zero past them."""
        targets = torch.zeros(len(frames), size, self._labels)
        with reading(self._path) as store:
            for row, i, length in zip(targets, indices, frames, strict=False):
                (data,) = store.execute("SELECT probs FROM outputs WHERE key = ?", [self._keys[i]]).fetchone()
                probs = torch.from_numpy(np.frombuffer(data, "<f2").reshape(-1, self._labels).astype(np.float32))
                if length:
                    row[:length] = torch.nn.functional.interpolate(probs.T[None], length, mode="linear")[0].T
        return targets.to(self._device, non_blocking=True)


def divergence(log_probs: Tensor, targets: Tensor, frames: Tensor) -> Tensor:
    """Each clip's Kullback-Leibler divergence from the targets, summed over its frames."""
    per_frame = (torch.xlogy(targets, targets) - targets * log_probs).sum(2)
    return (per_frame * within(frames, log_probs.shape[1])).sum(1)
