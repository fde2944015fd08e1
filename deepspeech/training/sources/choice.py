"""Choosing a run's sources of batches."""

import logging

import torch
from torch import Tensor

from deepspeech.augment import Augment
from deepspeech.model.front_end import Hooks
from deepspeech.model.network import Network
from deepspeech.training.config import Config
from deepspeech.training.corpus import Corpora, Corpus
from deepspeech.training.parallel.world import World
from deepspeech.training.sources import Ordered, Source
from deepspeech.training.sources.audio import AudioSource
from deepspeech.training.sources.shards import ShardSource
from deepspeech.training.sources.states import Int8Encoder, StateSource
from deepspeech.training.streamed import Streamed

# Unless data.draws says otherwise, about this many hours go through an encoder of this many weights.
ENCODED_HOURS, ENCODER_WEIGHTS = 6.0, 20e6
FEWEST_DRAWS, MOST_DRAWS = 2, 8
log = logging.getLogger(__name__)


def open_sources(config: Config, corpora: Corpora, network: Network, world: World) -> tuple[Source, Ordered | None]:
    """For training, and for validation if there is any. On a CPU, a frozen encoder's states are stored."""
    alphabets, front_end = [language.labels for language in corpora.languages], network.front_end
    settings = (alphabets, network, config.augment, config.trainer, world)
    for_validation = (corpora.valid, alphabets, network, Augment(), config.trainer, world)
    if isinstance(corpora.train, Streamed):
        return ShardSource(corpora.train, *settings), AudioSource(*for_validation) if corpora.valid.texts else None
    assert isinstance(corpora.train, Corpus)
    for_training = (corpora.train, *settings)
    if front_end.pretrained and not front_end.learns and world.device.type == "cpu":
        valid, budget = StateSource(*for_validation, draws=1), config.data.states_gb * 1e9
        most = int((budget - valid.size) // StateSource(*for_training, draws=1).size)
        if draws := max(min(_draws(config, corpora, network), most), 0):
            train = StateSource(*for_training, draws=draws)
            valid.make_room(budget)
            train.make_room(budget)
            if not world.add_up([not train.fits_on_disk()])[0]:
                gigabytes, folder = (train.size + valid.size) / 1e9, corpora.train.cache.folder
                log.info(
                    "The encoder's states for %d draw(s) of each clip take %.2f GB in %s", draws, gigabytes, folder
                )
                train.fill(encoder := Int8Encoder(network))
                valid.fill(encoder)
                return train, valid if corpora.valid.texts else None
        log.info("The encoder's states do not fit in data.states_gb or on the disk, so it runs in each step")
    source = AudioSource(*for_training)
    if config.data.by_speaker:
        source.means = _speaker_means(source)
    return source, AudioSource(*for_validation) if corpora.valid.texts else None


def _draws(config: Config, corpora: Corpora, network: Network) -> int:
    if not config.augment.active() and not config.augment.speed.change:
        return 1
    weights = sum(buffer.numel() for buffer in network.front_end.buffers())
    affordable = round(ENCODED_HOURS / corpora.train.hours * ENCODER_WEIGHTS / weights)
    return config.data.draws or min(max(affordable, FEWEST_DRAWS), MOST_DRAWS)


class _NoteMean(Hooks):
    def cmvn(self, mean: Tensor) -> Tensor:
        self.mean = mean
        return mean


@torch.no_grad()
def _speaker_means(source: AudioSource) -> Tensor:
    """[speakers + 1, bins] mean log spectra. The last row, for clips with no speaker, is NaN."""
    speakers, hertz, hooks = source.corpus.speakers, source.front_end.hertz, _NoteMean()
    sums = hertz.new_zeros(speakers.max(initial=-1) + 2, len(hertz))
    counts = sums.new_zeros(len(sums), 1)
    for plan in source.plain_plans():
        clips = source.clips(plan)
        source.front_end.extract(clips.x, clips.tensor(clips.lengths), hooks)
        rows, weights = clips.tensor(speakers[plan.indices] % len(sums)), clips.tensor(plan.frames[:, None] / 100)
        sums.index_add_(0, rows, hooks.mean * weights)
        counts.index_add_(0, rows, weights)
    sums[-1] = torch.nan
    return sums / counts
