"""Text files, as one array of word numbers."""

import io
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.files import naming_errors, through_compressor
from deepspeech.lm.ngrams import END, SPECIAL_WORDS, START, vocabulary
from deepspeech.text import AUTO, DIGIT, UNSPACED, choose_language, normalize_lines

CHUNK, SAMPLE = 1 << 21, 1 << 16  # characters
log = logging.getLogger(__name__)


class Corpus(NamedTuple):
    words: list[str]
    tokens: np.ndarray  # each sentence between START and END


def read_chunks(paths: Sequence[Path], progress: Callable[[float], None] = lambda share: None) -> Iterator[str]:
    """Whole lines of plain or compressed UTF-8 files, a few megabytes at a time."""
    sizes = []
    for path in paths:
        with naming_errors(path):
            sizes.append(path.stat().st_size)
    for i, path in enumerate(paths):
        with naming_errors(path), path.open("rb") as raw:
            text = io.TextIOWrapper(through_compressor(raw, path, "rb"), "utf-8-sig")
            while chunk := text.read(CHUNK):
                if "\0" in chunk:
                    raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
                yield chunk + text.readline()
                if sizes[i]:  # a pipe has no size and no position
                    progress((sum(sizes[:i]) + raw.tell()) / sum(sizes))


def tokenize(chunks: Iterable[str], characters: bool = False, language: str = AUTO) -> Corpus:
    """Normalize chunks of whole lines, a sentence a line.

    With `characters`, or in a language written without spaces, each character is a word.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    for word in SPECIAL_WORDS:
        numbers[word]
    parts = [np.array([START], np.int32)]
    for chunk in chunks:
        spoken = choose_language(language, [chunk[:SAMPLE]])
        text = normalize_lines(chunk, spoken) + "\n"
        if len(parts) == 1:
            unspaced = spoken in UNSPACED
        if characters or unspaced:
            text = " ".join("\n".join(("" if unspaced else "|").join(line.split()) for line in text.split("\n")))
        words = text.replace("\n", " </s> <s> ").split()
        parts.append(np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)))
    tokens = np.concatenate(parts)[:-1]
    empty = np.flatnonzero((tokens[:-1] == START) & (tokens[1:] == END))
    tokens = np.delete(tokens, np.concatenate([empty, empty + 1]))
    if not len(tokens):
        raise InputError("the text has no words")
    words = vocabulary(numbers)
    if numeric := list(filter(DIGIT.search, words)):
        log.warning(
            "%d word(s) keep their digits, such as %r; spell them out to have them recognized", len(numeric), numeric[0]
        )
    renumbered = np.empty(len(words), np.int32)
    renumbered[[numbers[word] for word in words]] = np.arange(len(words))
    return Corpus(words, renumbered[tokens])
