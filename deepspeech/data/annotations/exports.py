"""The tables that ELAN and Praat export. They name no recording, so it is the one with the same name."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from deepspeech.data.annotations.tiers import Annotations, Interval, Tier
from deepspeech.data.columns import match_fields
from deepspeech.data.rows import as_seconds

# ELAN's forms of a time, and how many of each make a second.
FORMS = {r"\d+:\d\d:\d\d[.,]\d+": 1, r"\d+[.,]\d+": 1, r"\d+": 1000}
FRAMES = re.compile(r"\d+:\d\d:\d\d:\d\d")
ELAN_TIME = re.compile(r"(Begin Time|End Time|Duration)\b")
Row = tuple[str, str, Interval]  # tier, speaker


def read_export(text: str) -> Annotations | None:
    """None if the text is no such table."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(("#", '"#'))]
    if not lines:
        return None
    delimiter = max("\t;,", key=lambda x: (x == "\t" and x in lines[0], lines[0].count(x)))
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and not lines[0].startswith('"') else csv.QUOTE_MINIMAL
    tiers: dict[tuple[str, str], list[Interval]] = defaultdict(list)
    try:
        table = list(csv.reader(lines, delimiter=delimiter, quoting=quoting))
        read = _tier_columns if ELAN_TIME.match(table[0][0]) else _praat if "tmin" in table[0] else _tier_rows
        for name, speaker, interval in read(table):
            tiers[name, speaker].append(interval)
    except (ValueError, IndexError, KeyError, StopIteration, RuntimeError, csv.Error):
        return None
    return Annotations([Tier(name, sorted(intervals), speaker) for (name, speaker), intervals in tiers.items()])


def _praat(table: Sequence[list[str]]) -> Iterator[Row]:
    at = match_fields(table[0])
    for cells in table[1:]:
        name = cells[table[0].index("tier")] if "tier" in table[0] else "text"
        text = "" if (text := cells[at["text"]]) == "?" else text  # as Praat writes an empty cell
        yield name, "", Interval(_time(cells[at["offset"]], 1), _time(cells[at["end"]], 1), text)


def _tier_rows(table: Sequence[list[str]]) -> Iterator[Row]:
    """The tier, perhaps the participant, the times in one or more forms, and the text."""
    tiers = len({cells[0] for cells in table})
    is_participant = len({tuple(cells[:2]) for cells in table}) == tiers < len(table)  # even if it is a number
    first = 2 if is_participant or not _form(table[0][1]) else 1
    form = _form(table[0][first])
    end = next(i for i in range(first + 1, len(table[0])) if _form(table[0][i]) == form)
    is_time = [all(_form(x[i]) or FRAMES.fullmatch(x[i]) for x in table) for i in range(len(table[0]))]
    text = next((i for i in range(end, len(is_time)) if not is_time[i]), len(is_time) - 1)
    for cells in table:
        span = (_time(cells[i], FORMS[form]) for i in (first, end))
        yield (
            cells[0],
            cells[1] if first == 2 else "",
            Interval(next(span), next(span), "".join(cells[text : text + 1])),
        )


def _tier_columns(table: Sequence[list[str]]) -> Iterator[Row]:
    header, unit = table[0], FORMS[_form(table[1][0])]
    end = next(i for i, name in enumerate(header) if name == header[0].replace("Begin", "End"))
    for cells in table[1:]:
        for name, text in zip(header, cells, strict=False):
            if text and not ELAN_TIME.match(name) and name not in ("File", "File Path"):
                yield name, "", Interval(_time(cells[0], unit), _time(cells[end], unit), text)


def _form(cell: str) -> str:
    return next((form for form in FORMS if re.fullmatch(form, cell)), "")


def _time(cell: str, unit: int) -> float:
    if (seconds := as_seconds(cell)) is None:
        raise ValueError("a time is blank")
    return seconds / unit
