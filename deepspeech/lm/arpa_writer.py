"""Writing ARPA files. Python would take longer to format the lines than the model takes to estimate."""

from functools import partial
from typing import BinaryIO

import numpy as np

from deepspeech.jit import helper, i64, kernel
from deepspeech.lm.columns import Workspace
from deepspeech.lm.ngrams import Ngrams

ROWS_PER_WRITE = 200_000
NUMBER_BYTES = 16  # at most, with the separator
NEWLINE, SPACE, TAB, MINUS, POINT, ZERO = b"\n \t-.0"


def write_arpa(ngrams: Ngrams, file: BinaryIO, space: Workspace) -> None:
    spellings, levels = [word.encode() for word in ngrams.words], ngrams.levels
    letters, starts = np.frombuffer(b"".join(spellings), np.uint8), np.cumsum([0, *map(len, spellings)])
    sizes = np.diff(starts) + 1
    counts = "".join(f"ngram {n}={len(level.word)}\n" for n, level in enumerate(levels, 1))
    file.write(f"\\data\\\n{counts}".encode())

    def lines(n: int, rows: slice) -> np.ndarray:
        level, at = levels[n - 1], np.arange(rows.start, rows.stop)
        words = np.empty((len(at), n), np.int64)
        for column in reversed(range(n)):
            words[:, column], at = (space.gather_sorted(x, at) for x in (levels[column].word, levels[column].context))
        out = np.empty(sizes.take(words).sum() + 2 * NUMBER_BYTES * len(words), np.uint8)
        backoff = level.backoff[rows].copy()
        return out[: _format(level.logprob[rows], words, backoff, n < len(levels), letters, starts, out)]

    for n, level in enumerate(levels, 1):
        file.write(f"\n\\{n}-grams:\n".encode())
        for part in space.map(partial(lines, n), space.spans(len(level.word), min(ROWS_PER_WRITE, space.rows))):
            file.write(part.data)
    file.write(b"\n\\end\\\n")


@helper
def _put_number(value: float, out: np.ndarray, at: int) -> int:
    """Seven digits, or more from 10 up, less any zeros at the end. Returns where they end."""
    one = 10_000_000 if abs(value) < 1 else 1_000_000
    rest, place = i64(abs(np.float64(value)) * one + 0.5), one
    if value < 0 and rest:
        out[at], at = MINUS, at + 1
    while 10 * place <= rest:
        place *= 10
    while rest or place >= one:
        if 10 * place == one:
            out[at], at = POINT, at + 1
        out[at], at = ZERO + rest // place, at + 1
        rest, place = rest % place, place // 10
    return at


@kernel
def _format(
    logprob: np.ndarray,
    words: np.ndarray,
    backoff: np.ndarray,
    backs_off: bool,
    letters: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> int:
    at = i64(0)
    for row in range(len(words)):
        at = _put_number(logprob[row], out, at)
        for column, word in enumerate(words[row]):
            out[at], at = SPACE if column else TAB, at + 1
            for letter in letters[starts[word] : starts[word + 1]]:
                out[at], at = letter, at + 1
        if backs_off:
            out[at] = TAB
            at = _put_number(backoff[row], out, at + 1)
        out[at], at = NEWLINE, at + 1
    return at
