"""A back-off model as plain arrays: what estimation and the ARPA reader make, and the writers take."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

LN10 = math.log(10)
SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(len(SPECIAL_WORDS))
MAX_ORDER = 10


class Level(NamedTuple):
    """The n-grams of one order, sorted by context and then by word."""

    context: np.ndarray  # where the n-gram without its last word stands in the level below; 0 for unigrams
    word: np.ndarray
    logprob: np.ndarray  # log10
    backoff: np.ndarray  # log10


class Ngrams(NamedTuple):
    words: list[str]  # in the order of `vocabulary`
    levels: list[Level]  # unigrams first, one for each word


def vocabulary(words: Iterable[str]) -> list[str]:
    """Number the words so that all that share a prefix, in any letter case, are neighbours."""
    return [*SPECIAL_WORDS, *sorted(sorted(set(words).difference(SPECIAL_WORDS)), key=str.lower)]
