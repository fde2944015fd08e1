"""Recognition on a GPU beside that on all CPU cores: WER, and times real time, reading the audio included.

Usage: python benchmarks/devices.py DATA [--models english english-large bundled]
"""

import argparse
import time

import numpy as np
from common import describe_machine, print_header, print_row

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE, read
from deepspeech.data import read_data
from deepspeech.evaluation.scoring import word_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--models", nargs="+", default=["english", "english-large", "bundled"])
    arguments = parser.parse_args()
    rows = read_data(arguments.data)
    joined = np.concatenate([read(row.audio) for row in rows])
    seconds = len(joined) / SAMPLE_RATE
    describe_machine("torch", "onnxruntime")
    print_header("Model", "Device", "WER, %", "Speed on files", "Speed on them joined, in memory")
    for model in arguments.models:
        for device in ("cuda", "cpu"):
            recognizer = Recognizer(model, device=device, spoken=True)
            recognizer.transcribe(joined[: 120 * SAMPLE_RATE])
            started = time.perf_counter()
            results = list(recognizer.transcribe_many([row.audio for row in rows]))
            between = time.perf_counter()
            recognizer.transcribe(joined)
            speeds = [f"{seconds / taken:,.0f}" for taken in (between - started, time.perf_counter() - between)]
            errors = word_errors((recognizer.normalize(x.text), y.text) for x, y in zip(rows, results, strict=True))
            print_row(model, device, f"{100 * errors.rate:.1f}", *speeds)


if __name__ == "__main__":
    main()
