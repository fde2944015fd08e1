"""What a data set holds, in words."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from deepspeech.data.checks import Rules
from deepspeech.data.sounds import Sound
from deepspeech.data.utterance import Utterance
from deepspeech.text import DIGIT, ENGLISH

EDGES = (0, 1, 2, 4, 6, 8, 10, 15, 20, 30, 40)  # seconds
BAR = 40  # characters
RARE_COUNT, RARE_SHARE, RARE_SHOWN = 10, 1e-3, 30


def summarize(
    rows: Sequence[Utterance], sounds: Sequence[Sound], problems: dict[int, str], rules: Rules
) -> Iterator[str]:
    usable = [i for i in range(len(rows)) if i not in problems]
    seconds = np.array([sounds[i].seconds for i in usable])
    speakers = {rows[i].speaker for i in usable} - {""}
    yield (
        f"{len(rows):,} rows: {len(usable):,} usable, {len(problems):,} not. "
        f"{seconds.sum() / 3600:.2f} hours, {len(speakers) or 'no named'} speakers."
    )
    if labelled := sum(bool(rows[i].labelled_by) for i in usable):
        yield f"{labelled:,} rows are model-labelled."
    if rules.language == ENGLISH and (numeric := sum(bool(DIGIT.search(rows[i].text)) for i in usable)):
        yield f"{numeric:,} rows have numbers, which are spelled out in English."
    if usable:
        yield "\nLengths"
        counts = np.bincount(np.searchsorted(EDGES, seconds, "right") - 1)
        for i, count in enumerate(counts):
            span = f"{EDGES[i]}-{EDGES[i + 1]}" if i + 1 < len(EDGES) else f"{EDGES[i]}+"
            yield f"  {span:>6} s {count:>8,} {'#' * int(np.ceil(BAR * count / counts.max()))}"
        yield from _characters([rows[i] for i in usable], rules)
    if problems:
        yield "\nUnusable rows"
        yield from (f"  {rows[i].place}: {problem}" for i, problem in problems.items())


def _characters(rows: Sequence[Utterance], rules: Rules) -> Iterator[str]:
    texts = [rules.clean(row.text) for row in rows]
    counts = Counter("".join(texts))
    letters = sorted(set(counts) - {" "})
    yield f"\nAlphabet ({len(letters)}): {' '.join(letters)}"
    limit = min(RARE_COUNT, RARE_SHARE * counts.total())
    if rare := sorted((letter for letter in letters if counts[letter] <= limit), key=counts.__getitem__):
        yield f"\nRare characters ({len(rare)})"
        for letter in rare[:RARE_SHOWN]:
            place = next(row.place for row, text in zip(rows, texts, strict=True) if letter in text)
            yield f"  {letter} {unicodedata.name(letter, '')}: {counts[letter]} time(s), first at {place}"
