"""From a finished run to its model folder."""

import logging
from itertools import chain
from pathlib import Path

from deepspeech import lm
from deepspeech.folder import ModelFolder, Settings, new_folder
from deepspeech.lm.corpus import read_chunks, tokenize
from deepspeech.lm.estimate import prune_thresholds
from deepspeech.model import build_network
from deepspeech.model.export import save_network
from deepspeech.recognize import Recognizer
from deepspeech.recognize.tune import tune
from deepspeech.text import SPACE
from deepspeech.train.checkpoint import Checkpoint
from deepspeech.train.config import Lm
from deepspeech.train.corpus import Corpora

TUNING_ROWS = 500
log = logging.getLogger(__name__)


def check_lm(config: Lm) -> None:
    """Fail now, not after hours of training."""
    prune_thresholds(config.order, config.prune)
    for name in config.text:
        next(read_chunks([Path(name)]), None)


def write_model(checkpoint: Checkpoint, config: Lm, corpora: Corpora, path: Path) -> None:
    settings = Settings(**checkpoint.settings)
    network = build_network(settings.network, len(settings.labels))
    network.load_state_dict(checkpoint.groups["best"])
    with new_folder(path) as draft:
        folder = save_network(network, settings, draft)
        if config.build:
            _add_lm(config, corpora, folder)


def _add_lm(config: Lm, corpora: Corpora, folder: ModelFolder) -> None:
    chunks = chain(["\n".join(corpora.train.texts)], read_chunks([Path(name) for name in config.text]))
    corpus, path = tokenize(chunks, SPACE not in corpora.labels, corpora.language or "und"), folder.path / "ngrams.lm"
    lm.save(lm.estimate(corpus, config.order, config.prune), path)
    folder = folder.with_lm(path, None, None)
    if rows := corpora.valid_rows[:: 1 + len(corpora.valid_rows) // TUNING_ROWS]:
        surface = tune(Recognizer(folder.path), rows)
        folder.with_lm(path, *surface.best)
        log.info("With the language model: %s", surface)
