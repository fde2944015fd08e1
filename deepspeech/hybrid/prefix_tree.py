"""The vocabulary as a tree of phones, with a unigram look-ahead at each node."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deepspeech.hybrid.hmm import SILENCE
from deepspeech.jit import frozen

ROOT, BEFORE_PAUSE = 0, 1  # the second is the root's child for silence, which has no words


class PrefixTree(NamedTuple):
    phone: np.ndarray  # [nodes]
    first_child: np.ndarray  # [nodes + 1]
    look_ahead: np.ndarray  # [nodes], the log-probability of the likeliest word at or under each
    first_word: np.ndarray  # [nodes + 1], into `words`
    words: np.ndarray  # those that end at each node, by their numbers in the language model


def prefix_tree(entries: Iterable[tuple[bytes, int]], unigrams: np.ndarray) -> PrefixTree:
    """From each pronunciation's phone numbers and its word. Nodes are numbered level by level."""
    spellings, numbers = zip((bytes([SILENCE]), 0), *sorted(entries), strict=True)
    lengths, words = np.array(list(map(len, spellings))), np.array(numbers)
    phones, starts = np.frombuffer(b"".join(spellings), np.uint8), np.cumsum(lengths) - lengths
    node_of, count = np.zeros(len(words), np.int64), 1  # how far down each entry has come
    node_phones, parents, look_ahead = [np.array([SILENCE])], [], [np.zeros(1)]
    for depth in range(lengths.max()):
        rows = np.flatnonzero(lengths > depth)
        phone, parent = phones[starts[rows] + depth].astype(np.int64), node_of[rows]
        is_new = (np.diff(parent, prepend=-1) != 0) | (np.diff(phone, prepend=-1) != 0)
        node_of[rows] = count + np.cumsum(is_new) - 1
        count += int(is_new.sum())
        node_phones.append(phone[is_new])
        parents.append(parent[is_new])
        look_ahead.append(np.maximum.reduceat(unigrams[words[rows]], np.flatnonzero(is_new)))
    look_ahead[1][0] = 0
    order, nodes = 1 + np.argsort(node_of[1:], kind="stable"), np.arange(count + 1)
    return PrefixTree(
        frozen(np.concatenate(node_phones), np.uint8),
        frozen(1 + np.searchsorted(np.concatenate(parents), nodes), np.uint32),
        frozen(np.concatenate(look_ahead), np.float32),
        frozen(np.searchsorted(node_of[order], nodes), np.uint32),
        frozen(words[order], np.uint32),
    )
