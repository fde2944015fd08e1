"""Text as word numbers, a chunk at a time. Worker processes import this, so it needs little else."""

from collections import defaultdict
from itertools import count

import numpy as np

from deepspeech.text import UNSPACED, normalize_lines


def numbered(chunk: str, characters: bool, language: str | None, symbols: str) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each line as their numbers between <s> and </s>. Lines with no word are left out."""
    text = normalize_lines(chunk, language, symbols) + "\n"
    if characters or language in UNSPACED:
        space = "" if language in UNSPACED else "|"
        text = " ".join("\n".join(space.join(line.split()) for line in text.split("\n")))
    numbers: dict[str, int] = defaultdict(count().__next__)
    start, end, words = numbers["<s>"], numbers["</s>"], ("<s> " + text.replace("\n", " </s> <s> ")).split()
    tokens = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))[:-1]
    empty = np.flatnonzero((tokens[:-1] == start) & (tokens[1:] == end))
    return list(numbers), np.delete(tokens, np.concatenate([empty, empty + 1]))
