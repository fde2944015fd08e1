"""From a finished run to its model folder."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from itertools import batched, chain
from pathlib import Path

import numpy as np
import torch

from deepspeech import lm
from deepspeech.decode.lexicon import is_character_level
from deepspeech.evaluation.tune import tune
from deepspeech.files import new_folder
from deepspeech.folder import BUNDLED, ModelFolder, Settings, write_settings
from deepspeech.folder.tagger import copy_tagger
from deepspeech.lm.columns import Workspace, default_memory
from deepspeech.lm.corpus import Corpus, read_chunks, tokenize
from deepspeech.lm.estimate import prune_thresholds
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import SPECIAL_WORDS
from deepspeech.model import build_network
from deepspeech.model.export import save_network
from deepspeech.recognize import Recognizer
from deepspeech.text import NO_RULES
from deepspeech.training.checkpoint import Checkpoint
from deepspeech.training.config import Lm
from deepspeech.training.corpus import Corpora, Language

TUNING_ROWS, CHUNK_ROWS, SAMPLE_TOKENS = 500, 20_000, 10_000_000
HEAD = ("head.weight", "head.bias")
log = logging.getLogger(__name__)


def check_lm(config: Lm) -> None:
    """Fail now, not after hours of training."""
    prune_thresholds(config.order, config.prune)
    if config.file:
        lm.load(config.file)
    for name in config.text:
        next(read_chunks([Path(name)]), None)


def write_model(checkpoint: Checkpoint, config: Lm, corpora: Corpora, init: ModelFolder | None, path: Path) -> None:
    """With several languages, `path` gets a model folder for each: the shared layers under its own output layer."""
    settings, best, start = Settings.of(checkpoint.settings), checkpoint.groups["best"], 0
    with new_folder(path) as draft:
        for number, language in enumerate(corpora.languages):
            network, rows = (
                build_network(settings.network, len(language.labels)),
                slice(start, start + len(language.labels)),
            )
            head = {name: best[name].unflatten(0, (network.outputs, -1))[:, rows].flatten(0, 1) for name in HEAD}
            is_blank = torch.arange(len(language.labels)).repeat(network.outputs) == language.labels.blank
            head["head.bias"] = head["head.bias"] - config.blank_penalty * is_blank
            network.load_state_dict(best | head)
            place = draft / str(language.code) if len(corpora.languages) > 1 else draft
            own = replace(settings, labels=list(language.labels), language=language.code, symbols=language.symbols)
            folder = save_network(network, own, place)
            add_lm(config, corpora.train.texts_in(number, all_of_them=config.build), language, init, folder)
            if init and init.settings.language == language.code:
                copy_tagger(init.path, place)
            start = rows.stop


def add_lm(config: Lm, texts: Iterable[str], language: Language, init: ModelFolder | None, folder: ModelFolder) -> None:
    if config.build:
        _build_lm(config, texts, language, init, folder)
    elif config.file == BUNDLED:  # named, so that the models that ship can share it
        _tune(write_settings(folder.path, replace(folder.settings, lm=BUNDLED)), language)
    elif config.file:
        _tune(folder.with_lm(Path(config.file), None, None), language)
    elif init and init.lm_path and _base_lm(init, _corpus(texts, [], language), language, to_mix=False):
        folder.with_lm(init.lm_path, init.settings.alpha, init.settings.beta)


def _corpus(texts: Iterable[str], files: list[str], language: Language, space: Workspace = Workspace()) -> Corpus:  # noqa: B008
    chunks = chain(map("\n".join, batched(texts, CHUNK_ROWS)), read_chunks([Path(name) for name in files]))
    return tokenize(chunks, not language.labels.has_words, language.code, language.symbols, space)


def _build_lm(
    config: Lm, texts: Iterable[str], language: Language, init: ModelFolder | None, folder: ModelFolder
) -> None:
    corpus, path = _corpus(texts, config.text, language, Workspace(folder.path)), folder.path / "ngrams.lm"
    space = Workspace(folder.path).within(default_memory(), len(corpus.words), len(corpus.tokens))
    ngrams, alpha, beta = lm.estimate(corpus, config.order, config.prune, space=space), None, None
    if config.base_weight and init and (base := _base_lm(init, corpus, language)):
        ngrams = lm.interpolate([base, from_arrays(ngrams.in_memory())], [config.base_weight, 1 - config.base_weight])
        alpha, beta = init.settings.alpha, init.settings.beta
        log.info("The language model mixes your text with the starting model's own; lm.base_weight=0 leaves that out")
    lm.save(ngrams, path, space=space)
    _tune(folder.with_lm(path, alpha, beta), language)


def _tune(folder: ModelFolder, language: Language) -> None:
    if rows := language.valid_rows[:: 1 + len(language.valid_rows) // TUNING_ROWS]:
        surface = tune(Recognizer(folder.path, spoken=True), rows)
        write_settings(folder.path, replace(folder.settings, alpha=surface.best[0], beta=surface.best[1]))
        log.info("With the language model: %s", surface)


def _base_lm(init: ModelFolder, corpus: Corpus, language: Language, to_mix: bool = True) -> lm.LanguageModel | None:
    """The starting model's language model, if it knows most of the new text, and can be mixed where it is `to_mix`."""
    if not init.lm_path or (init.settings.language or NO_RULES) != (language.code or NO_RULES):
        return None
    base = lm.load(init.lm_path).in_any_case()
    if (to_mix and base.outside_query()) or is_character_level(
        base, init.settings.alphabet
    ) == language.labels.has_words:
        return None
    tokens = corpus.tokens[:SAMPLE_TOKENS]
    known = np.array([word in base for word in corpus.words])[tokens[tokens >= len(SPECIAL_WORDS)]]
    return base if known.mean() > 0.5 else None
