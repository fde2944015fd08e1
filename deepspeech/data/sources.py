"""Telling a data set's format from its path."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from deepspeech.audio import has_audio_suffix
from deepspeech.data.folders import read_folder
from deepspeech.data.jsonl import read_json
from deepspeech.data.kaldi import read_kaldi
from deepspeech.data.shards import is_shards, list_shards, read_shards, sample_records
from deepspeech.data.shards.common import shown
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
PACKED = (".tar.gz", ".tgz", ".tar.xz", ".tar.bz2", ".zip")
log = logging.getLogger(__name__)


def read_data(*paths: PathLike) -> list[Utterance]:
    """Every row of each source, unusable ones included: those have a `problem`."""
    utterances: list[Utterance] = []
    for source in (os.fspath(path) for path in paths):
        rows = list(read_shards(source) if is_shards(source) else _read_file(Path(source)))
        if not rows:
            raise InputError(f"{shown(source)}: it holds no utterances")
        if all(row.problem for row in rows):
            is_folder = Path(source).is_dir() and not rows[0].line
            hint = "; if a table lists the transcripts, name that file" if is_folder else ""
            raise InputError(f"{shown(source)}: no row is usable. The first, {rows[0].place}: {rows[0].problem}{hint}")
        kept = without_speaker_names(rows)
        if changed := [row.text for row, own in zip(rows, kept, strict=True) if own is not row]:
            log.info(
                "%s: speaker labels are dropped from %d rows, as in %r", shown(source), len(changed), changed[0][:40]
            )
        utterances += kept
    return utterances


def sample_data(*paths: PathLike) -> list[Utterance]:
    """`read_data`, but of shards it gives only some thousands of rows."""
    rows: list[Utterance] = []
    for source in (os.fspath(path) for path in paths):
        if is_shards(source):
            rows += [record.row for _, records in sample_records(list_shards(source)) for record in records]
        else:
            rows += read_data(source)
    return rows


def _read_file(path: Path) -> Iterator[Utterance]:
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f'{path}: workbooks are not read; save the sheet as "CSV UTF-8"')
    if path.name.lower().endswith(PACKED):
        raise InputError(f"{path}: a compressed archive is not read; unpack it, or decompress it if it is a shard")
    if has_audio_suffix(path.name) and path.is_file():
        raise InputError(f"{path}: this is a recording; give a manifest, a table or a folder with transcripts")
    if path.is_fifo() or path.is_char_device():
        raise InputError(f"{path}: data cannot come from a pipe, since its paths start from its folder; save it first")
    return next(reader for claims, reader in READERS if claims(path))(path)


def without_speaker_names(rows: list[Utterance]) -> list[Utterance]:
    texts = without_speaker_labels([row.text for row in rows], {row.speaker for row in rows})
    return [row if text == row.text else row._replace(text=text) for row, text in zip(rows, texts, strict=True)]
