"""Forced alignment: the likeliest CTC path that writes a given text, or the parts of it that were spoken.

The search is exact. It runs forward once, keeping its scores only every so often, and then again
from each of those points, last to first, to recover the path. Memory grows as the number of states
times the square root of the number of frames.

For a text that may not match its audio, a garbage state stands before each word and after the last.
It takes any frames, and may be left before any later word, so it skips audio, text or both.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from deepspeech.decode.results import STEP, WordSpan, word_spans
from deepspeech.decode.scores import as_log_probs
from deepspeech.errors import InputError
from deepspeech.jit import kernel
from deepspeech.text import frames_needed, normalize
from deepspeech.text.alphabet import Alphabet

FLOOR = -30.0  # the least log-probability of a label, so that no misheard letter rules out the whole text
MAX_CELLS = 4e11  # frames times letters: about five hours of continuous speech
MAX_TABLE = 4_000_000  # frames times letters that are held at once

# In units of what a letter of unrelated text costs, which depends on the network, the language and the noise.
# The last two sum to less than 1, so that unrelated text is skipped along with its audio.
SKIP_COST = 9.0  # for entering a garbage state, so that a misheard word or two stay in the text
AUDIO_COST = 0.35  # for each label that the network emitted in skipped audio
TEXT_COST = 0.4  # for each label of skipped text
UNIT_RANGE = (1.0, 10.0)  # natural logarithms
EXCERPTS, EXCERPT_LABELS = 10, 100  # on which the unit is measured
CHANCE_LABELS, CHANCE_CONFIDENCE = 200, 0.7  # a match amid unrelated text and audio must reach one of these

GAP, LETTER, GARBAGE = range(3)  # a column's rows; at i: the blank before letter i, letter i - 1, the garbage before i
IN_BLANK, IN_GARBAGE = -1, -2


class Graph(NamedTuple):
    target: np.ndarray  # labels
    direct: np.ndarray  # [letters]: 0 if a letter may follow the last with no blank between, and else -inf
    boundaries: np.ndarray
    # Paid for each letter written. That ranks paths as a cost for each letter skipped would, and keeps the best near 0.
    reward: np.float32
    entry: np.float32  # the cost of entering a garbage state
    blank: int

    def part(self, low: int, high: int) -> "Graph":
        inside = self.boundaries[(low <= self.boundaries) & (self.boundaries <= high)] - np.uint32(low)
        return self._replace(target=self.target[low:high], direct=self.direct[low:high], boundaries=inside)


class Skipping(NamedTuple):
    boundaries: Sequence[int] = ()  # the indices in the target that have a garbage state
    garbage: Any = 0.0  # [frames], the score in those states
    entry_cost: float = 0.0
    letter_cost: float = 0.0


NO_SKIPPING = Skipping()


class PartialAlignment(NamedTuple):
    words: list[WordSpan | None]  # None for one that was not spoken
    skipped: list[tuple[int, int]]  # frames with speech that the text lacks: from, and to (exclusive)


def align(log_probs: Any, labels: Sequence[str], text: str) -> list[WordSpan]:
    """The frames of each word of `text`, once normalized. A word's confidence is its letters' mean probability."""
    alphabet, scores = Alphabet.of(labels), floored(log_probs, labels)
    return align_labels(scores, alphabet.encode(normalize(text)), alphabet)


def align_labels(scores: np.ndarray, spelling: Sequence[int], alphabet: Alphabet) -> list[WordSpan]:
    """`align`, for `floored` scores and a text's labels."""
    if not len(target := np.array(spelling, np.uint32)):
        return []
    if (needed := frames_needed(target.tolist())) > len(scores):
        raise InputError(f"the text needs {needed:,} frames, and the audio has only {len(scores):,}")
    letter = best_path(scores - scores.max(1, keepdims=True), target, alphabet.blank)
    return word_spans(_steps(scores, target, letter), alphabet)


def align_partly(log_probs: Any, labels: Sequence[str], words: Sequence[str]) -> PartialAlignment:
    """`align` for normalized words, which skips speech that they lack and those of them that were not spoken."""
    alphabet = Alphabet.of(labels)
    scores, blank = floored(log_probs, labels), alphabet.blank
    if not len(scores) or not words:
        return PartialAlignment([None] * len(words), [])
    spellings = [alphabet.encode(word + alphabet.separator) for word in words]
    starts = np.cumsum([0, *map(len, spellings[:-1])])
    stops = starts + list(map(len, spellings)) - (alphabet.has_words and not alphabet.has_pieces)
    target = np.concatenate(spellings)[: stops[-1]].astype(np.uint32)
    greedy = scores.argmax(1)
    emitted = np.array(alphabet.is_letter)[greedy]
    onsets = (greedy != blank) & (np.diff(greedy, prepend=blank) != 0)
    relative = scores - scores.max(1, keepdims=True)
    unit = _chance_cost(relative, onsets, target, blank)
    garbage = -AUDIO_COST * unit * (onsets & emitted)
    skipping = Skipping([*starts, len(target)], garbage, SKIP_COST * unit, TEXT_COST * unit)
    letter = best_path(relative, target, blank, skipping)
    _drop_chance_matches(letter, scores, target, emitted)

    steps = _steps(scores, target, letter)
    frames, confidences = steps["frame"].tolist(), steps["confidence"].tolist()
    spans: list[WordSpan | None] = []
    for word, start, stop in zip(words, starts.tolist(), stops.tolist(), strict=True):
        confidence = sum(confidences[start:stop]) / (stop - start)
        spans.append(WordSpan(word, frames[start], frames[stop - 1] + 1, confidence) if frames[start] >= 0 else None)
    missed = np.flatnonzero(emitted & (letter == IN_GARBAGE))
    runs = np.split(missed, np.flatnonzero(np.diff(np.cumsum(letter >= 0)[missed])) + 1)
    return PartialAlignment(spans, [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)])


def _chance_cost(scores: np.ndarray, onsets: np.ndarray, target: np.ndarray, blank: int) -> float:
    """The mean cost of a label when the text, written backwards, is forced on excerpts of the audio."""
    excerpt = np.cumsum(onsets) // EXCERPT_LABELS
    chosen = excerpt % (excerpt[-1] // EXCERPTS + 1) == 0
    scores, unrelated = scores[chosen], np.resize(target[::-1], min(onsets[chosen].sum(), chosen.sum() // 2))
    if not len(unrelated):
        return UNIT_RANGE[0]
    letter = best_path(scores, unrelated, blank)
    cost = -scores[np.arange(len(scores)), np.where(letter < 0, blank, unrelated[letter])].sum()
    return float(np.clip(cost / len(unrelated), *UNIT_RANGE))


def _drop_chance_matches(letter: np.ndarray, scores: np.ndarray, target: np.ndarray, emitted: np.ndarray) -> None:
    """Turn to garbage each short, doubtful match that has both text and speech skipped on both sides."""
    frames = np.flatnonzero(letter >= 0)
    missed = np.cumsum(emitted & (letter == IN_GARBAGE))
    skips_text = np.diff(letter[frames], prepend=-1, append=len(target)) > 1
    skips_speech = np.diff(missed[frames], prepend=0, append=missed[-1]) > 0
    confidence = _steps(scores, target, letter)["confidence"]
    for first, stop in pairwise(np.flatnonzero(skips_text & skips_speech)):
        written = np.unique(letter[frames[first:stop]])
        if len(written) < CHANCE_LABELS and confidence[written].mean() < CHANCE_CONFIDENCE:
            letter[frames[first] : frames[stop - 1] + 1] = IN_GARBAGE


def floored(log_probs: Any, labels: Sequence[str]) -> np.ndarray:
    return np.maximum(as_log_probs(log_probs, len(labels)), np.float32(FLOOR))


def _steps(scores: np.ndarray, target: np.ndarray, letter: np.ndarray) -> np.ndarray:
    """A STEP for each letter of `target`. Those that the path skips have a frame of -1."""
    frames = np.flatnonzero(letter >= 0)
    firsts = np.flatnonzero(np.diff(letter[frames], prepend=-1))
    steps, written = np.zeros(len(target), STEP), letter[frames[firsts]]
    steps["label"], steps["frame"] = target, -1
    steps["frame"][written] = frames[firsts]
    steps["confidence"][written] = np.exp(np.maximum.reduceat(scores[frames, target[letter[frames]]], firsts))
    return steps


def best_path(scores: np.ndarray, target: np.ndarray, blank: int, skipping: Skipping = NO_SKIPPING) -> np.ndarray:
    """For each frame, the index in `target` of the letter written, or IN_BLANK or IN_GARBAGE."""
    if len(scores) * len(target) > MAX_CELLS:
        raise InputError("the recording is too long to align at once; cut it into parts of four hours or less")
    direct = np.where(np.diff(target, prepend=target[0]) != 0, 0, -np.inf).astype(np.float32)
    boundaries, garbage, entry_cost, letter_cost = skipping
    graph = Graph(
        target, direct, np.array(boundaries, np.uint32), np.float32(letter_cost), np.float32(entry_cost), blank
    )
    column = np.full((3, len(target) + 1), -np.inf, np.float32)
    column[GAP, 0] = 0
    letter = np.empty(len(scores), np.int64)
    _trace(scores, np.full(len(scores), garbage, np.float32), graph, column, None, 0, letter)
    return letter


def _trace(
    scores: np.ndarray,
    garbage: np.ndarray,
    graph: Graph,
    column: np.ndarray,
    row: int | None,
    low: int,
    letter: np.ndarray,
) -> tuple[int, int]:
    """Fill `letter` with the best path from `column` to the graph's end, in `row` or else in the best row.

    The graph begins at letter `low` of the text. Returns the row and the index that the path comes from.
    """
    at = len(graph.target)
    if len(scores) * at <= MAX_TABLE or len(scores) == 1:
        table = np.full((len(scores) + 1, *column.shape), -np.inf, np.float32)
        table[0] = column
        _forward(scores, garbage, graph, table)
        return _backward(table, graph, int(table[-1, :, at].argmax()) if row is None else row, low, letter)

    edges = np.linspace(0, len(scores), max(2, math.isqrt(len(scores)) // 5) + 1).astype(int).tolist()
    blocks, saved, shifts = [slice(*pair) for pair in pairwise(edges)], [column], []
    pair = np.empty((2, *column.shape), np.float32)
    for block in blocks:
        pair[:] = saved[-1]
        _forward(scores[block], garbage[block], graph, pair)
        last = pair[(block.stop - block.start) % 2]
        shifts.append(last.max())
        saved.append(last - shifts[-1])  # float32 stays exact enough near zero
    row = int(saved[-1][:, at].argmax()) if row is None else row
    for block in reversed(blocks):
        frames, reached = block.stop - block.start, saved.pop()[row, at] + shifts.pop()
        if len(graph.boundaries):  # a path gains at most one reward a frame
            first = max(int(np.argmax(saved[-1].max(0) + graph.reward * (frames + 1) >= reached)) - 1, 0)
        else:  # it passes at most one letter a frame
            first = max(at - frames - 1, 0)
        start = saved[-1][:, first : at + 1]
        row, at = _trace(scores[block], garbage[block], graph.part(first, at), start, row, low + first, letter[block])
        at += first
    return row, at


@kernel
def _forward(scores: np.ndarray, garbage: np.ndarray, graph: Graph, table: np.ndarray) -> None:
    """Advance table[0] through the frames, using the table's entries in turn, round and round."""
    target, direct, reward, entry = graph.target, graph.direct, graph.reward, graph.entry
    for t in range(len(scores)):
        row, old, new = scores[t], table[t % len(table)], table[(t + 1) % len(table)]
        gaps, letters, new_gaps, new_letters, pause = old[GAP], old[LETTER], new[GAP], new[LETTER], row[graph.blank]
        for i in range(len(gaps)):
            new_gaps[i] = max(gaps[i], letters[i]) + pause
        new_letters[0] = -np.inf
        for i in range(len(target)):
            new_letters[i + 1] = max(letters[i + 1], max(gaps[i], letters[i] + direct[i]) + reward) + row[target[i]]
        skips, new_skips, best, cost = old[GARBAGE], new[GARBAGE], np.float32(-np.inf), garbage[t]
        for b in graph.boundaries:
            best = max(best, max(skips[b], max(gaps[b], letters[b]) - entry) + cost)
            new_skips[b], new_gaps[b] = best, max(new_gaps[b], best)


@kernel
def _backward(table: np.ndarray, graph: Graph, row: int, low: int, letter: np.ndarray) -> tuple[int, int]:
    """Walk back from the end of the table's last column. Returns the row and the index before its first frame."""
    at = table.shape[2] - 1
    for t in range(len(letter) - 1, -1, -1):
        gaps, letters, skips = table[t, GAP], table[t, LETTER], table[t, GARBAGE]
        if row == LETTER:
            letter[t] = low + at - 1
            if at > 0 and letters[at] < max(gaps[at - 1], letters[at - 1] + graph.direct[at - 1]) + graph.reward:
                at -= 1
                row = LETTER if letters[at] + graph.direct[at] > gaps[at] else GAP
        elif row == GAP and table[t + 1, GAP, at] > table[t + 1, GARBAGE, at]:
            letter[t], row = IN_BLANK, LETTER if letters[at] > gaps[at] else GAP
        else:
            letter[t], best, furthest = IN_GARBAGE, -np.inf, at
            for b in graph.boundaries:
                entered = max(gaps[b], letters[b]) - graph.entry
                if b <= furthest and max(skips[b], entered) > best:
                    best, at = max(skips[b], entered), int(b)
                    row = GARBAGE if skips[b] >= entered else LETTER if letters[b] > gaps[b] else GAP
    return row, at
