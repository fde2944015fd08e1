"""Room reverberation, from measured or simulated impulse responses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment.transform import Clips, Stage, Transform, between
from deepspeech.data.noise import read_clips
from deepspeech.errors import InputError

LENGTH = 1 << 14  # samples of each response: about a second
ROOMS = 300


@dataclass
class Reverb(Transform):
    stage = Stage.SAMPLES
    path: str | None = None  # an impulse response or a folder of them; with none, rooms are simulated
    rt60: tuple[float, float] = (0.15, 0.8)  # seconds
    direct: tuple[float, float] = (-3.0, 12.0)  # dB of the direct sound over the reverberation

    def prepare(self, device: torch.device) -> None:
        responses = _measured(Path(self.path)) if self.path else self._simulated()
        responses /= np.linalg.norm(responses, axis=1, keepdims=True)
        self._responses = torch.from_numpy(responses).float().to(device)

    def _simulated(self) -> np.ndarray:
        """Polack's model: the direct sound, then noise that decays exponentially, its highs the fastest."""
        rng, seconds = np.random.default_rng(0), np.arange(LENGTH) / SAMPLE_RATE
        decay = 10 ** (-3 * seconds / between(self.rt60, rng, ROOMS))
        white = rng.standard_normal((ROOMS, LENGTH))
        lows, highs = white + np.roll(white, 1, 1), white - np.roll(white, 1, 1)
        tails = (lows * decay + highs * decay**1.5) * (seconds > between((0.002, 0.015), rng, ROOMS))
        tails[:, 0] = np.linalg.norm(tails, axis=1) * 10 ** (between(self.direct, rng, ROOMS)[:, 0] / 20)
        return tails

    def apply(self, clips: Clips, rows: np.ndarray, rng: np.random.Generator) -> None:
        responses = self._responses[clips.tensor(rng.integers(len(self._responses), size=len(rows)))]
        length = clips.x.shape[1]
        # Overlap-add in blocks of one size: PyTorch plans each new FFT size afresh, and long ones slowly.
        blocks = torch.nn.functional.pad(clips.take(rows), (0, -length % LENGTH)).unflatten(1, (-1, LENGTH))
        wet = torch.fft.irfft(torch.fft.rfft(blocks, 2 * LENGTH) * torch.fft.rfft(responses, 2 * LENGTH)[:, None])
        wet[:, 1:, :LENGTH] += wet[:, :-1, LENGTH:]
        clips.put(rows, clips.unpadded(rows, wet[:, :, :LENGTH].flatten(1)[:, :length]))


def _measured(path: Path) -> np.ndarray:
    """Each from its direct sound on, so that the speech is not delayed."""
    responses = [clip[np.abs(clip).argmax() :][:LENGTH] for clip in read_clips(path) if clip.any()]
    if not responses:
        raise InputError(f"{path}: it holds no impulse response")
    return np.stack([np.pad(response, (0, LENGTH - len(response))) for response in responses])
