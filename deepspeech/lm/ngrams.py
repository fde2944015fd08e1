"""A back-off model as arrays: what estimation and the ARPA reader make, and the writers take."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from deepspeech.lm.columns import Array

LN10 = math.log(10)
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(len(SPECIAL_WORDS))
MAX_ORDER = 10


class Level(NamedTuple):
    """The n-grams of one order, sorted by context and then by word."""

    context: Array  # where the n-gram without its last word stands in the level below; 0 for unigrams
    word: Array
    logprob: Array  # log10
    backoff: Array  # log10


class Ngrams(NamedTuple):
    words: list[str]  # in the order of `vocabulary`
    levels: list[Level]  # unigrams first, one for each word
    # For a model that lies on disk: where each n-gram without its first word stands in the level below.
    suffixes: list[Array] | None = None

    def in_memory(self) -> "Ngrams":
        return Ngrams(
            self.words, [Level(*(np.require(x[:], requirements="W") for x in level)) for level in self.levels]
        )


def vocabulary(words: Iterable[str]) -> list[str]:
    """Number the words so that all that share a prefix, in any letter case, are neighbours."""
    return [*SPECIAL_WORDS, *sorted(sorted(set(words).difference(SPECIAL_WORDS)), key=str.lower)]
