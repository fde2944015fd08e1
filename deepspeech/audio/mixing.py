"""From several channels to one."""

import numpy as np

OPPOSED = -0.5  # the correlation under which a channel counts as wired in opposite phase
CENTRE = 2  # its index in surround sound: FFmpeg and WAV put it after left and right
SURROUND_CHANNELS = (6, 8)  # taken for 5.1 and 7.1 where no layout is stated
FRAME_SECONDS = 0.05
MEASURING_RATE = 8000  # Hz
HOLD_FRAMES = 20  # for which the other channels stay muted on either side of the centre's sound
ACTIVE, AUDIBLE = 10 ** (-25 / 10), 10 ** (-45 / 10)  # powers, relative to the centre's peak and to all channels'
MASKED = 10 ** (-20 / 10)  # the share of a mix's power that is not a channel's, over which it may do better alone
FLATTER = 6.0  # dB: a channel whose level varies this much less than the mix's is noise or music
STEADY = 10 ** (3 / 10)  # a channel's peak power over its floor, under which it cannot hold intelligible speech
MOST_RIVALS = 2


def as_float(samples: np.ndarray) -> np.ndarray:
    block = samples.astype(np.float32, copy=False)
    if samples.dtype.kind == "f":
        return block
    return block / np.float32(2 ** (8 * samples.itemsize - 1)) - (samples.dtype.kind == "u")


def mono(samples: np.ndarray, rate: int = 16_000, has_centre: bool | None = None) -> np.ndarray:
    """[samples, channels] as one float32 channel. In surround sound, the centre mutes the others while it sounds."""
    # Not by matrix products: BLAS would start threads, which then spin on the cores that recognition needs.
    rows = np.ascontiguousarray(as_float(samples).T)
    if len(rows) == 1:
        return np.asarray(rows[0])
    mean = _mean(rows, ~(steady := _steady(rows, rate)))
    if has_centre is None:
        has_centre = len(rows) in SURROUND_CHANNELS
    if not has_centre or not len(mean) or steady[CENTRE]:
        return mean
    frame = min(round(FRAME_SECONDS * rate), len(mean))
    powers = _powers(rows, frame)
    active = powers[CENTRE] > max(ACTIVE * powers[CENTRE].max(), AUDIBLE * powers.max())
    held = np.convolve(active, np.ones(2 * HOLD_FRAMES + 1))[HOLD_FRAMES:-HOLD_FRAMES] > 0
    share = np.interp(np.arange(len(mean)), (np.arange(len(held)) + 0.5) * frame, held).astype(np.float32)
    return np.asarray(mean + share * (rows[CENTRE] - mean))


def _steady(rows: np.ndarray, rate: int) -> np.ndarray:
    """Which channels hold only hiss or hum, while another holds more."""
    thinned, frame = _thinned(rows, rate)
    if thinned.shape[1] < HOLD_FRAMES * frame:
        return np.zeros(len(rows), bool)
    powers = np.sort(_powers(thinned, frame))
    varies = powers[:, -1] > STEADY * powers[:, powers.shape[1] // 10]
    return np.asarray(~varies & (powers[:, -1] > 0) & varies.any())


def _thinned(rows: np.ndarray, rate: int) -> tuple[np.ndarray, int]:
    """Enough of the samples to measure power and correlation, and how many of them make a frame."""
    step = max(rate // MEASURING_RATE, 1)
    return rows[..., ::step], round(FRAME_SECONDS * rate / step)


def _mean(rows: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """With only the `wanted` channels, after inverting any that would cancel the loudest."""
    levels = wanted * np.sqrt(np.einsum("ij,ij->i", rows, rows))
    signs = np.where(np.einsum("ij,j->i", rows, rows[levels.argmax()]) < OPPOSED * levels * levels.max(), -1, 1)
    return np.asarray(np.einsum("ij,i->j", rows, (wanted * signs / len(signs)).astype(np.float32)))


def _framed(rows: np.ndarray, frame: int) -> np.ndarray:
    return rows[..., : rows.shape[-1] // frame * frame].reshape(*rows.shape[:-1], -1, frame)


def _powers(rows: np.ndarray, frame: int) -> np.ndarray:
    frames = _framed(rows, frame)
    return np.asarray(np.einsum("...j,...j->...", frames, frames))


def rivals(samples: np.ndarray, mix: np.ndarray, rate: int) -> list[int]:
    """The channels that may hold speech which the rest of the mix masks, likeliest first.

    There are none if the channels are alike, or if they take turns, as in a call.
    """
    if samples.shape[1] == 1 or len(mix) < 2 * FRAME_SECONDS * rate:
        return []
    (rows, frame), (mix, _) = _thinned(samples.T, rate), _thinned(mix, rate)
    rows = as_float(np.ascontiguousarray(rows))
    mix_powers, found = _powers(mix, frame).astype(float), []
    for channel, powers in enumerate(_powers(rows, frame).astype(float)):
        loud = powers > powers.mean() / 4
        shared = np.einsum("ij,ij->i", _framed(rows[channel], frame), _framed(mix, frame))[loud].sum(dtype=float)
        is_masked = shared**2 < (1 - MASKED) * powers[loud].sum() * mix_powers[loud].sum()
        if is_masked and (spread := _spread(powers)) > _spread(mix_powers) - FLATTER:
            found.append((-spread, channel))
    return [channel for _, channel in sorted(found)[:MOST_RIVALS]]


def _spread(powers: np.ndarray) -> float:
    """Decibels from the quiet frames to the loud ones. Speech has pauses, so its spread is wide."""
    quiet, loud = np.percentile(powers, [10, 98]) + 1e-20
    return float(10 * np.log10(loud / quiet))
