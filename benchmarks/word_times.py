"""How near a model's word times are to those of aligning the known text.

Usage: python benchmarks/word_times.py DATA [--model MODEL] [--aligner MODEL] [--every N]

The default aligner has no attention, so it cannot move a letter far from its sound.
"""

import argparse
from pathlib import Path

import numpy as np
from common import print_header, print_row
from rapidfuzz.distance import Levenshtein

from deepspeech import Recognizer
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--model", default="english")
parser.add_argument("--aligner", default="bundled")
parser.add_argument("--every", type=int, default=1)
arguments = parser.parse_args()
model, aligner, reader, shifts = (
    Recognizer(arguments.model, spoken=True),
    Recognizer(arguments.aligner, spoken=True),
    ClipReader(),
    [],
)
for row in read_data(arguments.data)[:: arguments.every]:
    found, known = model.transcribe(clip := reader.read(row)).words, aligner.align(clip, row.text).words
    for i, j, size in Levenshtein.opcodes(*([word.text for word in x] for x in (found, known))).as_matching_blocks():
        pairs = zip(found[i : i + size], known[j : j + size], strict=True)
        shifts += [(ours.start - theirs.start, ours.end - theirs.end) for ours, theirs in pairs]

print_header(f"{len(shifts):,} words", "Within 0.1 s, %", "Median shift, s")
for title, values in zip(("Start", "End"), np.array(shifts).T, strict=True):
    print_row(title, f"{100 * np.mean(np.abs(values) < 0.1005):.1f}", f"{np.median(values):+.2f}")
