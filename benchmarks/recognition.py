"""The speed of whole recognition, through the command line and through Python.

Usage: python benchmarks/recognition.py DATA [--model MODEL]

DATA's utterances are written as WAV files first. Times for the command include starting it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from common import describe_machine, fastest, print_header, print_row

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader


def command_seconds(*arguments: object, cores: int = 1, **environment: str) -> float:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "deepspeech", "transcribe", *map(str, arguments)],
        env=os.environ | environment,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="bundled")
    arguments = parser.parse_args()
    describe_machine("onnxruntime", "numba", "av")
    clips, model = list(map(ClipReader().read, read_data(arguments.data))), ("--model", arguments.model)
    joined = np.concatenate(clips)
    seconds = len(joined) / SAMPLE_RATE
    with tempfile.TemporaryDirectory() as name:
        many, long, short = Path(name, "many"), Path(name, "long.wav"), Path(name, "short.wav")
        many.mkdir()
        files = {many / f"{i}.wav": clip for i, clip in enumerate(clips)} | {
            long: joined,
            short: joined[: 5 * SAMPLE_RATE],
        }
        for path, samples in files.items():
            soundfile.write(path, samples, SAMPLE_RATE)
        print_header("Job", "Result")
        first = command_seconds(short, *model, NUMBA_CACHE_DIR=f"{name}/numba")
        print_row("A 5 s clip, the first run ever", f"{first:.1f} s")
        print_row("A 5 s clip, a cold process", f"{median(command_seconds(short, *model) for _ in range(7)):.2f} s")
        recognizer = Recognizer(arguments.model, threads=1)
        print_row("A 5 s clip, in Python", f"{1e3 * fastest(lambda: recognizer.transcribe(short)):.0f} ms")
        for title, path in ((f"{len(clips)} files", many), (f"One file of {seconds / 60:.0f} minutes", long)):
            for cores in (1, 2):
                print_row(
                    f"{title}, {cores} core(s)",
                    f"{seconds / command_seconds(path, *model, cores=cores):.0f}x real time",
                )


if __name__ == "__main__":
    main()
