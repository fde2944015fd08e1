"""A run from start to end: its folder, its data, the loop, and the model that it leaves."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from deepspeech import lm
from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.folder import ModelFolder, Settings, check_unused, new_folder
from deepspeech.lm.corpus import read_chunks, tokenize
from deepspeech.lm.estimate import prune_thresholds
from deepspeech.model import build_network
from deepspeech.model.export import save_network
from deepspeech.recognize import Recognizer
from deepspeech.recognize.tune import tune
from deepspeech.text import SPACE
from deepspeech.train.checkpoint import NAME, Checkpoint
from deepspeech.train.config import Config
from deepspeech.train.corpus import Corpora, load_corpora
from deepspeech.train.loop import Loop
from deepspeech.train.start import network_settings, starting_network
from deepspeech.train.world import World

# Settings that may change when a run resumes. Data is known by its fingerprint, so it may move.
FREE = (
    "out",
    "data.train",
    "data.valid",
    "data.cache",
    "data.root",
    "trainer.device",
    "trainer.cuda_",
    "trainer.checkpoint_",
)
TUNING_ROWS = 500
log = logging.getLogger(__name__)


def train(config: Config) -> int:
    """Run or resume, and write `out`/model. Returns the number of the signal that stopped it early, or 0."""
    out, world = Path(config.out), World.from_environment(config.trainer.device, config.parallel.time_split)
    if not world.leads:
        logging.getLogger("deepspeech").setLevel(logging.ERROR)
    init = ModelFolder.open(config.init) if config.init else None
    shape = network_settings(config, init)
    _check_lm(config)
    try:
        starting_network(config, shape, [""], None)  # a wrong size or layer name fails here, before audio is decoded
        config.augment.prepare(world.device)
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error)) from error

    with world.connected(), _holding(out, world.leads):
        run = _flatten(asdict(config)) | {"the number of data shards": world.shard[1]}
        saved = _read_checkpoint(out, world)
        if saved:
            _check_same(out, saved.run, run)
        corpora = load_corpora(config.data, out, init.settings.labels if init else [], world.leads)
        run |= {"the training data": corpora.train.fingerprint, "the validation data": corpora.valid.fingerprint}
        network = starting_network(config, shape, corpora.labels, init).to(world.device)
        settings = Settings(shape, corpora.labels, network.frame_seconds, corpora.language, config.data.by_speaker)
        checkpoint = saved or Checkpoint(run, asdict(settings))
        _check_same(out, checkpoint.run, run)
        if not checkpoint.position.finished:
            world.add_up([0])  # wait here, patiently, for hosts that are still decoding
            loop = Loop(config, network, corpora, checkpoint, world)
            size = sum(parameter.numel() for parameter in network.parameters()) / 1e6
            precision = "bf16" if loop.step.bfloat16 else "fp32"
            log.info(
                "%s: %.1f M parameters, %d labels, %s on %s",
                shape["kind"],
                size,
                len(corpora.labels),
                precision,
                world.device,
            )
            log.info(
                "Training on %s; validating on %s", corpora.train, corpora.valid if corpora.valid.texts else "nothing"
            )
            if saved:
                log.info("Resuming at step %d", saved.position.step)
            try:
                stopped_by = loop.run()
            except torch.OutOfMemoryError as error:
                raise InputError(
                    f"out of GPU memory: lower trainer.batch_seconds from {config.trainer.batch_seconds:g}"
                ) from error
            if stopped_by:
                log.info("Saved at step %d. The same command resumes the run", checkpoint.position.step)
                return stopped_by
            at = checkpoint.position
            log.info(
                "%d steps in %.0f s, at %.0f s of audio a second", at.step, at.seconds, at.audio_seconds / at.seconds
            )
        if world.leads:
            _finish(config, checkpoint, corpora, out / "model")
    return 0


def export_best(checkpoint: Checkpoint, path: Path) -> ModelFolder:
    settings = Settings(**checkpoint.settings)
    network = build_network(settings.network, len(settings.labels))
    network.load_state_dict(checkpoint.groups["best"] or checkpoint.groups["network"])
    return save_network(network, settings, path)


def _finish(config: Config, checkpoint: Checkpoint, corpora: Corpora, path: Path) -> None:
    if path.exists():
        log.info("This run has finished already")
    else:
        with new_folder(path) as draft:
            folder = export_best(checkpoint, draft)
            if config.lm.build:
                _add_lm(config, corpora, folder)
    print(path)


def _add_lm(config: Config, corpora: Corpora, folder: ModelFolder) -> None:
    chunks = chain(["\n".join(corpora.train.texts)], read_chunks([Path(name) for name in config.lm.text]))
    corpus, path = tokenize(chunks, SPACE not in corpora.labels, corpora.language or ""), folder.path / "ngrams.lm"
    lm.save(lm.estimate(corpus, config.lm.order, config.lm.prune), path)
    folder = folder.with_lm(path, None, None)
    if rows := corpora.valid_rows[:: 1 + len(corpora.valid_rows) // TUNING_ROWS]:
        surface = tune(Recognizer(folder.path), rows)
        folder.with_lm(path, *surface.best)
        log.info(
            "With the language model, at alpha %g and beta %g: %.1f%% errors",
            *surface.best,
            100 * surface.errors[surface.best],
        )


def _check_lm(config: Config) -> None:
    prune_thresholds(config.lm.order, config.lm.prune)
    for name in config.lm.text:
        next(read_chunks([Path(name)]), None)


@contextmanager
def _holding(out: Path, leads: bool) -> Iterator[None]:
    """Keep a second run out of the folder."""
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


def _read_checkpoint(out: Path, world: World) -> Checkpoint | None:
    data = b""
    if world.leads and (out / NAME).exists():
        with naming_errors(out / NAME):
            data = (out / NAME).read_bytes() or b"\0"
    elif world.leads:
        check_unused(out / "model")
    data = world.from_leader(data)
    return Checkpoint.parse(data, out / NAME) if data else None


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{name}.")
        elif not f"{prefix}{name}".startswith(FREE):
            flat[f"{prefix}{name}"] = json.loads(json.dumps(value))
    return flat


def _check_same(out: Path, stored: dict[str, Any], asked: dict[str, Any]) -> None:
    """A setting that a later release adds is not in an earlier checkpoint, and does not count."""
    for name, value in asked.items():
        # Running out of memory late must not cost the run, and batches of another size only shift the epoch's plan.
        if stored.get(name, value) != value and name != "trainer.batch_seconds":
            change = "differs" if name.endswith("data") else f"was {stored[name]} and is now {value}"
            raise InputError(f"{out} holds a different run: {name} {change}. Choose another out, or delete that one")
