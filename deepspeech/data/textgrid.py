"""What a Praat TextGrid says, in its long or its short text format."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from deepspeech.errors import InputError

HEADER = re.compile(r'\s*File type = "ooTextFile[^"]*"\s+(Object class = )?"TextGrid"')
# Praat itself reads only the strings and the numbers that stand free, and so takes both formats.
VALUE = re.compile(r'"((?:[^"]++|"")*+)"|(?<![^\s=])(-?[0-9]+\.?[0-9]*+(?:[eE][-+]?[0-9]+)?)(?!\S)')
WORD_TIER = re.compile(r"\b(words?|ort)\b", re.IGNORECASE)
OTHER_TIER = re.compile(r"phon|syll|transl|gloss|comment|\b(notes?|tones?|ipa|kan|mau|pos|noise|events?)\b", re.I)
PAUSES = ("", "sil", "sp", "spn")


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    text: str


def textgrid_lines(text: str) -> list[str]:
    """The tiers of words if there are any, or else those of utterances. Speakers' tiers are merged in time."""
    try:
        tiers = [(name.replace("_", " "), intervals) for name, intervals in _tiers(text) if intervals]
    except (RuntimeError, ValueError):  # a generator turns the end of the values into the first
        raise InputError("the TextGrid is cut short or damaged") from None
    words = [intervals for name, intervals in tiers if WORD_TIER.search(name)]
    chosen: list[Interval] = []
    for intervals in words or [intervals for name, intervals in tiers if not OTHER_TIER.search(name)]:
        merged = sorted(chosen + intervals)
        overlap = sum(max(min(a.end, b.end) - b.start, 0) for a, b in pairwise(merged))
        is_layer = 2 * overlap > min(map(_seconds, (chosen, intervals)))  # the same speech, annotated again
        chosen = chosen if is_layer and not words else merged
    return [interval.text for interval in chosen]


def _seconds(intervals: list[Interval]) -> float:
    return sum(interval.end - interval.start for interval in intervals)


def _tiers(text: str) -> Iterator[tuple[str, list[Interval]]]:
    values = (match[2] or match[1].replace('""', '"') for match in VALUE.finditer(text))

    def take(count: int) -> list[str]:
        return [next(values) for _ in range(count)]

    for _ in range(int(take(5)[-1])):
        kind, name, _, _, size = take(5)
        rows = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(size))]
        if kind == "IntervalTier":
            yield name, [Interval(float(a), float(b), said) for a, b, said in rows if said.strip() not in PAUSES]
