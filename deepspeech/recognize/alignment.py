"""The times of a known text's words, from the network's output for a recording."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from anyascii import anyascii

from deepspeech.decode import align_partly
from deepspeech.errors import InputError
from deepspeech.files import PathLike, read_lines
from deepspeech.folder import Settings
from deepspeech.recognize.emissions import Emissions
from deepspeech.text import JOINERS
from deepspeech.transcript import Passage, Segment, Transcript, Word

TEXT_FILE = re.compile(r".*\.(txt|text|srt|vtt|textgrid|lab|md|gz|xz|bz2)", re.IGNORECASE)


def known_text(text: PathLike) -> str:
    """The words in a string, or in the text or subtitle file that a path object names.

    A string is never opened, since it may come from someone who should not read this computer's files.
    """
    from deepspeech.data.subtitles import spoken_text

    if isinstance(text, os.PathLike):
        return spoken_text("".join(read_lines(Path(text))))
    if not isinstance(text, str):
        raise InputError(f"the text must be a string or a Path, not {type(text).__name__}")
    if TEXT_FILE.fullmatch(text) or (re.search(r"[./\\]", text) and os.path.isfile(text)):  # noqa: PTH113
        raise InputError(f"{text}: this is a file's name, not words; to read the file, pass it as a pathlib.Path")
    return spoken_text(text)


def align_text(pieces: Sequence[Emissions], text: str, settings: Settings, duration: float) -> Transcript:
    """The spoken words of normalized text, with a segment for each piece that some start in."""
    labels, step = settings.alphabet, settings.frame_seconds
    seam = np.where([labels.is_letter], -np.inf, 0).astype(np.float32)
    log_probs, times = [seam[:0]], [np.zeros((0, 3))]
    for number, piece in enumerate(pieces):  # the network writes no space at a piece's end, so a frame is added for it
        edges = np.minimum(piece.start + step * np.arange(len(piece.log_probs) + 2), piece.end)
        first, stop = np.searchsorted(edges[:-2], piece.keep)
        edges = edges[first : stop + 2]
        log_probs += [piece.log_probs[first:stop], seam]
        times.append(np.column_stack([edges[:-1], edges[1:], np.full(len(edges) - 1, number)]))
    starts, ends, numbers = np.concatenate(times).T

    letters, words = {*labels.characters, *map(str.lower, labels.characters)}, labels.split(text)
    spans, skipped = align_partly(np.concatenate(log_probs), labels, [_spelled(word, letters) for word in words])
    groups: list[list[Word]] = [[] for _ in pieces]
    unspoken, time = [], 0.0
    for is_unspoken, run in groupby(zip(words, spans, strict=True), lambda pair: pair[1] is None):
        if is_unspoken:
            unspoken.append(Passage(labels.join(word for word, _ in run), time))
            continue
        for word, span in run:
            assert span
            group = groups[int(numbers[span.start])]
            group.append(Word.rounded(word, starts[span.start], ends[span.end - 1], span.confidence))
            time = group[-1].end
    untranscribed = tuple((round(float(starts[first]), 3), round(float(ends[stop - 1]), 3)) for first, stop in skipped)
    transcript = Transcript.of((Segment.of(group, labels) for group in groups), labels, duration)
    return replace(transcript, untranscribed=untranscribed, unspoken=tuple(unspoken))


def _spelled(word: str, letters: set[str]) -> str:
    """The word in the model's letters: as it is, without its apostrophes and joiners, or transliterated."""
    if letters.issuperset(word):
        return word
    latin = re.sub("[^a-z]", "", anyascii(word).lower()) or "a"  # a number still takes some time to say
    for spelling in (re.sub(f"['{JOINERS}]", "", word), latin):
        if spelling and letters.issuperset(spelling):
            return spelling
    raise InputError(f"the model's alphabet cannot write {word!r}")
