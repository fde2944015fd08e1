"""The times of a known text's words, from the network's output for a recording."""

import re
from collections.abc import Sequence

import numpy as np
from anyascii import anyascii

from deepspeech.decode import align
from deepspeech.errors import InputError
from deepspeech.folder import Settings
from deepspeech.recognize.acoustic import Heard
from deepspeech.recognize.transcript import Word
from deepspeech.text import BLANK, SPACE


def align_words(pieces: Sequence[Heard], text: str, settings: Settings) -> list[list[Word]]:
    """The words of normalized text, grouped by the piece that each starts in."""
    labels, step = settings.labels, settings.frame_seconds
    seam = np.array([[0 if label in (BLANK, SPACE) else -np.inf for label in labels]], np.float32)
    log_probs, times = [seam[:0]], [np.zeros((0, 3))]
    for number, piece in enumerate(pieces):  # the network writes no space at a piece's end, so a frame is added for it
        edges = np.minimum(piece.start + step * np.arange(len(piece.log_probs) + 2), piece.end)
        first, stop = np.searchsorted(edges[:-2], piece.keep)
        edges = edges[first : stop + 2]
        log_probs += [piece.log_probs[first:stop], seam]
        times.append(np.column_stack([edges[:-1], edges[1:], np.full(len(edges) - 1, number)]))
    starts, ends, numbers = np.concatenate(times).T

    letters = set("".join(labels).lower())
    words = text.split() if SPACE in labels else list(text.replace(SPACE, ""))
    spelled = [word if letters.issuperset(word) else _transliterated(word, letters) for word in words]
    groups: list[list[Word]] = [[] for _ in pieces]
    for word, span in zip(words, align(np.concatenate(log_probs), labels, SPACE.join(spelled)), strict=True):
        groups[int(numbers[span.start])].append(
            Word.rounded(word, starts[span.start], ends[span.end - 1], span.confidence)
        )
    return groups


def _transliterated(word: str, letters: set[str]) -> str:
    latin = re.sub("[^a-z]", "", anyascii(word).lower()) or "a"  # a number still takes some time to say
    if not letters.issuperset(latin + SPACE):
        raise InputError(f"the model's alphabet cannot write {word!r}")
    return latin
