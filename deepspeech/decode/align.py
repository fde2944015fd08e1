"""Forced alignment: the likeliest CTC path that writes a given text.

The search is exact. It runs forward once, keeping its scores only every so often, and then again
from each of those points, last to first, to recover the path. Memory grows as the number of states
times the square root of the number of frames.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepspeech.decode.results import STEP, WordSpan, word_spans
from deepspeech.decode.scores import as_log_probs
from deepspeech.errors import InputError
from deepspeech.jit import kernel
from deepspeech.text import BLANK, check_labels, frames_needed, normalize, spell

FLOOR = -30.0  # the least log-probability of a label, so that no misheard letter rules out the whole text
MAX_CELLS = 4e11  # frames times letters: about five hours of continuous speech


def align(log_probs: Any, labels: Sequence[str], text: str) -> list[WordSpan]:
    """The frames of each word of `text`, once normalized. A word's confidence is its letters' mean probability."""
    check_labels(labels)
    scores = np.maximum(as_log_probs(log_probs, len(labels)), np.float32(FLOOR))
    target = np.array(spell(normalize(text), labels), np.uint32)
    if not len(target):
        return []
    if (needed := frames_needed(target.tolist())) > len(scores):
        raise InputError(f"the text needs {needed:,} frames, and the audio has only {len(scores):,}")
    if len(scores) * len(target) > MAX_CELLS:
        raise InputError("the recording is too long to align at once; cut it into parts of four hours or less")
    letter = best_path(scores - scores.max(1, keepdims=True), target, list(labels).index(BLANK))
    frames = np.flatnonzero(letter >= 0)
    firsts = np.flatnonzero(np.diff(letter[frames], prepend=-1))
    steps = np.zeros(len(target), STEP)
    steps["label"], steps["frame"] = target, frames[firsts]
    steps["confidence"] = np.exp(np.maximum.reduceat(scores[frames, target[letter[frames]]], firsts))
    return word_spans(steps, labels)


def best_path(scores: np.ndarray, target: np.ndarray, blank: int) -> np.ndarray:
    """For each frame, the index in `target` of the letter written, or -1 in a blank."""
    skip = np.where(np.diff(target, prepend=target[0]) != 0, 0, -np.inf).astype(np.float32)
    stride = max(64, 4 * math.isqrt(len(scores)))
    # Row 0 holds the blank before each letter, and after the last; row 1, at i + 1, letter i.
    column = np.full((2, len(target) + 1), -np.inf, np.float32)
    column[0, 0] = 0
    saved, pair = [], np.empty((2, *column.shape), np.float32)
    for start in range(0, len(scores), stride):
        saved.append(column)
        block = scores[start : start + stride]
        pair[:] = column
        _forward(block, target, skip, blank, pair)
        column = pair[len(block) % 2] - pair[len(block) % 2].max()  # float32 stays exact enough near zero

    letter = np.empty(len(scores), np.int64)
    at, voiced = len(target), int(column[1, -1] > column[0, -1])
    for start in reversed(range(0, len(scores), stride)):
        block = scores[start : start + stride]
        low = max(at - len(block), 0)  # a path passes at most one letter a frame
        table = np.full((len(block) + 1, 2, at - low + 1), -np.inf, np.float32)
        table[0] = saved.pop()[:, low : at + 1]
        _forward(block, target[low:at], skip[low:at], blank, table)
        at, voiced = _backward(table, skip[low:at], voiced, low, letter[start : start + stride])
    return letter


@kernel
def _forward(scores: np.ndarray, target: np.ndarray, skip: np.ndarray, blank: int, table: np.ndarray) -> None:
    """Advance table[0] through the frames, using the table's entries in turn, round and round."""
    for t in range(len(scores)):
        row, old, new = scores[t], table[t % len(table)], table[(t + 1) % len(table)]
        gaps, letters, new_gaps, new_letters, pause = old[0], old[1], new[0], new[1], row[blank]
        for i in range(len(gaps)):
            new_gaps[i] = max(gaps[i], letters[i]) + pause
        for i in range(len(target)):
            new_letters[i + 1] = max(letters[i + 1], gaps[i], letters[i] + skip[i]) + row[target[i]]


@kernel
def _backward(table: np.ndarray, skip: np.ndarray, voiced: int, low: int, letter: np.ndarray) -> tuple[int, int]:
    """Walk back from the table's last column. Returns the state before its first frame."""
    at = table.shape[2] - 1
    for t in range(len(letter) - 1, -1, -1):
        gaps, letters = table[t, 0], table[t, 1]
        letter[t] = low + at - 1 if voiced else -1
        if not voiced:
            voiced = int(letters[at] > gaps[at])
        elif letters[at] < max(gaps[at - 1], letters[at - 1] + skip[at - 1]):
            at -= 1
            voiced = int(letters[at] + skip[at] > gaps[at])
    return low + at, voiced
