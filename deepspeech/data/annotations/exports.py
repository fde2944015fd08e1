"""The tables that ELAN and Praat export. They name no recording, so it is the one with the same name."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from deepspeech.data.annotations.tiers import Annotations, Interval, Tier
from deepspeech.data.columns import match_fields
from deepspeech.data.rows import as_seconds
from deepspeech.errors import InputError

# ELAN's forms of a time, and how many of each make a second.
FORMS = {r"\d+:\d\d:\d\d[.,]\d+": 1, r"\d+[.,]\d+": 1, r"\d+": 1000}
FRAMES = re.compile(r"\d+:\d\d:\d\d:\d\d")
ELAN_TIME = re.compile(r"(Begin Time|End Time|Duration)\b")
TITLE_ROWS = 20
Cells = list[str]
ReadRow = Callable[[Cells], Iterator[tuple[str, str, Interval]]]  # gives tiers, speakers and their intervals


def read_export(text: str) -> Annotations | None:
    """None if the text is no such table."""
    for delimiter in "\t;,":
        table = _table(text, delimiter)
        for at, (_, cells) in enumerate(table[:TITLE_ROWS]):
            below = [cells for _, cells in table[at + 1 :]]
            if read := _praat(cells) or _tier_columns(cells, below):
                return _tiers(table[at + 1 :], read)
            if read := _tier_rows([cells, *below]):
                return _tiers(table[at:], read)
    return None


def _table(text: str, delimiter: str) -> list[tuple[int, Cells]]:
    """The rows that are not blank, with their lines. ELAN quotes nothing between tabs, and a spreadsheet does."""
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=quoting, strict=True)
        try:
            return [(reader.line_num, [x.strip() for x in cells]) for cells in reader if "".join(cells).strip()]
        except csv.Error:
            continue
    return []


def _tiers(table: Sequence[tuple[int, Cells]], read: ReadRow) -> Annotations:
    tiers: dict[tuple[str, str], list[Interval]] = defaultdict(list)
    for line, cells in table:
        try:
            for name, speaker, interval in read(cells):
                tiers[name, speaker].append(interval)
        except (ValueError, IndexError) as error:
            raise InputError(f"line {line} lacks a start or an end in seconds") from error
    return Annotations([Tier(name, sorted(intervals), speaker) for (name, speaker), intervals in tiers.items()])


def _praat(header: Cells) -> ReadRow | None:
    at, names = match_fields(header), list(map(str.lower, header))

    def read(cells: Cells) -> Iterator[tuple[str, str, Interval]]:
        text = "" if (text := cells[at["text"]]) == "?" else text  # as Praat writes an empty cell
        interval = Interval(_time(cells[at["offset"]], 1), _time(cells[at["end"]], 1), text)
        yield cells[names.index("tier")] if "tier" in names else "text", "", interval

    return read if "tmin" in names and at.keys() >= {"end", "text"} else None


def _tier_columns(header: Cells, below: Sequence[Cells]) -> ReadRow | None:
    if not header[0].startswith("Begin Time") or (last := header[0].replace("Begin", "End")) not in header:
        return None
    end, unit = header.index(last), FORMS.get(_form(below[0][0]) if below else "", 1)

    def read(cells: Cells) -> Iterator[tuple[str, str, Interval]]:
        for name, text in zip(header, cells, strict=False):
            if text and not ELAN_TIME.match(name) and name not in ("File", "File Path"):
                yield name, "", Interval(_time(cells[0], unit), _time(cells[end], unit), text)

    return read


def _tier_rows(table: Sequence[Cells]) -> ReadRow | None:
    """With no header: the tier, perhaps the participant, the times in one or more forms, and the text."""
    if len(top := table[0]) < 4:
        return None
    tiers = len({cells[0] for cells in table})
    is_participant = len({tuple(cells[:2]) for cells in table}) == tiers < len(table)  # even if it is a number
    first = 2 if is_participant or not _form(top[1]) else 1
    form = _form(top[first])
    if not form or not (end := next((i for i in range(first + 1, len(top) - 1) if _form(top[i]) == form), 0)):
        return None
    # A text can be a number too, but not in every row.
    is_time = [all(_form(x[i]) or FRAMES.fullmatch(x[i]) for x in table if x[i:]) for i in range(len(top))]
    text = next((i for i in range(end + 1, len(top)) if not is_time[i]), len(top) - 1)

    def read(cells: Cells) -> Iterator[tuple[str, str, Interval]]:
        times = (_time(cells[first], FORMS[form]), _time(cells[end], FORMS[form]))
        yield cells[0], cells[1] if first == 2 else "", Interval(*times, "".join(cells[text : text + 1]))

    return read


def _form(cell: str) -> str:
    return next((form for form in FORMS if re.fullmatch(form, cell)), "")


def _time(cell: str, unit: int) -> float:
    if (seconds := as_seconds(cell)) is None:
        raise ValueError("a time is blank")
    return seconds / unit
