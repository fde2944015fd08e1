"""What cutting audio into pieces costs: WER against the network and search on each whole clip, in noise and when quiet.

A clip is `--join` utterances with a pause after each, so that there is something to cut.

Usage: python benchmarks/segmenting.py DATA NOISE [--model MODEL] [--clips N] [--join N] [--pause S] [--longest S]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import print_header, print_row

from deepspeech import Recognizer, audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.evaluation.scoring import word_errors
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.segmenter import LONGEST_SECONDS, Piece, find_pieces

LONGEST_CLIP = 28 * SAMPLE_RATE  # every network can take this whole

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("noise", type=Path)
parser.add_argument("--model", default="bundled")
parser.add_argument("--clips", type=int, default=100)
parser.add_argument("--join", type=int, default=2)
parser.add_argument("--pause", type=float, default=3.0, help="Seconds.")
parser.add_argument("--longest", type=float, default=LONGEST_SECONDS, help="The longest piece.")
arguments = parser.parse_args()
recognizer, rows, reader = Recognizer(arguments.model, "bundled", spoken=True), read_data(arguments.data), ClipReader()
noises = [noise for noise in map(audio.read, audio.find_recordings(arguments.noise)) if noise.any()]
rng, pause = np.random.default_rng(0), round(arguments.pause * SAMPLE_RATE)

clips, texts = [], []
for group in rng.permutation(len(rows))[: len(rows) // arguments.join * arguments.join].reshape(-1, arguments.join):
    utterances = [reader.read(rows[i]) for i in group]
    if sum(len(utterance) + pause for utterance in utterances) <= LONGEST_CLIP:
        clips.append([utterance / utterance.std() / 20 for utterance in utterances])
        texts.append(recognizer.normalize(" ".join(rows[i].text for i in group)))
    if len(clips) == arguments.clips:
        break


def coloured(slope: float, length: int) -> np.ndarray:
    """Noise whose power falls as frequency to the `slope`, above 100 Hz."""
    size = 1 << length.bit_length()
    gains = np.maximum(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), 100) ** (-slope / 2)
    return np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * gains)[:length]


def recorded(length: int) -> np.ndarray:
    return np.resize(noises[rng.integers(len(noises))], length)


def mixed(
    utterances: list[np.ndarray],
    noise: Callable[[int], np.ndarray] | None = None,
    snr: float = 0,
    gain: float = 0,
    last_gain: float = 0,
) -> np.ndarray:
    """Ratios and gains are in dB. `last_gain` is for the last utterance alone."""
    *first, last = utterances
    speech = np.concatenate([np.pad(x, (0, pause)) for x in [*first, last * 10 ** (last_gain / 20)]])
    if noise:
        added = noise(len(speech))
        speech = speech + added * utterances[0].std() / (added.std() + 1e-9) * 10 ** (-snr / 20)
    return (speech * 10 ** (gain / 20)).astype(np.float32)


def text_of(pieces: list[Piece]) -> str:
    segments = (recognizer.decode(Emissions.of(piece, recognizer.backend(piece.samples))) for piece in pieces)
    return recognizer.alphabet.join(segment.text for segment in segments)


NOISES = {"White": partial(coloured, 0), "Pink": partial(coloured, 1), "Recorded": recorded}
CONDITIONS = {
    "Clean": mixed,
    "60 dB quieter": partial(mixed, gain=-60),
    "The last utterance 55 dB quieter": partial(mixed, last_gain=-55),
    **{
        f"{name} noise at {snr} dB": partial(mixed, noise=noise, snr=snr)
        for name, noise in NOISES.items()
        for snr in (20, 5, 0, -5)
    },
}

print(f"{len(clips)} clips, {sum(len(text.split()) for text in texts):,} words\n")
print_header("Condition", "Whole, WER %", "In pieces, WER %", "Cost, points", "Audio skipped, %")
for name, distort in CONDITIONS.items():
    whole, cut, total, kept = [], [], 0, 0
    for samples in map(distort, clips):
        pieces = [piece for piece in find_pieces([samples], arguments.longest) if len(piece.samples)]
        whole.append(text_of([Piece(0, samples)]))
        cut.append(text_of(pieces))
        total, kept = total + len(samples), kept + min(sum(len(piece.samples) for piece in pieces), len(samples))
    before, after = (100 * word_errors(zip(texts, found, strict=True)).rate for found in (whole, cut))
    print_row(name, f"{before:.1f}", f"{after:.1f}", f"{after - before:+.1f}", f"{100 * (1 - kept / total):.0f}")
