"""`lm build` in limited memory, beside KenLM's lmplz with the same.

Usage: python benchmarks/lm_build.py TEXT... --work FOLDER [--memory 2G] [--lmplz PROGRAM]

Each TEXT is normalized already, with a sentence on each line, since lmplz takes it as it is.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from common import describe_machine, peak_megabytes, print_header, print_row


def measure(command: list, output: Path) -> tuple[str, str, str]:
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = peak_megabytes(process.pid) or peak
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds, size = time.perf_counter() - started, output.stat().st_size
    output.unlink()
    return f"{seconds:.0f}", f"{peak:,.0f}", f"{size / 1e6:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--lmplz")
    parser.add_argument("--outputs", nargs="+", default=["arpa", "lm"])
    arguments = parser.parse_args()
    describe_machine("numpy")
    print_header("Words, M", "Program", "Seconds", "Peak MB", "File, MB")
    for text in arguments.texts:
        with text.open("rb") as file:
            words = f"{sum(len(line.split()) for line in file) / 1e6:.0f}"
        for output in (arguments.work / f"model.{suffix}" for suffix in arguments.outputs):
            command = [sys.executable, "-m", "deepspeech", "lm", "build", text, "--memory", arguments.memory]
            print_row(words, f"lm build, .{output.suffix[1:]}", *measure([*command, "--output", output], output))
        if arguments.lmplz:
            command = [arguments.lmplz, "-o", 4, "-S", arguments.memory, "-T", arguments.work, "--text", text]
            output = arguments.work / "model.arpa"
            print_row(words, "lmplz, .arpa", *measure([*command, "--arpa", output], output))


if __name__ == "__main__":
    main()
