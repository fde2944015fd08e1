"""Tiers of annotations, and telling those that hold the speech from translations and notes."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations, pairwise
from typing import NamedTuple

from deepspeech.errors import InputError

WORD_TIER = re.compile(r"\b(words?|ort)\b", re.IGNORECASE)
OTHER_TIER = re.compile(
    r"phon(?!etic|emic)|syll|transl|tradu|übersetz|gloss|comment|morph"
    r"|\b(notes?|tones?|ipa|kan|mau|pos|noise|events?|ref|ft\w?|ge|mb|ps|nt)\b",
    re.IGNORECASE,
)


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    text: str
    key: str = ""  # its name in the file, if it has one


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]  # the empty ones too
    speaker: str = ""
    parent: str | None = None

    @property
    def filled(self) -> list[Interval]:
        return [interval for interval in self.intervals if interval.text.strip()]

    def is_named(self, kind: re.Pattern[str]) -> bool:
        return bool(kind.search(self.name.replace("_", " ")))


class Annotations(NamedTuple):
    tiers: list[Tier]
    media: Sequence[str] = ()  # the recordings that the file links to


class AmbiguousTiers(InputError):
    """The user must name them."""


def is_layer(one: Sequence[Interval], other: Sequence[Interval]) -> bool:
    """Whether they annotate the same speech, as a translation does. Two speakers mostly take turns."""
    overlap = sum(max(min(a.end, b.end) - b.start, 0) for a, b in pairwise(sorted([*one, *other])))
    return 2 * overlap > min(sum(x.end - x.start for x in intervals) for intervals in (one, other))


def named_tiers(tiers: Sequence[Tier], patterns: Sequence[str]) -> list[Tier]:
    return [tier for tier in tiers if any(tier.name == x or fnmatchcase(tier.name, x) for x in patterns)]


def speech_tiers(tiers: Sequence[Tier], source: str) -> list[Tier]:
    """Those with transcribed speech, where only one choice is possible."""
    possible = [tier for tier in tiers if not tier.is_named(OTHER_TIER)]
    possible = [tier for tier in possible if not tier.is_named(WORD_TIER)] or possible
    chosen = [tier for tier in possible if tier.filled]
    # A tier that has been cut but not filled in may be the transcription, and the filled one its translation.
    spans = [tier.filled or tier.intervals for tier in possible if tier.intervals]
    if chosen and any(is_layer(*pair) for pair in combinations(spans, 2)):
        raise ambiguous(tiers, source, "several tiers cover the same speech")
    if not chosen and any(tier.filled for tier in tiers):
        raise ambiguous(tiers, source, "no tier is named like a transcription")
    return chosen


def ambiguous(tiers: Sequence[Tier], source: str, cause: str) -> AmbiguousTiers:
    listed = (
        f"{x.name} ({x.filled[0].text[:20]!r})" if x.filled else f"{x.name} (empty)" for x in tiers if x.intervals
    )
    return AmbiguousTiers(f"{source}: {cause}; add #TIER to the path for each one to use. It has {', '.join(listed)}")
