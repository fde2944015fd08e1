"""What the benchmarks share."""

import json
import platform
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from deepspeech.parallel import available_cores
from deepspeech.recognize.scoring import word_errors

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
