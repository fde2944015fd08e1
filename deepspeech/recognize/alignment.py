"""The times of a known text's words, from the network's output for a recording."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from anyascii import anyascii

from deepspeech.data.subtitles import Script, read_script
from deepspeech.decode import WordSpan, align_partly
from deepspeech.errors import InputError
from deepspeech.files import PathLike, read_text
from deepspeech.folder import Settings
from deepspeech.recognize.as_given import Token, retimed
from deepspeech.recognize.emissions import Emissions
from deepspeech.text import JOINERS
from deepspeech.transcript import Passage, Segment, Transcript, Word

TEXT_FILE = re.compile(r".*\.(txt|text|srt|vtt|textgrid|lab|md|gz|xz|bz2)", re.IGNORECASE)


def known_text(text: PathLike) -> Script:
    """The words in a string, or in the text or subtitle file that a path object names.

    A string is never opened, since it may come from someone who should not read this computer's files.
    """
    if isinstance(text, os.PathLike):
        return read_script(read_text(Path(text)))
    if not isinstance(text, str):
        raise InputError(f"the text must be a string or a Path, not {type(text).__name__}")
    if TEXT_FILE.fullmatch(text) or (re.search(r"[./\\]", text) and os.path.isfile(text)):  # noqa: PTH113
        raise InputError(f"{text}: this is a file's name, not words; to read the file, pass it as a pathlib.Path")
    return read_script(text)


def align_tokens(
    pieces: Sequence[Emissions], tokens: Sequence[Token], settings: Settings, duration: float, script: Script
) -> Transcript:
    """The tokens that were spoken, with a segment for each piece that some start in."""
    labels, step = settings.alphabet, settings.frame_seconds
    seam = np.where([labels.is_letter], -np.inf, 0).astype(np.float32)
    log_probs, times = [seam[:0]], [np.zeros((0, 3))]
    for number, piece in enumerate(pieces):  # the network writes no space at a piece's end, so a frame is added for it
        edges = np.minimum(piece.start + step * np.arange(len(piece.log_probs) + 2), piece.end)
        first, stop = np.searchsorted(edges[:-2], piece.keep)
        edges = edges[first : stop + 2]
        log_probs += [piece.log_probs[first:stop], seam]
        times.append(np.column_stack([edges[:-1], edges[1:], np.full(len(edges) - 1, number)]))
    letters = {*labels.characters, *map(str.lower, labels.characters)}
    spellings = [in_letters(word, letters) for token in tokens for word in token.spoken]
    spans, skipped = align_partly(np.concatenate(log_probs), labels, spellings)
    return aligned_transcript(tokens, spans, skipped, np.concatenate(times), settings, duration, script)


def aligned_transcript(
    tokens: Sequence[Token],
    spans: Sequence[WordSpan | None],
    skipped: Sequence[tuple[int, int]],
    frames: np.ndarray,
    settings: Settings,
    duration: float,
    script: Script,
) -> Transcript:
    """`spans` has one for each of the tokens' spoken words, and `frames` each frame's start, end and piece."""
    labels, (starts, ends, numbers) = settings.alphabet, frames.T
    groups: list[list[Word]] = [[] for _ in range(int(numbers.max(initial=0)) + 1)]
    words, remaining = list[Word | None](), iter(spans)
    for token in tokens:
        word = None
        if parts := list(filter(None, islice(remaining, len(token.spoken)))):
            confidence = min(part.confidence for part in parts)
            word = Word.rounded(token.text, starts[parts[0].start], ends[parts[-1].end - 1], confidence)
            groups[int(numbers[parts[0].start])].append(word)
        words.append(word)
    unspoken, time = [], 0.0
    for _, run in groupby(zip(tokens, words, strict=True), lambda pair: pair[1] is None):
        pairs = list(run)
        if last := pairs[-1][1]:
            time = last.end
        else:
            unspoken.append(Passage(labels.join(token.text for token, _ in pairs), time))
    untranscribed = tuple((round(float(starts[first]), 3), round(float(ends[stop - 1]), 3)) for first, stop in skipped)
    transcript = Transcript.of((Segment.of(group, labels) for group in groups), labels, duration)
    subtitles = retimed(script, tokens, words, duration)
    return replace(transcript, untranscribed=untranscribed, unspoken=tuple(unspoken), subtitles=subtitles)


def in_letters(word: str, letters: set[str]) -> str:
    """The word in the model's letters: as it is, without its apostrophes and joiners, or transliterated."""
    if letters.issuperset(word):
        return word
    latin = re.sub("[^a-z]", "", anyascii(word).lower()) or "a"  # a number still takes some time to say
    for spelling in (re.sub(f"['{JOINERS}]", "", word), latin):
        if spelling and letters.issuperset(spelling):
            return spelling
    raise InputError(f"the model's alphabet cannot write {word!r}")
