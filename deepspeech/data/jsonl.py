"""NeMo's JSON Lines, and deepspeech.pytorch's JSON."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from deepspeech.data.columns import check_times, match_fields
from deepspeech.data.rows import RowMaker
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import naming_errors, read_lines, replacing

DOCUMENT = re.compile(r'"samples"\s*:\s*\[|"root_path"')


def read_json(path: Path) -> Iterator[Utterance]:
    first = next((line.strip() for line in read_lines(path) if line.strip()), "")
    if first.startswith("[") or first == "{" or DOCUMENT.search(first):
        return _read_document(path)
    rows = RowMaker(path)
    return rows.finish(_read_lines(path, rows))


def _read_lines(path: Path, rows: RowMaker) -> Iterator[Utterance]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.isspace():
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield rows.bad(number, f"the line is not valid JSON ({error})")
            else:
                yield _utterance(rows, number, entry)


def _read_document(path: Path) -> Iterator[Utterance]:
    text = "".join(read_lines(path))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: neither one JSON document nor one object a line ({error})") from error
    if not isinstance(document, dict):
        document = {"samples": document}
    root = Path(str(document.get("root_path") or "").replace("\\", "/"))
    with naming_errors(f"{path}: root_path"):
        rows = RowMaker(path, root if not (path.parent / root).is_dir() and root.is_dir() else path.parent / root)
    samples = document.get("samples", [document])
    entries = enumerate(samples if isinstance(samples, list) else [samples], 1)
    return rows.finish(_utterance(rows, number, entry) for number, entry in entries)


@lru_cache(64)
def _known_keys(keys: tuple[str, ...], source: str) -> list[tuple[str, str]]:
    check_times(list(keys), fields := match_fields(list(keys)), source)
    return [(field, keys[at]) for field, at in fields.items()]


def _utterance(rows: RowMaker, number: int, entry: Any) -> Utterance:
    if not isinstance(entry, dict):
        return rows.bad(number, "the entry is not a JSON object")
    return rows.make(number, {field: entry[key] for field, key in _known_keys(tuple(entry), rows.source)})


def write_jsonl(utterances: Iterable[Utterance], path: Path) -> int:
    """Write a NeMo manifest, with paths relative to it where the audio lies under or beside its folder.

    Returns the number of rows.
    """
    folder, count = path.absolute().parent, 0
    roots = {f"{folder}{os.sep}": ""}
    if folder.parent.resolve() == folder.resolve().parent != Path(folder.anchor):  # through a link, .. leads elsewhere
        roots[f"{folder.parent}{os.sep}"] = "../"

    def relative(audio: str) -> str:
        return next((way + audio.removeprefix(root) for root, way in roots.items() if audio.startswith(root)), audio)

    with replacing(path) as file:
        for count, row in enumerate(utterances, 1):  # noqa: B007
            fields = {
                "audio_filepath": relative(row.audio),
                "offset": None if row.offset is None else round(row.offset, 3),
                "duration": None if row.duration is None else round(row.duration, 3),
                "channel": row.channel,
                "text": row.text,
                "speaker": row.speaker or None,
                "model_labelled": row.labelled_by or None,
            }
            line = json.dumps({key: value for key, value in fields.items() if value is not None}, ensure_ascii=False)
            file.write(line.encode(errors="backslashreplace") + b"\n")
    return count
