"""A closed list of phrases, for voice commands and menus.

The audio is cut at its pauses. For each utterance, or few in a row, a Viterbi search finds the best sequence of
phrases that accounts for all of it. That counts only if it is nearly as likely as the network's own best path.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from deepspeech.decode.align import align_labels, best_path, floored
from deepspeech.decode.results import WordSpan
from deepspeech.errors import InputError
from deepspeech.jit import kernel
from deepspeech.text.alphabet import Alphabet

MAX_LABELS = 200_000  # in all phrases together
PAUSE = 0.6  # seconds without a letter, between utterances
INNER_PAUSES = 3  # the most that one phrase can span
# Natural logarithms
PHRASE_COST = 2.0  # so that short phrases do not piece other speech together
TOLERANCE = 2.5  # under the best path, for each label written
STRETCH_TOLERANCE = 16.0  # more than that, in any part of a phrase
NO_PHRASE = -1
OTHER_SPEECH = "[unk]"  # as Vosk writes it
# The best path into a state: its score, its last phrase, and the frame in which that began.
TOKEN = np.dtype([("score", np.float64), ("began", np.int64), ("phrase", np.int64)])


class Loop(NamedTuple):
    labels: np.ndarray  # of all phrases, end to end
    edges: np.ndarray  # [phrases + 1], indices in `labels`
    blank: int


class Reading(NamedTuple):
    margin: float  # what is left of its labels' tolerance
    phrases: list[tuple[list[int], int, int]]  # each one's labels, its first frame and its end


class PhraseDecoder:
    """`phrases` are normalized text. With `marks_other`, any other utterance gives OTHER_SPEECH.

    One decoder can serve many threads.
    """

    def __init__(
        self, labels: Sequence[str], phrases: Sequence[str], frame_seconds: float, marks_other: bool = False
    ) -> None:
        self._marks_other = marks_other
        self.alphabet, self.phrases = Alphabet.of(labels), list(dict.fromkeys(phrases))
        if not self.phrases:
            raise InputError("the list of phrases is empty")
        if sum(map(len, self.phrases)) > MAX_LABELS:
            raise InputError(f"the phrases have over {MAX_LABELS:,} letters")
        self._spellings = [self.alphabet.encode(phrase) for phrase in self.phrases]
        edges = np.cumsum([0, *map(len, self._spellings)])
        self._loop = Loop(np.concatenate(self._spellings), edges, self.alphabet.blank)
        self._is_letter, self._pause = np.array(self.alphabet.is_letter), round(PAUSE / frame_seconds)

    def decode(self, log_probs: Any) -> list[list[WordSpan]]:
        """The words of each phrase that was spoken, in [frames, labels] log-probabilities or logits."""
        scores = floored(log_probs, self.alphabet)
        letters = np.flatnonzero(self._is_letter[scores.argmax(1)])
        cuts = [0, *((letters[:-1] + letters[1:]) // 2)[np.diff(letters) >= self._pause].tolist(), len(scores)]
        relative = scores - scores.max(1, keepdims=True)
        best = [Reading(0.0, [])]  # of the frames before each cut
        for stop in range(1, len(cuts)):
            starts = range(max(stop - 1 - INNER_PAUSES, 0), stop)
            longer = [self._extended(best[start], relative, cuts[start], cuts[stop]) for start in starts]
            best.append(max(best[-1], *longer, key=lambda reading: reading.margin))
        found = [
            [
                replace(word, start=first + word.start, end=first + word.end)
                for word in align_labels(scores[first:stop], spelling, self.alphabet)
            ]
            for spelling, first, stop in best[-1].phrases
            if self._worst_stretch(relative[first:stop], np.array(spelling, np.uint32)) <= STRETCH_TOLERANCE
        ]
        if self._marks_other:
            is_taken = np.zeros(len(scores), bool)
            for words in found:
                is_taken[words[0].start : words[-1].end] = True
            for frames in np.split(letters, np.searchsorted(letters, cuts[1:-1])):
                if len(frames) and not is_taken[frames[0] : frames[-1] + 1].any():
                    found.append([WordSpan(OTHER_SPEECH, int(frames[0]), int(frames[-1]) + 1, 1.0)])
        return sorted(found, key=lambda words: words[0].start)

    def _worst_stretch(self, relative: np.ndarray, target: np.ndarray) -> float:
        """The most that any run of frames costs beyond its labels' tolerance. Good words do not excuse a wrong one."""
        letter = best_path(relative, target, self.alphabet.blank)
        costs = -relative[np.arange(len(letter)), np.where(letter < 0, self.alphabet.blank, target[letter])]
        excess = np.cumsum([0, *(costs - TOLERANCE * ((letter >= 0) & (np.diff(letter, prepend=-1) != 0)))])
        return float((excess - np.minimum.accumulate(excess)).max())

    def _extended(self, reading: Reading, relative: np.ndarray, start: int, stop: int) -> Reading:
        scores, found, frame = relative[start:stop], [], stop - start
        tokens, ends = np.zeros((2, len(self._loop.labels)), TOKEN), np.zeros(len(scores) + 1, TOKEN)
        tokens["score"], ends["phrase"] = -np.inf, NO_PHRASE
        score = _search(scores, scores[:, ~self._is_letter].max(1), self._loop, tokens, ends)
        while frame > 0:
            _, began, phrase = ends[frame].tolist()
            if phrase != NO_PHRASE:
                found.append((self._spellings[phrase], start + began, start + frame))
                frame = began
            frame -= 1
        margin = score + TOLERANCE * sum(len(spelling) for spelling, _, _ in found)
        return Reading(reading.margin + margin, reading.phrases + found[::-1])


@kernel
def _search(scores: np.ndarray, pause: np.ndarray, loop: Loop, tokens: np.ndarray, ends: np.ndarray) -> float:
    """The best path's score. `pause` is each frame's score between phrases, where a path spends a frame or more.

    `tokens` are for each label and for the blank after it. If the best path that pauses in frame t has just ended
    a phrase, `ends[t]` gets its token.
    """
    labels, edges, letters, gaps, between = loop.labels, loop.edges, tokens[0], tokens[1], 0.0
    for t in range(len(scores) + 1):
        entering = between - PHRASE_COST
        for stop in edges[1:]:
            if letters[stop - 1].score > between:
                between, ends[t] = letters[stop - 1].score, letters[stop - 1]
        if t == len(scores):
            break
        between, row = between + pause[t], scores[t]
        for phrase in range(len(edges) - 1):
            for i in range(edges[phrase + 1] - 1, edges[phrase] - 1, -1):
                letter = letters[i]
                if letter.score > gaps[i].score:
                    gaps[i] = letter
                if i > edges[phrase]:
                    if gaps[i - 1].score > letter.score:
                        letters[i] = gaps[i - 1]
                    if letters[i - 1].score > letter.score and labels[i - 1] != labels[i]:
                        letters[i] = letters[i - 1]
                elif entering > letter.score:
                    letter.score, letter.began, letter.phrase = entering, t, phrase
                letter.score += row[labels[i]]
                gaps[i].score += row[loop.blank]
    return between
