"""Tying triphone states into senones, with a decision tree for each state of each phone (Young et al., 1994).

A question asks whether the phone on one side is in a set. The sets come from clustering the phones by their sound,
so no language needs a table of them.
"""

import heapq
from itertools import count, product
from typing import NamedTuple

import numpy as np

from deepspeech.hybrid.hmm import SILENCE, STATES
from deepspeech.hybrid.training.gaussians import Statistics, log_likelihood, mean_of, sums_by

LEAST_FRAMES = 100  # of a senone that a split makes


class _Leaf(NamedTuple):
    phone: int
    state: int
    sides: np.ndarray  # [2, phones]: whether each phone, on the left and on the right, leads here
    rows: np.ndarray  # of the statistics


def monophones(phones: int) -> np.ndarray:
    """The tying in which no state depends on its context."""
    own = np.maximum(np.arange(phones * STATES).reshape(phones, 1, STATES) - (STATES - 1), SILENCE)
    return np.broadcast_to(own.astype(np.int16), (phones, phones, phones, STATES)).copy()


def tie_states(statistics: Statistics, senones: int) -> np.ndarray:
    """Make the split that gains the most likelihood, until there are `senones` or no split has enough frames."""
    (left, phone, right, state), sums = statistics.table()
    phones, prior, order = statistics.shape[0], mean_of(sums), count()
    # A neighbour on the left is heard by how it ends, and one on the right by how it begins.
    edges = [(state == edge) | (phone == SILENCE) for edge in (STATES - 1, 0)]
    questions = np.stack([phone_sets(sums_by(phone[rows], sums[rows], phones), prior) for rows in edges])
    contexts, heap = np.stack([left, right]), list[tuple[float, int, int, int, _Leaf]]()

    def push(leaf: _Leaf) -> None:
        own = sums[leaf.rows]
        yes = questions @ np.stack([sums_by(side, own, phones) for side in contexts[:, leaf.rows]])
        no, gains = own.sum(0) - yes, np.zeros(questions.shape[:2])
        allowed = np.minimum(yes[..., 0], no[..., 0]) >= LEAST_FRAMES
        gains[allowed] = log_likelihood(yes[allowed], prior) + log_likelihood(no[allowed], prior)
        gains[allowed] -= log_likelihood(own.sum(0), prior)
        side, question = divmod(int(gains.argmax()), gains.shape[1])
        heapq.heappush(heap, (-gains.max(), next(order), side, question, leaf))

    for root in product(range(SILENCE + 1, phones), range(STATES)):
        push(_Leaf(*root, np.ones((2, phones), bool), np.flatnonzero((phone == root[0]) & (state == root[1]))))
    while 1 + len(heap) < senones and heap[0][0] < 0:
        *_, side, question, leaf = heapq.heappop(heap)
        for answer in (questions[side, question], ~questions[side, question]):
            sides = leaf.sides.copy()
            sides[side] &= answer
            push(leaf._replace(sides=sides, rows=leaf.rows[answer[contexts[side, leaf.rows]]]))
    tying = np.full(statistics.shape, SILENCE, np.int16)
    for senone, leaf in enumerate(sorted((entry[-1] for entry in heap), key=lambda leaf: leaf[:2]), SILENCE + 1):
        tying[:, leaf.phone, :, leaf.state][np.ix_(*leaf.sides)] = senone
    return tying


def phone_sets(sums: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[sets, phones]: each phone alone, and each cluster on the way to merging them all, most alike first."""
    sets, members = list(np.eye(len(sums), dtype=bool)), np.eye(len(sums), dtype=bool)
    # Equal weights, or the rare phones would all go together first.
    sums = LEAST_FRAMES * (sums + prior) / (sums[:, :1] + 1)
    while len(sums) > 2:
        alone, (first, second) = log_likelihood(sums, prior), np.triu_indices(len(sums), 1)
        best = (log_likelihood(sums[first] + sums[second], prior) - alone[first] - alone[second]).argmax()
        kept, gone = first[best], second[best]
        sums[kept] += sums[gone]
        members[kept] |= members[gone]
        sets.append(members[kept].copy())
        sums, members = np.delete(sums, gone, 0), np.delete(members, gone, 0)
    return np.array(sets)
