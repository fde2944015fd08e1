"""Noise recordings, joined into one long track to take excerpts from."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.errors import InputError

FRAME = SAMPLE_RATE // 10  # samples
MAX_SECONDS, LEAST_SHARE = 2 * 3600, 30  # seconds in all, and from a file however many there are
BAND_EDGES = (60, 125, 250, 500, 1000, 2000, 4000)  # Hz
log = logging.getLogger(__name__)


def read_clips(path: Path) -> list[np.ndarray]:
    """A recording, or those under a folder in a fixed random order, each cut to its share of two hours."""
    paths = audio.find_recordings(path) if path.is_dir() else [path]
    clips, length, share = [], 0, max(MAX_SECONDS // max(len(paths), 1), LEAST_SHARE)
    for i in np.random.default_rng(0).permutation(len(paths)):
        try:
            clips.append(_opening(paths[i], share))
        except InputError as error:
            if paths[i] == path:
                raise
            log.warning("%s; skipped", error)
        else:
            length += len(clips[-1])
        if length > MAX_SECONDS * SAMPLE_RATE:
            break
    return clips


def _opening(path: Path, seconds: int) -> np.ndarray:
    blocks, length = [np.zeros(0, np.float32)], 0
    for block in audio.read_blocks(path):
        blocks.append(block)
        if (length := length + len(block)) >= seconds * SAMPLE_RATE:
            break
    return np.concatenate(blocks)


def read_noise(path: Path, like: Path | None = None, tolerance: float = 0.0) -> np.ndarray:
    """The sounding parts of the clips at `path`, each at unit power, end to end.

    With `like`, a sample of the target environment, clips whose octave-band powers differ from its by
    more than `tolerance` dB (root mean square, level aside) are left out.
    """
    clips = _sounding_clips(path)
    if like is not None:
        target = _band_shape(np.concatenate(_sounding_clips(like)))
        distances = [np.std(_band_shape(clip) - target) for clip in clips]
        if min(distances) > tolerance:
            raise InputError(
                f"{path}: no clip is within {tolerance:g} dB of {like}; the nearest is {min(distances):.1f}"
            )
        clips = [clip for clip, distance in zip(clips, distances, strict=True) if distance <= tolerance]
        log.info("%d of %d noise clips are like %s", len(clips), len(distances), like)
    return np.concatenate(clips).ravel()


def _sounding_clips(path: Path) -> list[np.ndarray]:
    clips = []
    for clip in read_clips(path):
        frames = clip[: len(clip) // FRAME * FRAME].reshape(-1, FRAME)
        power = frames.var(1)
        if len(frames := frames[power > max(1e-4 * power.max(initial=0), 1e-9)]):
            clips.append((frames - frames.mean()) / frames.std())
    if not clips:
        raise InputError(f"{path}: it holds no recording with a tenth of a second of sound")
    return clips


def _band_shape(frames: np.ndarray) -> np.ndarray:
    power = (np.abs(np.fft.rfft(frames * np.hanning(FRAME))) ** 2).mean(0)
    bands = np.add.reduceat(power, [hertz * FRAME // SAMPLE_RATE for hertz in BAND_EDGES])
    return 10 * np.log10(bands / bands.sum() + 1e-6)


def noise_gain(speech_power: Any, noise_power: Any, snr: Any) -> Any:
    """What to multiply noise by for a signal-to-noise ratio in dB. Takes numbers, arrays or tensors."""
    return (speech_power / (noise_power + 1e-12) / 10 ** (snr / 10)) ** 0.5


class NoiseMixer:
    """Adds an excerpt of noise to an utterance: always the same one for a seed and an index."""

    def __init__(self, path: Path, snr: float, seed: int = 0) -> None:
        if not abs(snr) <= 100:
            raise InputError(f"the signal-to-noise ratio must be from -100 to 100 dB, not {snr}")
        self._track, self._snr, self._seed = read_noise(path), snr, seed

    def __call__(self, samples: np.ndarray, index: int) -> np.ndarray:
        if not len(samples):
            return samples
        start = np.random.default_rng([self._seed, index]).integers(len(self._track))
        noise = self._track.take(np.arange(start, start + len(samples)), mode="wrap")
        return samples + noise * np.float32(noise_gain(np.mean(samples**2), np.mean(noise**2), self._snr))
