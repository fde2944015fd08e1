"""Praat's TextGrids, in the long or the short text format."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from deepspeech.data.annotations.tiers import OTHER_TIER, WORD_TIER, Interval, Tier, is_layer
from deepspeech.errors import InputError, first_line

HEADER = re.compile(r'\s*File type = "ooTextFile[^"]*"\s+(Object class = )?"TextGrid"')
# Praat itself reads only the strings and the numbers that stand free, and so takes both formats.
VALUE = re.compile(r'"((?:[^"]++|"")*+)"|(?<![^\s=])(-?[0-9]+\.?[0-9]*+(?:[eE][-+]?[0-9]+)?)(?!\S)')
PAUSES = ("sil", "sp", "spn")


def read_textgrid(text: str) -> list[Tier]:
    """Its tiers of intervals."""
    try:
        if not HEADER.match(text):
            raise ValueError
        return list(_tiers(text))
    except (RuntimeError, ValueError):  # a generator turns the end of the values into the first
        raise InputError("the TextGrid is cut short or damaged, or not saved as text") from None


def textgrid_lines(text: str) -> list[str]:
    """The tiers of words if there are any, or else those of utterances. Speakers' tiers are merged in time."""
    tiers, chosen = [tier for tier in read_textgrid(text) if tier.filled], list[Interval]()
    words = [tier for tier in tiers if tier.is_named(WORD_TIER)]
    for tier in words or [tier for tier in tiers if not (tier.is_named(OTHER_TIER) or "phon" in tier.name.lower())]:
        if words or not is_layer(chosen, tier.filled):
            chosen = sorted(chosen + tier.filled)
    return [interval.text for interval in chosen]


def filled_textgrid(path: Path, texts: Mapping[tuple[str, Interval], str]) -> bytes:
    """The file with these intervals' texts set, in the long format."""
    from praatio import textgrid

    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True)
    except Exception as error:  # praatio's errors share no base class
        raise InputError(f"{path}: it cannot be written anew ({first_line(error)})") from error
    for name in {name for name, _ in texts}:
        tier = grid.getTier(name)
        added = [(x.start, x.end, text) for (own, x), text in texts.items() if own == name]
        starts = {start for start, *_ in added}
        kept = [entry for entry in tier.entries if entry.start not in starts]
        grid.replaceTier(name, tier.new(entries=sorted([*map(tuple, kept), *added])))
    with tempfile.TemporaryDirectory() as folder:  # it writes only to a path
        grid.save(str(out := Path(folder, "out")), "long_textgrid", includeBlankSpaces=True)
        return out.read_bytes()


def _tiers(text: str) -> Iterator[Tier]:
    values = (match[2] or match[1].replace('""', '"') for match in VALUE.finditer(text))

    def take(count: int) -> list[str]:
        return [next(values) for _ in range(count)]

    for _ in range(int(take(5)[-1])):
        kind, name, _, _, size = take(5)
        rows = [take(3 if kind == "IntervalTier" else 2) for _ in range(int(size))]
        if kind == "IntervalTier":
            yield Tier(name, [Interval(float(a), float(b), x) for a, b, x in rows if x.strip() not in PAUSES])
