"""Text files, as one array of word numbers."""

import io
import logging
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from deepspeech.errors import InputError
from deepspeech.files import checked_text, naming_errors, through_compressor
from deepspeech.lm.columns import Array, Workspace
from deepspeech.lm.ngrams import SPECIAL_WORDS, vocabulary
from deepspeech.parallel import ordered_map, process_pool
from deepspeech.text import AUTO, DIGIT, choose_language
from deepspeech.text.tokens import numbered

CHUNK, SAMPLE = 1 << 21, 1 << 16  # characters
CHUNKS_ALONE = 2  # before a text is worth starting other processes for
Progress = Callable[[float], None]
log = logging.getLogger(__name__)


class Corpus(NamedTuple):
    words: list[str]
    tokens: Array  # each sentence between START and END


def read_corpus(
    paths: Sequence[Path],
    characters: bool = False,
    language: str | None = AUTO,
    progress: Progress = lambda share: None,
    symbols: str = "",
    space: Workspace = Workspace(),  # noqa: B008
) -> Corpus:
    """The files are in one language. "auto" takes it from their starts, each in proportion to its size."""
    sizes = {path: path.stat().st_size for path in paths if os.path.isfile(path)}  # noqa: PTH113
    if language == AUTO and (total := sum(sizes.values())):  # a pipe can be read only once, so `tokenize` judges it
        starts = (next(read_chunks([path]), "")[: max(SAMPLE * size // total, 100)] for path, size in sizes.items())
        language = choose_language(AUTO, starts)
    return tokenize(read_chunks(paths, progress), characters, language, symbols, space)


def read_chunks(paths: Sequence[Path], progress: Progress = lambda share: None) -> Iterator[str]:
    """Whole lines of plain or compressed UTF-8 files, a few megabytes at a time."""
    sizes = []
    for path in paths:
        with naming_errors(path):
            sizes.append(path.stat().st_size)
    for i, path in enumerate(paths):
        with naming_errors(path), path.open("rb") as raw:
            text = io.TextIOWrapper(through_compressor(raw, path, "rb"), "utf-8-sig")
            while chunk := text.read(CHUNK):
                yield checked_text(chunk, path) + text.readline()
                if sizes[i]:  # a pipe has no size and no position
                    progress((sum(sizes[:i]) + raw.tell()) / sum(sizes))


def tokenize(
    chunks: Iterable[str],
    characters: bool = False,
    language: str | None = AUTO,
    symbols: str = "",
    space: Workspace = Workspace(),  # noqa: B008
) -> Corpus:
    """Normalize chunks of whole lines, a sentence a line, keeping an alphabet's `symbols`.

    With `characters`, or in a language written without spaces, each character is a word.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    for word in SPECIAL_WORDS:
        numbers[word]
    tokens = space.column(np.int32)
    for spellings, part in _numbered_chunks(iter(chunks), characters, language, symbols, space.threads):
        tokens.append(np.fromiter(map(numbers.__getitem__, spellings), np.int32, len(spellings)).take(part))
        if space.folder and space.memory < math.inf:
            space.within(space.memory, len(numbers))  # which refuses too many words now, and not at the end
    if not len(tokens):
        raise InputError("the text has no words")
    words = vocabulary(numbers)
    if numeric := list(filter(DIGIT.search, words)):
        log.warning(
            "%d word(s) keep their digits, such as %r; spell them out to have them recognized", len(numeric), numeric[0]
        )
    renumbered = np.empty(len(words), np.int32)
    renumbered[[numbers[word] for word in words]] = np.arange(len(words))
    for span in space.spans(len(tokens), CHUNK):
        tokens[span] = renumbered[tokens[span]]
    return Corpus(words, tokens if space.folder else tokens[:])


def _numbered_chunks(
    chunks: Iterator[str], characters: bool, language: str | None, symbols: str, workers: int
) -> Iterator[tuple[list[str], np.ndarray]]:
    first = next(chunks, "")
    language = choose_language(language, [first[:SAMPLE]])
    number = partial(numbered, characters=characters, language=language, symbols=symbols)
    yield from map(number, chain([first], islice(chunks, CHUNKS_ALONE if workers > 1 else None)))
    if rest := list(islice(chunks, 1)):
        with process_pool(workers) as pool:
            ahead = 2 * workers  # so that no worker waits for this process
            yield from ordered_map(lambda x: pool.submit(number, x).result(), chain(rest, chunks), ahead, ahead)
