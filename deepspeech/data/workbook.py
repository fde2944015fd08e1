"""Excel and OpenDocument workbooks, with the columns that a table has."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from deepspeech.data.columns import check_times, match_fields
from deepspeech.data.rows import RowMaker
from deepspeech.data.table import NO_HEADER, TITLE_ROWS
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError, first_line
from deepspeech.files import naming_errors

WORKBOOKS = (".xlsx", ".xls", ".ods")


def read_workbook(path: Path, names: list[str]) -> Iterator[Utterance]:
    """The sheets with these `names`, or the only one that lists recordings."""
    from python_calamine import CalamineWorkbook

    with naming_errors(path), path.open("rb") as file:
        try:
            book = CalamineWorkbook.from_filelike(file)
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
        except Exception as error:  # its errors share no base class with those of zip files
            raise InputError(f"{path}: the workbook is damaged ({first_line(error)})") from error
    headers = {name: at for name, cells in sheets.items() if (at := _header(cells)) is not None}
    if not headers:
        raise InputError(f"{path}: {NO_HEADER}")
    if not headers.keys() >= set(names) or (not names and len(headers) > 1):  # they may be training and test sets
        raise InputError(f"{path}: add #SHEET to the path for each one to use. It has {', '.join(headers)}")
    for name in names or headers:
        rows, at = RowMaker(f"{path}#{name}" if names else path, path.parent), headers[name]
        table = [list(map(_text, cells)) for cells in sheets[name]]
        check_times(table[at], columns := match_fields(table[at]), rows.source)
        filled = ((line, cells) for line, cells in enumerate(table[at + 1 :], at + 2) if "".join(cells).strip())
        yield from rows.finish(rows.make(line, {x: cells[i] for x, i in columns.items()}) for line, cells in filled)


def _header(table: list[list[Any]]) -> int | None:
    found = (match_fields(list(map(_text, cells))) for cells in table[:TITLE_ROWS])
    return next((i for i, x in enumerate(found) if "audio" in x and x.keys() & {"text", "text_path"}), None)


def _text(value: Any) -> str:
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
