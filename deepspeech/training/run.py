"""A run from start to end."""

import logging
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Protocol

import torch

from deepspeech import progress
from deepspeech.data.sources import check_exists
from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder, Settings
from deepspeech.folder.names import RUN_MODEL
from deepspeech.text import AUTO
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.checkpoint import Checkpoint
from deepspeech.training.config import Config, HybridModel
from deepspeech.training.corpus import Corpora, load_corpora
from deepspeech.training.finish import check_lm, write_model
from deepspeech.training.loop import Loop, Task
from deepspeech.training.losses import Losses
from deepspeech.training.out import (
    check_same,
    checkpoint_stamp,
    holding,
    identity_of,
    keep_own_settings,
    read_checkpoint,
)
from deepspeech.training.parallel.world import World
from deepspeech.training.sources.choice import open_sources
from deepspeech.training.start import language_by_start, mix_in_start, network_settings, open_start, starting_network
from deepspeech.training.streamed import load_streamed, shards_to_stream

log = logging.getLogger(__name__)


class System(Protocol):
    """What a run trains. Making one checks all that can fail before the slow parts."""

    init: ModelFolder | None
    shape: dict[str, Any]  # of the network
    frame_seconds: float
    fingerprints: dict[str, str]  # of what it reads beside the data

    def fit(self, corpora: Corpora, checkpoint: Checkpoint) -> int:
        """Returns the signal that stopped it, or 0."""

    def write_model(self, corpora: Corpora, checkpoint: Checkpoint, path: Path) -> None: ...


class _Ctc:
    def __init__(self, config: Config, saved: Checkpoint | None, world: World) -> None:
        self._config, self._world, self.fingerprints = config, world, dict[str, str]()
        self.init, self.shape, self.frame_seconds = _prepare(config, saved)

    def fit(self, corpora: Corpora, checkpoint: Checkpoint) -> int:
        return _fit(self._config, self.init, corpora, checkpoint, self._world)

    def write_model(self, corpora: Corpora, checkpoint: Checkpoint, path: Path) -> None:
        mix_in_start(self._config, checkpoint, corpora.labels, self.init)
        write_model(checkpoint, self._config.lm, corpora, self.init, path)


def train(config: Config) -> int:
    """Run or resume, and write `out`/model. Returns the number of the signal that stopped it early, or 0."""
    out, world = Path(config.out), World.from_environment(config.trainer.device, config.parallel.time_split)
    if not world.leads:
        logging.getLogger("deepspeech").setLevel(logging.ERROR)
        progress.log.setLevel(logging.INFO)  # any rank may be the one that fills the cache
    with world.connected(), ExitStack() as folder:
        stamp = checkpoint_stamp(out)
        if saved := read_checkpoint(out, world):
            keep_own_settings(config, saved)
        system = _open_system(config, saved, world)
        folder.enter_context(holding(out, world, stamp))
        run = identity_of(config)
        if saved:
            check_same(out, saved.run, run, config.command)
        corpora = _load_data(config, system.init, saved, system.frame_seconds, world)
        fingerprints = system.fingerprints | {
            "the training data": corpora.train.fingerprint,
            "the validation data": corpora.valid.fingerprint,
        }
        if not world.agrees_on(str(fingerprints).encode()):
            raise InputError("the hosts do not all have the same usable data; run `deepspeech data check` on each")
        first = corpora.languages[0]
        settings = Settings(system.shape, list(first.labels), system.frame_seconds, first.code)
        checkpoint = saved or Checkpoint(run | fingerprints, asdict(settings))
        check_same(out, checkpoint.run, fingerprints, config.command)

        if checkpoint.position.step and not checkpoint.position.finished:
            log.info("Resuming at step %d", checkpoint.position.step)
        if not checkpoint.position.finished and (stopped_by := system.fit(corpora, checkpoint)):
            log.info("Saved at step %d. The same command resumes the run", checkpoint.position.step)
            return stopped_by
        if world.leads:
            if (out / RUN_MODEL).exists():
                log.info("This run has finished already")
            else:
                system.write_model(corpora, checkpoint, out / RUN_MODEL)
            print(out / RUN_MODEL)
        world.wait_for_all()  # a host that left now would take the group down, and perhaps torchrun's store
    return 0


def _open_system(config: Config, saved: Checkpoint | None, world: World) -> System:
    for source in (*config.data.train, *config.data.valid):  # before an encoder is fetched
        check_exists(source)
    check_lm(config.lm)
    try:
        config.augment.prepare(world.device)
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error)) from error
    if not isinstance(config.model, HybridModel):
        return _Ctc(config, saved, world)
    from deepspeech.hybrid.training.run import HybridRun

    return HybridRun(config, world)


def _prepare(config: Config, saved: Checkpoint | None) -> tuple[ModelFolder | None, dict[str, Any], float]:
    """The starting model, the network's shape and its frame length."""
    init = open_start(config)
    shape = saved.settings["network"] if saved else network_settings(config, init)
    try:
        frame_seconds = starting_network(config, shape, [""], None).frame_seconds
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error)) from error
    return init, shape, frame_seconds


def _load_data(
    config: Config, init: ModelFolder | None, saved: Checkpoint | None, frame_seconds: float, world: World
) -> Corpora:
    out, data, known = Path(config.out), config.data, init.settings.labels if init else []
    if saved and not data.languages:  # the weights so far fix the alphabet, and the texts so far the language
        known, data = saved.settings["labels"], replace(data, language=saved.settings["language"] or data.language)
    elif init and data.language == AUTO and not data.languages:
        data = replace(data, language=language_by_start(init, data.train))
    if shards := shards_to_stream(config):
        corpora = load_streamed(shards, data, out, known, frame_seconds, world.rank)
    else:
        listing = out / "skipped.tsv" if world.leads and not saved else None
        corpora = load_corpora(data, out, known, frame_seconds, listing)
    if saved and not data.languages:
        corpora.languages[0] = corpora.languages[0]._replace(labels=Alphabet(known))
    return corpora


def _fit(config: Config, init: ModelFolder | None, corpora: Corpora, checkpoint: Checkpoint, world: World) -> int:
    resumes = checkpoint.position.step > 0
    network = starting_network(config, checkpoint.settings["network"], corpora.labels, None if resumes else init)
    if resumes:
        network.load_state_dict(checkpoint.groups["network"])
    if network.front_end.pretrained:
        config.trainer = config.trainer.sized_for(corpora.train.hours)
    millions = sum(parameter.numel() for parameter in network.parameters()) / 1e6
    precision = "bf16" if config.trainer.uses_bfloat16(world.device) else "fp32"
    log.info("%.1f M parameters, %d labels, %s on %s", millions, len(corpora.labels), precision, world.device)
    log.info("Training on %s; validating on %s", corpora.train, corpora.valid if corpora.valid.texts else "nothing")
    try:
        network.to(world.device)
        alphabets, losses = [x.labels for x in corpora.languages], Losses(config, corpora, network, init, world.device)
        task = Task(*open_sources(config, corpora, network, world), alphabets, losses)
        world.wait_for_all()  # hosts finish a teacher's outputs, speakers' means and stored states at different times
        with closing(task.train):
            return Loop(config, network, task, checkpoint, world).run()
    except torch.OutOfMemoryError as error:
        seconds = config.trainer.seconds_a_batch
        raise InputError(f"out of GPU memory: lower trainer.batch_seconds from {seconds:g}") from error
