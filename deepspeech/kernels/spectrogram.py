"""A power spectrogram in bands. On the CPU, one kernel takes many frames at once from samples to bands, in cache."""

from functools import cache, partial

import numpy as np
import torch
from numba import prange
from torch import Tensor

from deepspeech.jit import helper, i64, kernel
from deepspeech.kernels.cpu import launch

LANES = 32  # frames transformed side by side, so that every butterfly is a vector operation
REAL, IMAGINARY = 0, 1
fused = partial(helper, fastmath={"contract"})


def spectrogram_reference(samples: Tensor, window: Tensor, hop: int, fft: int, filters: Tensor | None) -> Tensor:
    """[batch, samples] -> [batch, frames, bands], a frame for each whole window. `filters` is [fft bins, bands]."""
    spectrum = torch.fft.rfft(samples.unfold(1, len(window), hop) * window, fft)
    power = (spectrum * spectrum.conj()).real
    return power.contiguous() if filters is None else power @ filters


def spectrogram(samples: Tensor, window: Tensor, hop: int, fft: int, filters: Tensor | None) -> Tensor:
    if not samples.is_cpu or filters is None or fft.bit_count() != 1:
        return spectrogram_reference(samples, window, hop, fft, filters)
    out = samples.new_empty(len(samples), (samples.shape[1] - len(window)) // hop + 1, filters.shape[1])
    bins, bands = filters.nonzero().T
    scratch = torch.empty(torch.get_num_threads(), 2, 2, max(fft // 2, filters.shape[1]) * LANES)
    launch(_spectrogram, samples, window, hop, _turns(fft), bins, bands, filters[bins, bands], scratch, out)
    return out


@cache
def _turns(fft: int) -> np.ndarray:
    return np.exp(-2j * np.pi * np.arange(fft // 2 + 1) / fft).astype(np.complex64)


@helper
def _gather(samples: np.ndarray, window: np.ndarray, hop: int, lanes: int, z: np.ndarray) -> None:
    """A real transform is a complex one of half the size, with even samples as real parts and odd as imaginary."""
    for part in (z[REAL], z[IMAGINARY]):
        for i in range(len(part)):
            part[i] = 0
    for n in range(len(window)):
        row, weight = z[n & 1][n // 2 * LANES :], window[n]
        for lane in range(lanes):
            row[lane] = weight * samples[np.uint64(n + lane * hop)]


@fused
def _butterflies(old: np.ndarray, new: np.ndarray, a: int, b: int, to: int, size: int, turn: np.complex64) -> None:
    """new[to:] = old[a:] + old[b:], and after it, (old[a:] - old[b:]) * turn; each `size` long."""
    a_real, a_imaginary, b_real, b_imaginary = old[REAL][a:], old[IMAGINARY][a:], old[REAL][b:], old[IMAGINARY][b:]
    sum_real, sum_imaginary = new[REAL][to:], new[IMAGINARY][to:]
    turned_real, turned_imaginary = sum_real[size:], sum_imaginary[size:]
    for i in range(size):
        sum_real[i], sum_imaginary[i] = a_real[i] + b_real[i], a_imaginary[i] + b_imaginary[i]
    for i in range(size):
        real, imaginary = a_real[i] - b_real[i], a_imaginary[i] - b_imaginary[i]
        turned_real[i] = real * turn.real - imaginary * turn.imag
        turned_imaginary[i] = real * turn.imag + imaginary * turn.real


@fused
def _add_power(z: np.ndarray, k: int, mirror: int, turn: np.complex64, weight: np.float32, band: np.ndarray) -> None:
    """Untangle bin k of the real transform from entries k and `mirror` of the complex one."""
    p_real, p_imaginary = z[REAL][k * LANES :], z[IMAGINARY][k * LANES :]
    q_real, q_imaginary = z[REAL][mirror * LANES :], z[IMAGINARY][mirror * LANES :]
    quarter = np.float32(0.25) * weight
    for i in range(len(band)):
        odd_real, odd_imaginary = p_imaginary[i] + q_imaginary[i], q_real[i] - p_real[i]
        real = p_real[i] + q_real[i] + odd_real * turn.real - odd_imaginary * turn.imag
        imaginary = p_imaginary[i] - q_imaginary[i] + odd_real * turn.imag + odd_imaginary * turn.real
        band[i] += quarter * (real * real + imaginary * imaginary)


@helper
def _transform(old: np.ndarray, new: np.ndarray, turns: np.ndarray) -> int:
    """Stockham's FFT, from one buffer to the other and back. Returns which holds the result: 0 for `old`."""
    half, stride, holder = (len(turns) - 1) // 2, 1, 0
    while half:
        size = stride * LANES
        for p in range(half):
            _butterflies(old, new, p * size, (p + half) * size, 2 * p * size, size, turns[2 * p * stride])
        old, new, half, stride, holder = new, old, half // 2, 2 * stride, 1 - holder
    return holder


@helper
def _to_bands(
    z: np.ndarray,
    turns: np.ndarray,
    bins: np.ndarray,
    bands: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    size = len(turns) - 1
    for i in range(out.shape[1] * LANES):
        sums[i] = 0
    for i, k in enumerate(bins):
        _add_power(z, k % size, (size - k) % size, turns[k], weights[i], sums[bands[i] * LANES :][: len(out)])
    for lane in range(len(out)):
        for band in range(out.shape[1]):
            out[lane, band] = sums[band * LANES + lane]


@partial(kernel, parallel=True)
def _spectrogram(
    samples: np.ndarray,
    window: np.ndarray,
    hop: int,
    turns: np.ndarray,
    bins: np.ndarray,
    bands: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    batch, frames, _ = out.shape
    chunks = -(-frames // LANES)
    for worker in prange(len(scratch)):
        buffers = scratch[worker]
        for task in range(i64(worker), batch * chunks, len(scratch)):
            clip, first = task // chunks, task % chunks * LANES
            _gather(samples[clip][first * hop :], window, hop, min(LANES, frames - first), buffers[0])
            holder = _transform(buffers[0], buffers[1], turns)
            sums = buffers[1 - holder, REAL]
            _to_bands(buffers[holder], turns, bins, bands, weights, sums, out[clip][first : first + LANES])
