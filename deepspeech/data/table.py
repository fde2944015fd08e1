"""Tables with a path column and a text column: Mozilla's CSV, Common Voice's TSV, and what spreadsheets save."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from deepspeech.audio import SUFFIXES, has_audio_suffix
from deepspeech.data.columns import check_times, match_fields
from deepspeech.data.rows import RowMaker
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import read_lines

DELIMITERS = "\t;,|"
TITLE_ROWS = 20
AUDIO_NAME = re.compile(rf"({'|'.join(map(re.escape, SUFFIXES))})\b", re.IGNORECASE)


NO_HEADER = (
    "found no header row with a column called path (or audio, file, wav_filename) and one called "
    "text (or transcript, sentence)"
)


class NoHeader(InputError):
    """The table may be of another kind."""


class Layout(NamedTuple):
    delimiter: str
    skip: int  # lines before the first row
    columns: dict[str, int]
    width: int
    header: list[str]


def read_table(path: Path) -> Iterator[Utterance]:
    layout = _find_layout(path)
    # Common Voice never quotes, so a quotation mark there is part of the sentence.
    if not re.match(r"client_id\tpath\t", next(read_lines(path))):
        try:
            return iter(list(_utterances(path, layout, csv.QUOTE_MINIMAL)))
        except InputError:
            if layout.delimiter in ",;":
                raise
    return _utterances(path, layout, csv.QUOTE_NONE)


def _find_layout(path: Path) -> Layout:
    lines = [line[: csv.field_size_limit() - 1] for line in islice(read_lines(path), TITLE_ROWS)]
    splits = [
        (n, d, next(csv.reader([line], delimiter=d, skipinitialspace=True), []))
        for n, line in enumerate(lines)
        for d in DELIMITERS
    ]
    for number, delimiter, cells in splits:
        columns = match_fields(cells)
        if "audio" in columns and ("text" in columns or "text_path" in columns):
            names = [cell.strip().lower() for cell in cells]
            if repeated := [cells[at] for at in columns.values() if names.count(names[at]) > 1]:
                raise InputError(f"{path}:{number + 1}: two columns are called {repeated[0]!r}; rename one")
            check_times(cells, columns, f"{path}:{number + 1}")
            return Layout(delimiter, number + 1, columns, len(cells), cells)
    has_header = any(
        "audio" in match_fields(cells) and len(cells) > 1 for n, _, cells in splits if not AUDIO_NAME.search(lines[n])
    )
    for _, delimiter, cells in [] if has_header else splits:  # with no header, two columns are a path and its text
        filled = [at for at, cell in enumerate(cells) if cell.strip()]
        paths = [at for at in filled if has_audio_suffix(cells[at].strip())]
        if len(filled) == 2 and len(paths) == 1:
            (other,) = set(filled) - set(paths)
            kind = "text_path" if cells[other].strip().lower().endswith(".txt") else "text"
            first = next(n for n, line in enumerate(lines) if AUDIO_NAME.search(line))
            return Layout(delimiter, first, {"audio": paths[0], kind: other}, len(cells), [])
    raise NoHeader(f"{path}: {NO_HEADER}")


def _utterances(path: Path, layout: Layout, quoting: int) -> Iterator[Utterance]:
    rows = RowMaker(path)
    return rows.finish(_rows(path, rows, layout, quoting))


def _rows(path: Path, rows: RowMaker, layout: Layout, quoting: int) -> Iterator[Utterance]:
    lines, columns = islice(read_lines(path), layout.skip, None), layout.columns
    spaced = layout.delimiter != "\t"
    reader = csv.reader(lines, delimiter=layout.delimiter, quoting=quoting, strict=True, skipinitialspace=spaced)  # type: ignore[arg-type]
    end, blank = layout.skip, dict.fromkeys(columns.keys() - {"text", "text_path"}, "")  # for a short row's last cells
    try:
        for cells in reader:
            number, end = end + 1, layout.skip + reader.line_num
            # A cell whose later lines name a recording has swallowed the next rows.
            if end > number and any(AUDIO_NAME.search(cell.partition("\n")[2]) for cell in cells):
                end = number - 1
                raise csv.Error
            if not "".join(cells).strip() or cells == layout.header:
                continue
            # Too many cells, with something after the text: a delimiter in the text may have split it.
            if len(cells) > layout.width and "".join(cells[columns.get("text", layout.width - 1) + 1 :]).strip():
                if columns.get("text") != layout.width - 1 or columns.keys() & {"offset", "from", "duration"}:
                    yield rows.bad(number, f"the row has {len(cells)} cells, not {layout.width}; quote the text")
                    continue
                cells[layout.width - 1] = _rejoined(cells[layout.width - 1 :], layout.delimiter)
            yield rows.make(number, blank | {field: cells[at] for field, at in columns.items() if at < len(cells)})
    except csv.Error as error:
        raise InputError(f'{path}:{end + 1}: a quotation mark is not closed; write one inside a cell as ""') from error


def _rejoined(cells: list[str], delimiter: str) -> str:
    """Text that was typed with the delimiter in it. "1,000" stays one number."""
    return re.sub(r"(?<=\d), (?=\d{3}\b)", ",", f"{delimiter} ".join(cells))
