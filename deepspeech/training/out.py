"""A run's folder: one run at a time, and never another run's."""

import json
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from deepspeech.errors import InputError
from deepspeech.files import check_unused, naming_errors
from deepspeech.folder.names import RUN_MODEL
from deepspeech.training.checkpoint import NAME, Checkpoint, saved_position
from deepspeech.training.config import Command, Config
from deepspeech.training.parallel.world import World

NEW_LM = "`deepspeech lm build` and `deepspeech tune` change its language model without training again"
# Settings that may change when a run resumes. Data is known by its fingerprint, so it may move.
FREE = {"out", "data.train", "data.valid", "data.cache", "data.root", "lexicon"}
FREE |= {"trainer.device", "trainer.cuda_graphs", "trainer.checkpoint_minutes"}
# Running out of memory late must not cost the run, and batches of another size only shift the epoch's plan.
FREE |= {"trainer.batch_seconds", "data.states_gb"}
# What runs did whose checkpoints are older than the setting.
BEFORE_ADDED = {"augment.ramp_share": None, "sequence.scale": 1.0, "trainer.keep_start": 0.0}
log = logging.getLogger(__name__)


@contextmanager
def holding(out: Path, world: World, stamp: int | None) -> Iterator[None]:
    """`stamp` is the checkpoint's from before it was read."""
    lock = FileLock(out / ".lock", timeout=0)
    with naming_errors(out):
        out.mkdir(parents=True, exist_ok=True)
        try:
            if world.leads:
                lock.acquire()
        except Timeout:
            raise InputError(f"{out}: another run is using this folder") from None
    try:
        if world.leads and checkpoint_stamp(out) != stamp:
            raise InputError(f"{out}: another run has just used this folder")
        world.keeps_checkpoint = world.size == 1 or _is_first_on_its_disk(out, world)
        yield
    finally:
        lock.release()


def _is_first_on_its_disk(out: Path, world: World) -> bool:
    """Each rank leaves a mark, and looks for those of the ranks before it. Locks do not reach across all such disks."""
    token = world.from_rank(0, secrets.token_hex(8).encode()).decode()
    marks = [out / f".{token}-{rank}" for rank in range(world.rank + 1)]
    with naming_errors(out):
        marks[-1].touch()
        world.wait_for_all()
        is_first = not any(mark.exists() for mark in marks[:-1])
        world.wait_for_all()
        marks[-1].unlink()
    return is_first


def checkpoint_stamp(out: Path) -> int | None:
    return (out / NAME).stat().st_mtime_ns if (out / NAME).exists() else None


def read_checkpoint(out: Path, world: World) -> Checkpoint | None:
    """The furthest that any host has, since after a restart another may lead."""
    steps = world.gathered(saved_position(out / NAME).step if (out / NAME).exists() else -1)
    source, data = steps.index(max(steps)), b""
    if world.rank == source and (out / NAME).exists():
        with naming_errors(out / NAME):
            data = (out / NAME).read_bytes() or b"\0"
    elif world.leads and max(steps) < 0:
        check_unused(out / RUN_MODEL)
    data = world.from_rank(source, data)
    return Checkpoint.parse(data, out / NAME) if data else None


def identity_of(config: Config) -> dict[str, Any]:
    """The settings that make a run itself, by their dotted names and as JSON keeps them."""
    return {"experiment": config.command.experiment} | _flat(asdict(config))


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif prefix + name not in FREE:
            flat[prefix + name] = json.loads(json.dumps(value))
    return flat


def keep_own_settings(config: Config, saved: Checkpoint) -> None:
    """Let an unfinished run go on under the same command, although the packaged defaults have changed since."""
    command, asked = config.command, identity_of(config)
    if Path(config.out, RUN_MODEL).exists() or not command.is_packaged:
        return
    if saved.run.get("experiment", command.experiment) != command.experiment:
        return
    own = BEFORE_ADDED | saved.run
    for name, value in asked.items():
        if own.get(name, value) != value and not command.sets(name) and not name.startswith(("model.", "lm.")):
            log.info("Keeping this run's own %s=%s", name, own[name])
            *parents, last = name.split(".")
            setattr(reduce(getattr, parents, config), last, own[name])


def check_same(out: Path, stored: dict[str, Any], asked: dict[str, Any], command: Command) -> None:
    """A setting that a later release adds is not in an earlier checkpoint, and does not count."""
    for name, value in asked.items():
        can_change = name.startswith("lm.") and not (out / RUN_MODEL).exists()  # nothing uses these before the end
        is_the_starts = name.startswith("model.") and stored.get("init") and not command.sets(name)
        if stored.get(name, value) != value and not can_change and not is_the_starts:
            change = "differs" if name.endswith("data") else f"was {stored[name]} and is now {value}"
            remedy = NEW_LM if name.startswith("lm.") else "Choose another out, or delete that one"
            raise InputError(f"{out} holds a different run: {name} {change}. {remedy}")
