"""Batches from a frozen encoder's stored states: those of each clip as it is, and of a few augmented draws of it."""

import hashlib
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from deepspeech.folder.encoders import digest
from deepspeech.folder.runtime import open_session
from deepspeech.model.export import encoder_graph
from deepspeech.model.network import Network
from deepspeech.parallel import ordered_map
from deepspeech.progress import tracked
from deepspeech.training.sources.audio import AudioSource, Inputs
from deepspeech.training.sources.plans import Plan, plan_batches
from deepspeech.training.store import filling, reading

SCHEMA = "CREATE TABLE IF NOT EXISTS states (key INTEGER PRIMARY KEY, has_speech, data)"
DTYPE = np.dtype("<f2")
BATCH_SECONDS = 60  # while encoding
IDLE_SECONDS = 24 * 3600  # since a file of states was last read, after which no run is taken to be using it
log = logging.getLogger(__name__)


class Int8Encoder:
    """The encoder as recognition runs it, which on a CPU is also over twice as fast as PyTorch."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._session: Any = None

    def open(self) -> None:
        self._session = self._session or open_session(*encoder_graph(self._network))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(self._session.run(None, {"features": features})[0])


class StateSource(AudioSource):
    """Each epoch takes every clip's next draw. Of several, the first is not augmented."""

    def __init__(self, *arguments: Any, draws: int) -> None:
        super().__init__(*arguments)
        everything, rng = np.arange(len(self.corpus.texts)), np.random.default_rng([self.trainer.seed, 2])
        self._first_draw = rng.integers(1 << 30, size=len(everything))
        self._plain_draws = int(draws > 1)
        augmented = [AudioSource._frames(self, everything, 0, rng) for _ in range(draws - self._plain_draws)]
        self._drawn_frames = np.stack([self.corpus.frames] * self._plain_draws + augmented)
        adapters = digest({name: x.cpu().numpy() for name, x in self.front_end.state_dict().items()})
        sounds = [x for part in self.augment.active() for x in vars(part).values() if isinstance(x, torch.Tensor)]
        drawn = (asdict(self.augment), [digest({"": x.numpy()}) for x in sounds], self.trainer.seed, self._plain_draws)
        facts = (self.fingerprint, str(self.front_end.pretrained), adapters, drawn)
        self._path = (
            self.corpus.cache.folder / f"states-1-{hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]}.sqlite"
        )

    @property
    def size(self) -> int:
        """In bytes, once it is full."""
        return int(self.front_end.states(self._drawn_frames).sum()) * self.front_end.width * DTYPE.itemsize

    def make_room(self, budget: float) -> None:
        """Delete the states that other runs left, the longest unused first, until all fit in `budget` bytes."""
        self._note_use()
        with suppress(OSError):  # another rank may be doing the same
            others = {path: path.stat() for path in self._path.parent.glob("states-*.sqlite") if path != self._path}
            excess = self.size + sum(stat.st_size for stat in others.values()) - budget
            for path, stat in sorted(others.items(), key=lambda item: item[1].st_mtime):
                if excess > 0 and time.time() - stat.st_mtime > IDLE_SECONDS:
                    path.unlink()
                    excess -= stat.st_size

    def _note_use(self) -> None:
        with suppress(OSError):
            os.utime(self._path)

    def fits_on_disk(self) -> bool:
        held = self._path.stat().st_size if self._path.exists() else 0
        return self.size - held < 0.9 * shutil.disk_usage(self._path.parent).free

    def fill(self, encode: Int8Encoder) -> None:
        """Encode what is missing. Each batch is stored as it is done, so a kill loses only those in hand."""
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

            def encoded(job: tuple[int, int, Plan]) -> list[tuple[int, bool, bytes]]:
                draw, number, plan = job
                rng = None if draw < self._plain_draws else np.random.default_rng([self.trainer.seed, draw, number, 4])
                clips, hooks = self._drawn(plan, rng)
                features, frames = self.front_end.extract(clips.x, clips.tensor(clips.lengths), hooks)
                return [
                    (draw * count + i, speaks, encode(row[:length].numpy()).astype(DTYPE).tobytes())
                    for i, speaks, row, length in zip(
                        plan.indices.tolist(), clips.has_speech.tolist(), features, frames.tolist(), strict=True
                    )
                ]

            if missing:
                encode.open()
            threads = torch.get_num_threads()
            torch.set_num_threads(1)  # a batch on each core is faster
            try:
                for rows in tracked(ordered_map(encoded, missing, threads), len(missing), "Encoding"):
                    store.executemany("REPLACE INTO states VALUES (?, ?, ?)", rows)
                    store.commit()
            finally:
                torch.set_num_threads(threads)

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
        self._note_use()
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
