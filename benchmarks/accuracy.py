"""WER on each data set, and on the first in babble and at telephone bandwidth.

With --clips, WER on a sample of each set, beside other recognizers. Speed is on one thread, over all the sets.

Usage: python benchmarks/accuracy.py DATA... [--model MODEL] [--clips N] [--plot FILE]

The babble is six talkers at once from the second data set, at 10 dB.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import soxr
from common import describe_machine, print_header, print_row
from matplotlib.figure import Figure
from peers import PEERS, ours

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.data.noise import noise_gain
from deepspeech.evaluate.scoring import word_errors
from deepspeech.text import ENGLISH, normalize

TALKERS, SNR = 6, 10


def in_babble(clips: list[np.ndarray], voices: list[np.ndarray]) -> list[np.ndarray]:
    track, rng, mixed = np.concatenate([voice / voice.std() for voice in voices]), np.random.default_rng(0), []
    for clip in clips:
        crowd = track.take(rng.integers(len(track), size=(TALKERS, 1)) + np.arange(len(clip)), mode="wrap").sum(0)
        mixed.append(clip + crowd * np.float32(noise_gain(np.mean(clip**2), np.mean(crowd**2), SNR)))
    return mixed


def by_telephone(clip: np.ndarray) -> np.ndarray:
    """300 to 3,400 Hz, at 8 kHz, in 8-bit mu-law."""
    narrow = soxr.resample(clip, SAMPLE_RATE, 8000)
    hertz = np.fft.rfftfreq(len(narrow), 1 / 8000)
    narrow = np.fft.irfft(np.fft.rfft(narrow) * ((hertz > 300) & (hertz < 3400)), len(narrow))
    coded = np.round(127 * np.log1p(255 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256)) / 127
    return soxr.resample(np.float32(0.5 * np.sign(narrow) * (256**coded - 1) / 255), 8000, SAMPLE_RATE)


def plot(results: dict[str, tuple[list[float], float]], sets: list[str], path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes, speeds = figure.subplots(), [speed for _, speed in results.values()]
    for i, name in enumerate(sets):
        axes.plot(speeds, [rates[i] for rates, _ in results.values()], "os"[i], label=name)
    for name, (rates, speed) in results.items():
        axes.vlines(speed, *rates[:2], color="grey", linewidth=1, zorder=0)
        axes.annotate(name, (speed, np.mean(rates[:2])), (7, 0), textcoords="offset points", va="center")
    axes.set(xscale="log", xlabel="times real time, one core", ylabel="WER, %")
    axes.margins(0.25, 0.1)
    axes.set_ylim(0)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--model", default="bundled")
    parser.add_argument("--clips", type=int, help="Evenly spaced, from each set, since the peers are slow.")
    parser.add_argument("--plot", type=Path, help="WER on the first two sets against speed.")
    arguments = parser.parse_args()
    sets = {}
    for path in arguments.data:
        rows = read_data(path)
        rows = rows[:: max(len(rows) // (arguments.clips or len(rows)), 1)][: arguments.clips]
        sets[path.stem] = [normalize(row.text, ENGLISH) for row in rows], list(map(ClipReader().read, rows))
    (texts, clips), (_, voices) = list(sets.values())[:2]
    if not arguments.clips:
        narrow = [soxr.resample(soxr.resample(clip, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE) for clip in clips]
        sets |= {
            "Babble": (texts, in_babble(clips, voices)),
            "8 kHz": (texts, narrow),
            "Telephone": (texts, list(map(by_telephone, clips))),
        }

    systems = {"deepspeech": partial(ours, arguments.model)}
    if arguments.clips:
        systems |= PEERS | {"wav2vec2-base": partial(ours, "facebook/wav2vec2-base-960h")}
    describe_machine("onnxruntime", "transformers", "pocketsphinx")
    print_header("WER, %", *sets, "Times real time")
    print_row("Words", *(f"{len(' '.join(texts).split()):,}" for texts, _ in sets.values()), "")
    seconds, results = sum(len(clip) for _, clips in sets.values() for clip in clips) / SAMPLE_RATE, {}
    for name, opens in systems.items():
        system = opens()
        system(voices[0])
        started = time.perf_counter()
        heard = [(texts, [normalize(system(clip), ENGLISH) for clip in clips]) for texts, clips in sets.values()]
        speed = seconds / (time.perf_counter() - started)
        rates = [100 * word_errors(zip(*pair, strict=True)).rate for pair in heard]
        results[name] = rates, speed
        print_row(name, *(f"{figure:.1f}" for figure in (*rates, speed)))
    if arguments.plot:
        plot(results, list(sets)[:2], arguments.plot)


if __name__ == "__main__":
    main()
