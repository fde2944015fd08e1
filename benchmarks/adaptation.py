"""Adapting to two minutes of one speaker: the WER on the rest of that speaker's clips, and on other people's.

Usage: python benchmarks/adaptation.py SPEAKERS OTHERS OUT [SETTING=VALUE]...

SPEAKERS is transcribed English that names its speakers. Finished runs in OUT are reused.
"""

import sys
from pathlib import Path

import numpy as np
from common import print_header, print_row

import deepspeech
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.data.jsonl import write_jsonl

SECONDS = 120
METHODS = {"Plain fine-tuning": ["teacher.model=null", "trainer.keep_start=0"], "experiment=adapt": []}
speakers, others, out = map(Path, sys.argv[1:4])


def percent(data: Path, model: Path | str) -> str:
    return f"{100 * deepspeech.evaluate(data, model, threads=1).wer:.1f}"


out.mkdir(parents=True, exist_ok=True)
rows, reader, before = read_data(speakers), ClipReader(), percent(others, "english")
print_header("Speaker", "Method", "Their WER, %", "Others' WER, %")
for number, speaker in enumerate(dict.fromkeys(row.speaker for row in rows)):
    own, (train, test) = [row for row in rows if row.speaker == speaker], (out / f"{number}{x}.jsonl" for x in "ab")
    count = int(np.cumsum([len(reader.read(row)) for row in own]).searchsorted(SECONDS * SAMPLE_RATE))
    write_jsonl(own[:count], train)
    write_jsonl(own[count:], test)
    print_row(speaker, "Not adapted", percent(test, "english"), before)
    for i, (method, options) in enumerate(METHODS.items()):
        data = {"train": train, "cache": out / "cache"}
        model = deepspeech.train(
            "experiment=adapt", *options, *sys.argv[4:], data=data, out=out / f"{number}-{i}"
        ).model
        print_row(speaker, method, percent(test, model), percent(others, model))
