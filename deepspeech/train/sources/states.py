"""Batches from a frozen encoder's stored states: those of each clip as it is, and of a few augmented draws of it."""

import hashlib
import logging
import shutil
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from deepspeech.folder.encoders import digest
from deepspeech.progress import tracked
from deepspeech.train.sources.audio import AudioSource, Inputs
from deepspeech.train.sources.plans import Plan, plan_batches
from deepspeech.train.store import filling, reading

SCHEMA = "CREATE TABLE IF NOT EXISTS states (key INTEGER PRIMARY KEY, has_speech, data)"
DTYPE = np.dtype("<f2")
BATCH_SECONDS = 60  # while encoding
log = logging.getLogger(__name__)


class StateSource(AudioSource):
    """Each epoch takes every clip's next draw. The first draw is not augmented."""

    def __init__(self, *arguments: Any, draws: int) -> None:
        super().__init__(*arguments)
        everything, rng = np.arange(len(self.corpus.texts)), np.random.default_rng([self.trainer.seed, 2])
        self._first_draw = rng.integers(1 << 30, size=len(everything))
        self._drawn_frames = np.stack(
            [self.corpus.frames, *(AudioSource._frames(self, everything, 0, rng) for _ in range(draws - 1))]
        )
        adapters = digest({name: x.cpu().numpy() for name, x in self.front_end.state_dict().items()})
        facts = (self.fingerprint, str(self.front_end.pretrained), adapters, asdict(self.augment), self.trainer.seed)
        self._path = (
            self.corpus.cache.folder / f"states-1-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]}.sqlite"
        )

    @property
    def size(self) -> int:
        """In bytes, once it is full."""
        return int(self.front_end.states(self._drawn_frames).sum()) * self.front_end.width * DTYPE.itemsize

    def fits_on_disk(self) -> bool:
        held = self._path.stat().st_size if self._path.exists() else 0
        return self.size - held < 0.9 * shutil.disk_usage(self._path.parent).free

    def fill(self) -> None:
        """Encode what is missing. Each batch is stored as it is done, so a kill loses only one."""
        count = len(self.corpus.texts)
        with filling(self._path, f"{self._path.name}.lock", SCHEMA) as store:
            stored = {key for (key,) in store.execute("SELECT key FROM states")}
            missing = []
            for draw, frames in enumerate(self._drawn_frames):
                rng = np.random.default_rng([self.trainer.seed, draw, 3])
                order = rng.permutation(count)  # so that each draw's babble has other voices
                plans = plan_batches(order, frames[order], BATCH_SECONDS)
                missing += [
                    (draw, n, plan) for n, plan in enumerate(plans) if draw * count + plan.indices[0] not in stored
                ]
            for draw, number, plan in tracked(missing, len(missing), "Encoding"):
                random = np.random.default_rng([self.trainer.seed, draw, number, 4]) if draw else None
                states, lengths, has_speech = super()._inputs(plan, random)
                for i, row, length, speaks in zip(plan.indices, states, lengths.tolist(), has_speech, strict=True):
                    data = row[:length].to("cpu", torch.float16).numpy().tobytes()
                    store.execute("REPLACE INTO states VALUES (?, ?, ?)", [draw * count + int(i), bool(speaks), data])
                store.commit()

    def _draws(self, indices: np.ndarray, epoch: int) -> np.ndarray:
        return (self._first_draw[indices] + epoch) % len(self._drawn_frames)

    def _frames(self, indices: np.ndarray, epoch: int, rng: np.random.Generator) -> np.ndarray:
        return self._drawn_frames[self._draws(indices, epoch), indices]

    def _expect(self, plan: Plan) -> None:
        pass

    def _inputs(self, plan: Plan, rng: np.random.Generator | None = None, strength: float = 1.0) -> Inputs:
        rows, width = max(len(plan.indices), 1), self.front_end.width
        states, lengths = np.zeros((rows, self.front_end.states(plan.size), width), DTYPE), np.zeros(rows, np.int64)
        draws, has_speech = 0 if rng is None else self._draws(plan.indices, self.state.epoch), np.zeros(rows, bool)
        with reading(self._path) as store:
            for i, key in enumerate((draws * len(self.corpus.texts) + plan.indices).tolist()):
                has_speech[i], data = store.execute(
                    "SELECT has_speech, data FROM states WHERE key = ?", [key]
                ).fetchone()
                clip = np.frombuffer(data, DTYPE).reshape(-1, width)
                states[i, : len(clip)], lengths[i] = clip, len(clip)
        return Inputs(
            torch.from_numpy(states).to(self.device).float(), torch.from_numpy(lengths).to(self.device), has_speech
        )
