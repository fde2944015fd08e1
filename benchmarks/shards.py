"""Training from streamed shards: the wait for the first step, memory, and speed beside the audio cache.

Usage: python benchmarks/shards.py DATA WORK [--hours 10000] [--steps 150] [SETTING=VALUE]...

DATA is written as shards in the folder WORK, and links to them simulate the larger corpus. Training keeps to one
thread, so that the other cores are free to decode. Memory is the peak of all its processes together.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import describe_machine, print_header, print_row

from deepspeech.data import read_data
from deepspeech.data.sounds import probe
from deepspeech.tools.sharding import write_shards

# The loop's first report of progress comes too late to time the first step, so the step itself says when.
TIMED = """
import sys
from deepspeech.cli import main
from deepspeech.training.step import Step
call = Step.__call__
Step.__call__ = lambda *arguments: (call(*arguments), print("step", flush=True))[0]
main(sys.argv[1:])
"""


def run(title: str, out: Path, *settings: str) -> None:
    command = [sys.executable, "-c", TIMED, "train", f"out={out}", "trainer.validations=1", *settings]
    started, peaks, first = time.perf_counter(), [], None
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with (
        Path(f"{out}.log").open("w") as log,
        psutil.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as job,
    ):
        for line in job.stdout:
            first = first or time.perf_counter() - started
            if line == b"step\n":
                with suppress(psutil.Error):
                    peaks.append(sum(part.memory_info().rss for part in [job, *job.children()]) / 1e6)
    speed = re.search(r"steps in \d+ s, at (\d+)", Path(f"{out}.log").read_text())[1]
    print_row(title, f"{first:.1f}", f"{max(peaks[: len(peaks) // 2]):,.0f}", f"{max(peaks):,.0f}", speed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("work", type=Path)
    parser.add_argument("settings", nargs="*")
    parser.add_argument("--hours", type=float, default=10_000)
    parser.add_argument("--steps", type=int, default=150)
    arguments = parser.parse_intermixed_args()
    work, rows = arguments.work.absolute(), read_data(arguments.data)
    hours = sum(sound.seconds for sound in probe(rows)) / 3600
    for name in ("small", "large"):
        (work / name).mkdir(parents=True)
    write_shards(rows, work / "small", "parquet", 1e7, 0)
    for copy in range(round(arguments.hours / hours)):
        for shard in (work / "small").iterdir():
            (work / "large" / f"{copy}-{shard.name}").symlink_to(shard)
    describe_machine("torch", "pyarrow")
    print_header("Data", "Seconds to the first step", "MB in the first half", "MB in all", "Seconds of audio a second")
    common = [f"trainer.steps={arguments.steps}", *arguments.settings]
    run(f"{hours:.0f} h, cached", work / "a", f"data.train={work}/small", "data.stream=false", *common)
    run(f"{hours:.0f} h, streamed", work / "b", f"data.train={work}/small", "data.stream=true", *common)
    run(f"{arguments.hours:,.0f} h, streamed", work / "c", f"data.train={work}/large", "data.stream=true", *common)


if __name__ == "__main__":
    main()
