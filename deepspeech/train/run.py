"""A run from start to end."""

import logging
from dataclasses import asdict
from pathlib import Path

import torch

from deepspeech import progress
from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder, Settings
from deepspeech.train.checkpoint import Checkpoint
from deepspeech.train.config import Config
from deepspeech.train.corpus import load_corpora
from deepspeech.train.finish import check_lm, write_model
from deepspeech.train.loop import Loop
from deepspeech.train.out import MODEL, check_same, holding, identity_of, read_checkpoint
from deepspeech.train.start import network_settings, starting_network
from deepspeech.train.world import World

log = logging.getLogger(__name__)


def train(config: Config) -> int:
    """Run or resume, and write `out`/model. Returns the number of the signal that stopped it early, or 0."""
    out, world = Path(config.out), World.from_environment(config.trainer.device, config.parallel.time_split)
    if not world.leads:
        logging.getLogger("deepspeech").setLevel(logging.ERROR)
        progress.log.setLevel(logging.INFO)  # any rank may be the one that fills the cache
    init = ModelFolder.open(config.init) if config.init else None
    shape = network_settings(config, init)
    check_lm(config.lm)
    try:  # a wrong size or layer name fails here, before audio is decoded
        frame_seconds = starting_network(config, shape, [""], None).frame_seconds
        config.augment.prepare(world.device)
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error)) from error

    with world.connected(), holding(out, world.leads):
        run = identity_of(asdict(config)) | {"the number of data shards": world.shard[1]}
        if saved := read_checkpoint(out, world):
            check_same(out, saved.run, run)
        listing = out / "skipped.tsv" if world.leads and not saved else None
        known = init.settings.labels if init else []
        if saved and not config.data.languages:  # the weights so far fix the alphabet
            known = saved.settings["labels"]
        corpora = load_corpora(config.data, out, known, frame_seconds, listing)
        fingerprints = {
            "the training data": corpora.train.fingerprint,
            "the validation data": corpora.valid.fingerprint,
        }
        if not world.agrees_on(str(fingerprints).encode()):
            raise InputError("the hosts do not all have the same usable data; run `deepspeech data check` on each")
        first = corpora.languages[0]
        settings = Settings(shape, first.labels, frame_seconds, first.code, config.data.by_speaker)
        checkpoint = saved or Checkpoint(run | fingerprints, asdict(settings))
        check_same(out, checkpoint.run, fingerprints)

        if not checkpoint.position.finished:
            network = starting_network(config, shape, corpora.labels, init)
            try:
                if stopped_by := Loop(config, network.to(world.device), corpora, checkpoint, world).run():
                    log.info("Saved at step %d. The same command resumes the run", checkpoint.position.step)
                    return stopped_by
            except torch.OutOfMemoryError as error:
                seconds = config.trainer.batch_seconds
                raise InputError(f"out of GPU memory: lower trainer.batch_seconds from {seconds:g}") from error
        if world.leads:
            if (out / MODEL).exists():
                log.info("This run has finished already")
            else:
                write_model(checkpoint, config.lm, corpora, init, out / MODEL)
            print(out / MODEL)
    return 0
