"""Greedy error rates on the validation set."""

from collections.abc import Sequence
from itertools import accumulate

import torch

from deepspeech.decode.greedy import greedy
from deepspeech.evaluation.scoring import Errors, character_errors, word_errors
from deepspeech.training.objective import Objective
from deepspeech.training.parallel.world import World
from deepspeech.training.sources import Ordered


@torch.no_grad()
def validate(objective: Objective, source: Ordered, alphabets: Sequence[Sequence[str]], world: World) -> list[float]:
    """WER and CER, the same on every rank."""
    pairs, firsts = [], [0, *accumulate(map(len, alphabets))]
    objective.eval()
    for batch in source.in_order():
        logits, lengths = objective.logits(batch.inputs, batch.lengths)
        for row, clip, length in zip(batch.rows, logits.cpu().nan_to_num(-1e9), lengths.tolist(), strict=True):
            own = clip[:length, firsts[row.language] : firsts[row.language + 1]].log_softmax(-1)
            pairs.append((row.text, greedy(own, alphabets[row.language])))
    objective.train()
    return [Errors(*map(int, world.add_up(errors))).rate for errors in (word_errors(pairs), character_errors(pairs))]
