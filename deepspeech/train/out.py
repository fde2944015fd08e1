"""A run's folder: one run at a time, and never another run's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from deepspeech.errors import InputError
from deepspeech.files import check_unused, naming_errors
from deepspeech.train.checkpoint import NAME, Checkpoint
from deepspeech.train.world import World

MODEL = "model"
NEW_LM = "`deepspeech lm build` and `deepspeech tune` change its language model without training again"
# Settings that may change when a run resumes. Data is known by its fingerprint, so it may move.
FREE = {"out", "data.train", "data.valid", "data.cache", "data.root"}
FREE |= {"trainer.device", "trainer.cuda_graphs", "trainer.checkpoint_minutes"}
# Running out of memory late must not cost the run, and batches of another size only shift the epoch's plan.
FREE |= {"trainer.batch_seconds"}


@contextmanager
def holding(out: Path, leads: bool) -> Iterator[None]:
    lock = FileLock(out / ".lock", timeout=0)
    if leads:
        with naming_errors(out):
            out.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise InputError(f"{out}: another run is using this folder") from None
    try:
        yield
    finally:
        lock.release()


def read_checkpoint(out: Path, world: World) -> Checkpoint | None:
    data = b""
    if world.leads and (out / NAME).exists():
        with naming_errors(out / NAME):
            data = (out / NAME).read_bytes() or b"\0"
    elif world.leads:
        check_unused(out / MODEL)
    data = world.from_leader(data)
    return Checkpoint.parse(data, out / NAME) if data else None


def identity_of(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The settings that make a run itself, by their dotted names and as JSON keeps them."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= identity_of(value, f"{prefix}{name}.")
        elif prefix + name not in FREE:
            flat[prefix + name] = json.loads(json.dumps(value))
    return flat


def check_same(out: Path, stored: dict[str, Any], asked: dict[str, Any]) -> None:
    """A setting that a later release adds is not in an earlier checkpoint, and does not count."""
    for name, value in asked.items():
        can_change = name.startswith("lm.") and not (out / MODEL).exists()  # nothing uses these before the end
        if stored.get(name, value) != value and not can_change:
            change = "differs" if name.endswith("data") else f"was {stored[name]} and is now {value}"
            remedy = NEW_LM if name.startswith("lm.") else "Choose another out, or delete that one"
            raise InputError(f"{out} holds a different run: {name} {change}. {remedy}")
