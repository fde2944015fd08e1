"""Passes over a corpus that change no weight."""

import torch
from torch import Tensor

from deepspeech.decode.greedy import greedy
from deepspeech.model.features import Features
from deepspeech.recognize.scoring import Errors, character_errors, word_errors
from deepspeech.train.batches import Batches
from deepspeech.train.objective import Objective, own_language
from deepspeech.train.world import World


@torch.no_grad()
def validate(objective: Objective, batches: Batches, seconds: float, world: World) -> list[float]:
    """Greedy WER and CER, the same on every rank."""
    network, pairs = objective.network.eval(), []
    for plan, clips, frames, _, columns in batches.in_order(seconds, world.rank, world.size):
        with objective.autocast():
            log_probs = network.log_probs(clips.x, clips.tensor(clips.lengths), clips.centre)
        log_probs = own_language(log_probs, columns).cpu().nan_to_num(-1e9)
        for i, row, length in zip(plan.indices, log_probs, network.output_frames(frames), strict=True):
            labels = batches.alphabets[batches.corpus.language_of(i)]
            pairs.append((batches.corpus.texts[i], greedy(row[:length, : len(labels)], labels)))
    network.train()
    return [Errors(*map(int, world.add_up(errors))).rate for errors in (word_errors(pairs), character_errors(pairs))]


@torch.no_grad()
def speaker_means(features: Features, batches: Batches, seconds: float) -> Tensor:
    """[speakers + 1, bins] mean log spectra. The last row, for clips with no speaker, is NaN."""
    speakers = batches.corpus.speakers
    sums = features.hertz.new_zeros(speakers.max(initial=-1) + 2, features.bins)
    counts = sums.new_zeros(len(sums), 1)
    for plan, clips, frames, *_ in batches.in_order(seconds):
        rows, weights = clips.tensor(speakers[plan.indices] % len(sums)), clips.tensor(frames[:, None] / 100)
        sums.index_add_(0, rows, features.normalize(features.power(clips.x), clips.tensor(frames))[1] * weights)
        counts.index_add_(0, rows, weights)
    sums[-1] = torch.nan
    return sums / counts
