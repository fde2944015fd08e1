"""From a finished run to its model folder."""

import logging
from dataclasses import replace
from itertools import chain
from pathlib import Path

from deepspeech import lm
from deepspeech.files import new_folder
from deepspeech.folder import ModelFolder, Settings
from deepspeech.lm.corpus import read_chunks, tokenize
from deepspeech.lm.estimate import prune_thresholds
from deepspeech.model import build_network
from deepspeech.model.export import save_network
from deepspeech.recognize import Recognizer
from deepspeech.recognize.tune import tune
from deepspeech.text import SPACE
from deepspeech.train.checkpoint import Checkpoint
from deepspeech.train.config import Lm
from deepspeech.train.corpus import Corpora, Language

TUNING_ROWS = 500
HEAD = ("head.weight", "head.bias")
log = logging.getLogger(__name__)


def check_lm(config: Lm) -> None:
    """Fail now, not after hours of training."""
    prune_thresholds(config.order, config.prune)
    for name in config.text:
        next(read_chunks([Path(name)]), None)


def write_model(checkpoint: Checkpoint, config: Lm, corpora: Corpora, path: Path) -> None:
    """With several languages, `path` gets a model folder for each: the shared layers under its own output layer."""
    settings, best, start = Settings(**checkpoint.settings), checkpoint.groups["best"], 0
    with new_folder(path) as draft:
        for number, language in enumerate(corpora.languages):
            network, rows = (
                build_network(settings.network, len(language.labels)),
                slice(start, start + len(language.labels)),
            )
            head = {name: best[name].unflatten(0, (network.outputs, -1))[:, rows].flatten(0, 1) for name in HEAD}
            network.load_state_dict(best | head)
            place = draft / str(language.code) if len(corpora.languages) > 1 else draft
            folder = save_network(network, replace(settings, labels=language.labels, language=language.code), place)
            if config.build:
                texts = [text for i, text in enumerate(corpora.train.texts) if corpora.train.language_of(i) == number]
                _add_lm(config, texts, language, folder)
            start = rows.stop


def _add_lm(config: Lm, texts: list[str], language: Language, folder: ModelFolder) -> None:
    chunks = chain(["\n".join(texts)], read_chunks([Path(name) for name in config.text]))
    corpus, path = tokenize(chunks, SPACE not in language.labels, language.code or "und"), folder.path / "ngrams.lm"
    lm.save(lm.estimate(corpus, config.order, config.prune), path)
    folder = folder.with_lm(path, None, None)
    if rows := language.valid_rows[:: 1 + len(language.valid_rows) // TUNING_ROWS]:
        surface = tune(Recognizer(folder.path), rows)
        folder.with_lm(path, *surface.best)
        log.info("With the language model: %s", surface)
