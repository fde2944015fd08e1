"""Telling a data set's format from its path."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

from deepspeech.audio import has_audio_suffix
from deepspeech.data.folders import read_folder
from deepspeech.data.jsonl import read_json
from deepspeech.data.kaldi import read_kaldi
from deepspeech.data.table import read_table
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import PathLike
from deepspeech.text.markup import without_speaker_labels

# The first that claims a path reads it.
READERS: list[tuple[Callable[[Path], bool], Callable[[Path], Iterator[Utterance]]]] = [
    (lambda path: (path / "wav.scp").is_file(), read_kaldi),
    (Path.is_dir, read_folder),
    (lambda path: path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".manifest"), read_json),
    (lambda path: True, read_table),
]
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
log = logging.getLogger(__name__)


def read_data(*paths: PathLike) -> list[Utterance]:
    """Every row of each source, unusable ones included: those have a `problem`."""
    utterances: list[Utterance] = []
    for path in map(Path, paths):
        if path.suffix.lower() in WORKBOOKS:
            raise InputError(f'{path}: workbooks are not read; save the sheet as "CSV UTF-8"')
        if has_audio_suffix(path.name) and path.is_file():
            raise InputError(f"{path}: this is a recording; give a manifest, a table or a folder with transcripts")
        if path.is_fifo() or path.is_char_device():
            raise InputError(
                f"{path}: data cannot come from a pipe, since its paths start from its folder; save it first"
            )
        rows = list(next(reader for claims, reader in READERS if claims(path))(path))
        if not rows:
            raise InputError(f"{path}: it holds no utterances")
        if all(row.problem for row in rows):
            hint = "; if a table lists the transcripts, name that file" if path.is_dir() and not rows[0].line else ""
            raise InputError(f"{path}: no row is usable. The first, {rows[0].place}: {rows[0].problem}{hint}")
        utterances += _without_speaker_labels(rows, path)
    return utterances


def _without_speaker_labels(rows: list[Utterance], path: Path) -> list[Utterance]:
    texts = without_speaker_labels([row.text for row in rows], {row.speaker for row in rows})
    if changed := [i for i, text in enumerate(texts) if text != rows[i].text]:
        log.info(
            "%s: speaker labels are dropped from %d rows, as in %r", path, len(changed), rows[changed[0]].text[:40]
        )
    for i in changed:
        rows[i] = rows[i]._replace(text=texts[i])
    return rows
