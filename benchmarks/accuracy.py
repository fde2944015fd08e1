"""WER and speed beside faster-whisper, in one run and on one core.

Usage: python benchmarks/accuracy.py DATA... [--systems NAME...] [--clips N] [--telephone] [--plot FILE]
       python benchmarks/accuracy.py DATA... --minutes 60 [--systems NAME...]

The first data set is also scored in babble: eight talkers at once from the second, at 10 dB. With --minutes, the
utterances are joined into one recording of that length instead. Every system gets audio that is decoded already.
"""

import argparse
import os
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import soxr
from common import describe_machine, print_header, print_row
from matplotlib.figure import Figure
from peers import open_system

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.data.noise import noise_gain
from deepspeech.evaluation.scoring import word_errors
from deepspeech.text import ENGLISH, normalize

TALKERS, SNR = 8, 10
SYSTEMS = ["english", "english-large", "bundled", "whisper-tiny", "whisper-base", "whisper-small"]
Set = tuple[list[str], list[np.ndarray]]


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


def plot(results: dict[str, tuple[float, float]], path: Path) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for label, is_peer in (("deepspeech", False), ("faster-whisper, int8", True)):
        points = sorted(point for name, point in results.items() if name.startswith("whisper") == is_peer)
        axes.plot([speed for speed, _ in points], [wer for _, wer in points], "s--" if is_peer else "o-", label=label)
    for name, point in results.items():
        axes.annotate(name.removeprefix("whisper-"), point, (7, -9), textcoords="offset points")
    axes.set(xscale="log", xlabel="times real time, one core", ylabel="mean WER of the sets, %")
    axes.margins(0.15, 0.1)
    axes.set_ylim(0)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


def joined(sets: dict[str, Set], minutes: float) -> Set:
    texts, parts, samples = [], [], 0
    for text, clip in cycle(pair for texts, clips in sets.values() for pair in zip(texts, clips, strict=True)):
        texts.append(text)
        parts.append(np.pad(clip, (0, SAMPLE_RATE // 4)))
        if (samples := samples + len(parts[-1])) >= 60 * minutes * SAMPLE_RATE:
            break
    return [" ".join(texts)], [np.concatenate(parts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS, help=open_system.__doc__)
    parser.add_argument("--clips", type=int, help="Evenly spaced, from each set, since the peers are slow.")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--telephone", action="store_true", help="Score the first set through a telephone channel too.")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    sets = {}
    for path in arguments.data:
        rows = read_data(path)
        rows = [rows[i] for i in np.linspace(0, len(rows) - 1, min(arguments.clips or len(rows), len(rows)), dtype=int)]
        sets[path.stem] = [normalize(row.text, ENGLISH) for row in rows], list(map(ClipReader().read, rows))
    (texts, clips), *others = sets.values()
    if arguments.minutes:
        sets = {f"{arguments.minutes:g} minutes": joined(sets, arguments.minutes)}
    elif others:
        sets["Babble"] = texts, in_babble(clips, others[0][1])
    if arguments.telephone:
        sets["Telephone"] = texts, list(map(by_telephone, clips))

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    describe_machine("onnxruntime", "faster-whisper", "ctranslate2")
    print_header("WER, %", *sets, "Times real time")
    print_row("Words", *(f"{len(' '.join(texts).split()):,}" for texts, _ in sets.values()), "")
    seconds, results = sum(len(clip) for _, clips in sets.values() for clip in clips) / SAMPLE_RATE, {}
    for name in arguments.systems:
        system = open_system(name)
        system(clips[0])
        started = time.perf_counter()
        heard = [(texts, list(map(system, clips))) for texts, clips in sets.values()]
        speed = seconds / (time.perf_counter() - started)
        pairs = [zip(texts, (normalize(text, ENGLISH) for text in found), strict=True) for texts, found in heard]
        rates = [100 * word_errors(pair).rate for pair in pairs]
        results[name] = speed, float(np.mean(rates))
        print_row(name, *(f"{figure:.1f}" for figure in (*rates, speed)))
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
