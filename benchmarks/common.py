"""What the benchmarks share."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from deepspeech.evaluation.scoring import word_errors
from deepspeech.parallel import available_cores

LABELS = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyz"]
FRAME_SECONDS = 0.02


def describe_machine(*packages: str) -> None:
    info = Path("/proc/cpuinfo")
    names = (
        [line.split(": ")[1] for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    )
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    print(f"{names[0] if names else platform.processor()}, {available_cores()} cores; {versions}\n")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|" + "---|" * len(names))


def fastest(function: Callable[[], object], budget: float = 1.0) -> float:
    """The least time of as many calls as fit in `budget` seconds, and at least one."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def load_outputs(path: Path) -> list[tuple[np.ndarray, str]]:
    """An .npz of [frames, LABELS] log-probabilities by utterance, with the true texts in a .json beside it."""
    arrays, texts = np.load(path), json.loads(path.with_suffix(".json").read_text())
    return [(arrays[key].astype(np.float32), texts[key]) for key in sorted(texts)]


def wer(texts: Iterable[str], data: list[tuple[np.ndarray, str]]) -> float:
    return 100 * word_errors((truth, text) for text, (_, truth) in zip(texts, data, strict=True)).rate


def seconds_of(data: list[tuple[np.ndarray, str]]) -> float:
    return FRAME_SECONDS * sum(len(log_probs) for log_probs, _ in data)


def measured(
    *arguments: object, cores: int = 1, stdin: Path | None = None, **environment: str
) -> tuple[float, float, str]:
    """The seconds, the peak megabytes and the output of a `deepspeech` command, start-up included."""
    with tempfile.TemporaryFile("w+") as output, open(stdin or os.devnull) as source:  # noqa: PTH123
        started = time.perf_counter()
        process = start(*arguments, cores=cores, stdin=source, stdout=output, stderr=subprocess.DEVNULL, **environment)
        peak = 0.0
        while process.poll() is None:
            peak = peak_megabytes(process.pid) or peak
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return seconds, peak, output.read()


def start(
    *arguments: object, cores: int, stdin: Any = None, stdout: Any = None, stderr: Any = None, **environment: str
) -> Any:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["taskset", "--cpu-list", allowed, sys.executable, "-m", "deepspeech", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdin=stdin, stdout=stdout, stderr=stderr, text=True)


def peak_megabytes(pid: int) -> float:
    """0 once the process has ended. The figure from wait() would count this process's memory too."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


@contextmanager
def serving(*options: object, cores: int) -> Iterator[tuple[str, int]]:
    """A server's host and port, and its process number."""
    with start("serve", "--port", 0, *options, cores=cores, stderr=subprocess.PIPE) as process:
        try:
            yield process.stderr.readline().split("//")[1].strip(), process.pid
        finally:
            process.terminate()
