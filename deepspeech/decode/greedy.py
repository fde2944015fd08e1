"""Decoding by the likeliest label of each frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deepspeech.decode.scores import as_log_probs
from deepspeech.text.alphabet import Alphabet


def greedy(log_probs: Any, labels: Sequence[str]) -> str:
    best = as_log_probs(log_probs, len(labels)).argmax(1)
    changes = best[np.diff(best, prepend=-1) != 0]
    spellings = Alphabet.of(labels).spellings
    return " ".join("".join([spellings[label] for label in changes.tolist()]).split())
