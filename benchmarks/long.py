"""Long recordings: errors when utterances are joined, in a file and as a stream; and words in sound with no speech.

Usage: python benchmarks/long.py DATA NOISE [--model MODEL] [--every N]
"""

import argparse
from pathlib import Path

import numpy as np
from common import print_header, print_row

from deepspeech import Recognizer, audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.evaluation.scoring import word_errors

CHUNK = SAMPLE_RATE // 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("noise", type=Path)
parser.add_argument("--model", default="english")
parser.add_argument("--every", type=int, default=1, help="Stream only the first 1/N of the joined audio.")
arguments = parser.parse_args()
recognizer, rows = Recognizer(arguments.model, "bundled", spoken=True), read_data(arguments.data)
clips, texts = list(map(ClipReader().read, rows)), [recognizer.normalize(row.text) for row in rows]


def percent(references: list[str], hypotheses: list[str]) -> str:
    return f"{100 * word_errors(zip(references, hypotheses, strict=True)).rate:.2f}"


def streamed(samples: np.ndarray) -> str:
    stream = recognizer.stream()
    segments = [segment for i in range(0, len(samples), CHUNK) for segment in stream.feed(samples[i : i + CHUNK])]
    return " ".join(segment.text for segment in segments + stream.finish())


print_header("Input", "WER, %")
print_row("Separate files", percent(texts, [transcript.text for transcript in recognizer.transcribe_many(clips)]))
print_row("Joined", percent([" ".join(texts)], [recognizer.transcribe(np.concatenate(clips)).text]))
count = len(clips) // arguments.every
opening, truth = np.concatenate(clips[:count]), [" ".join(texts[:count])]
print_row(f"The first {count}, joined", percent(truth, [recognizer.transcribe(opening).text]))
print_row("The same, streamed", percent(truth, [streamed(opening)]))

noises = audio.find_recordings(arguments.noise)
heard = list(recognizer.transcribe_many(noises))
print(f"\n{sum(len(x.words) for x in heard)} words in {sum(x.duration for x in heard) / 60:.0f} minutes with no speech")
for path, transcript in zip(noises, heard, strict=True):
    if transcript.text:
        print(f"{path.name}: {transcript.text}")
