"""How well a language model of any kind predicts a text."""

import math
from collections.abc import Container, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from deepspeech.lm.corpus import Corpus
from deepspeech.lm.ngrams import END

Sentences = Sequence[Sequence[str]]


class Perplexity(NamedTuple):
    perplexity: float  # of the known words and the ends of sentences
    words: int
    unknown: int


def sentences_of(corpus: Corpus) -> list[list[str]]:
    words, ends = np.array(corpus.words, object)[corpus.tokens].tolist(), np.flatnonzero(corpus.tokens == END).tolist()
    return [words[before + 2 : end] for before, end in pairwise([-1, *ends])]


def known(model: Container[str], sentences: Sentences) -> np.ndarray:
    """For each word and each sentence's end, whether the model has it."""
    return np.array([flag for sentence in sentences for flag in (*map(model.__contains__, sentence), True)])


def perplexity(model: Any, sentences: Sentences) -> Perplexity:
    counted = known(model, sentences)
    mean = model.reader().advance(sentences)[counted].mean(dtype=float)
    return Perplexity(math.exp(min(-mean, 700)), len(counted) - len(sentences), int((~counted).sum()))
