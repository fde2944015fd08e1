"""A hybrid's run: the flat start, then the shared loop, which pauses for each new layer and each realignment.

The checkpoint also holds the tying and the labels, so a run resumes at any point after the flat start.
"""

import hashlib
import logging
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from deepspeech.errors import InputError
from deepspeech.files import new_folder, replacing
from deepspeech.folder import HMMS, LEXICON, ModelFolder, Settings, write_folder
from deepspeech.folder.int8 import quantized
from deepspeech.hybrid.dictionary import as_text, normalized, read_dictionary
from deepspeech.hybrid.hmm import MAX_SENONES, Hmms
from deepspeech.hybrid.training.alignments import Aligner, log_priors
from deepspeech.hybrid.training.frames import CrossEntropy, FrameSource
from deepspeech.hybrid.training.network import Dnn
from deepspeech.hybrid.training.transcripts import Transcripts
from deepspeech.model.graph import OneClip
from deepspeech.text import normalize
from deepspeech.training.checkpoint import NAME, Checkpoint
from deepspeech.training.config import Config, HybridModel
from deepspeech.training.corpus import Corpora, Corpus
from deepspeech.training.finish import add_lm
from deepspeech.training.loop import Loop, Task
from deepspeech.training.parallel.world import World
from deepspeech.training.sources.audio import AudioSource

FRAME_SECONDS = 0.01
AUDIO_BATCH_SECONDS = 40.0
SENONES_FOR_AN_HOUR = 400  # by default; they grow with the square root of the data
TUNING_HOURS = 0.15  # of the validation set, at most: tuning searches it some 50 times
GROWING_SHARE = 0.1  # of the run, by the end of which the network has all its layers
log = logging.getLogger(__name__)


class HybridRun:
    """A `training.run.System`."""

    init: ModelFolder | None = None
    frame_seconds = FRAME_SECONDS

    def __init__(self, config: Config, world: World) -> None:
        unusable = {
            "init": config.init,
            "data.languages": config.data.languages,
            "data.stream": config.data.stream,
            "data.by_speaker": config.data.by_speaker,
            "teacher.model": config.teacher.model,
            "sequence.weight": config.sequence.weight,
            "lm.blank_penalty": config.lm.blank_penalty,
            "trainer.freeze": config.trainer.freeze,
            "trainer.only": config.trainer.only,
            "torchrun": world.size > 1,
        }
        if name := next(filter(unusable.get, unusable), None):
            raise InputError(f"{name} does not apply to the hybrid")
        if (config.model.senones or 0) > MAX_SENONES:
            raise InputError(f"model.senones can be {MAX_SENONES:,} at most")
        config.data.stream = False
        self._config, self._world, self._model = config, world, config.model
        self._dictionary = read_dictionary(Path(config.lexicon)) if config.lexicon else {}
        self.shape = asdict(config.model) | {"senones": 1}  # the tying will tell
        self._made: Transcripts | None = None
        self.fingerprints = {"the pronunciation data": hashlib.sha256(as_text(self._dictionary).encode()).hexdigest()}

    def fit(self, corpora: Corpora, checkpoint: Checkpoint) -> int:
        """Returns the signal that stopped it, or 0."""
        config, corpus, at, groups = self._config, corpora.train, checkpoint.position, checkpoint.groups
        assert isinstance(corpus, Corpus)
        model, hmm, transcripts = self._model, groups["hmm"], self._transcripts(corpora)
        log.info("Training on %s, with %d phones and letters", corpus, len(transcripts.phones) - 1)
        config.trainer = config.trainer.sized_for(corpus.hours)
        for_audio = replace(config.trainer, batch_seconds=AUDIO_BATCH_SECONDS)
        alphabets = [corpora.languages[0].labels]
        audio = partial(AudioSource, corpus, alphabets, self._network(1), config.augment, for_audio, self._world)
        aligner = Aligner(audio(), transcripts)
        if not hmm:
            usual = min(round(SENONES_FOR_AN_HOUR * corpus.hours**0.5), MAX_SENONES)
            tying, labels = aligner.flat_start(usual if model.senones is None else model.senones)
            hmm |= {"tying": torch.from_numpy(tying), "labels": torch.from_numpy(labels), "passes": torch.tensor(0)}
            log.info("The states are tied into %d senones", tying.max() + 1)
        network = self._network(int(hmm["tying"].max()) + 1, groups["network"])
        while not at.finished:
            depth, passes = _stage(model, at.progress)
            while len(network.layers) < depth:
                network.grow()
                for name in [name for name in groups if name.startswith("optimizer")]:
                    del groups[name]
            if hmm["passes"] < passes:
                labels = aligner.realign(network, hmm["tying"].numpy(), hmm["labels"].numpy())
                hmm |= {"labels": torch.from_numpy(labels), "passes": torch.tensor(passes)}
            groups["network"] = network.state_dict()
            checkpoint.write(Path(config.out, NAME))
            source = FrameSource(
                audio(), network, hmm["labels"].numpy(), aligner.starts, config.trainer.seconds_a_batch
            )
            losses: Any = CrossEntropy()
            loop = _StageLoop(config, network, Task(source, None, alphabets, losses), checkpoint, self._world)
            if stopped_by := loop.run():
                return stopped_by
        return 0

    def write_model(self, corpora: Corpora, checkpoint: Checkpoint, path: Path) -> None:
        """The network is stored in int8, as it runs."""
        hmm, language, transcripts = checkpoint.groups["hmm"], corpora.languages[0], self._transcripts(corpora)
        senones = int(hmm["tying"].max()) + 1
        network = self._network(senones, checkpoint.groups["network"]).cpu()
        shape = {name: self.shape[name] for name in ("kind", "width", "context")}
        shape |= {"depth": len(network.layers), "senones": senones}
        labels = sorted(language.labels)  # the blank first, as silence is among the senones
        settings = Settings(shape, labels, FRAME_SECONDS, language.code, symbols=language.symbols)
        weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
        with new_folder(path) as draft:
            Hmms(transcripts.phones, hmm["tying"].numpy(), log_priors(hmm["labels"].numpy(), senones)).write(
                draft / HMMS
            )
            with replacing(draft / LEXICON) as file:
                file.write(as_text(transcripts.dictionary).encode())
            folder = write_folder(draft, settings, *quantized(weights, OneClip(network).graph()))
            rows = language.valid_rows[:: 1 + int(corpora.valid.hours / TUNING_HOURS)]
            add_lm(self._config.lm, corpora.train.texts_in(0), language._replace(valid_rows=rows), None, folder)

    def _transcripts(self, corpora: Corpora) -> Transcripts:
        if self._made is None:
            language = corpora.languages[0]
            spoken = partial(normalize, language=language.code, symbols=language.symbols)
            texts = list(corpora.train.texts_in(0))
            self._made = Transcripts(texts, language.labels, normalized(self._dictionary, spoken))
        return self._made

    def _network(self, senones: int, weights: dict[str, torch.Tensor] | None = None) -> Dnn:
        model = self._model
        depth = sum(name.endswith(".bias") for name in weights) - 1 if weights else _stage(model, 0)[0]
        torch.manual_seed(self._config.trainer.seed)
        network = Dnn(senones, model.width, depth, model.context, model.dropout)
        if weights:
            network.load_state_dict(weights)
        return network.to(self._world.device)


def _stage(model: HybridModel, progress: float) -> tuple[int, int]:
    """The hidden layers and the realignments that are due by that share of the run."""
    grown = 1 + int((model.depth - 1) * progress / GROWING_SHARE) if model.grow else model.depth
    return min(grown, model.depth), int(progress * (model.realignments + 1))


class _StageLoop(Loop):
    def _pauses(self, since: float) -> bool:
        return _stage(self.config.model, self.at.progress) != _stage(self.config.model, since)
