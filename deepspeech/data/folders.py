"""Folders of recordings: LibriSpeech's layout, or a .txt or annotations beside each file."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from deepspeech.audio import find_recordings, has_audio_suffix
from deepspeech.data.annotations.reading import SUFFIXES, annotated_rows, read_annotations
from deepspeech.data.annotations.tiers import AmbiguousTiers
from deepspeech.data.kaldi import keyed_lines
from deepspeech.data.rows import read_transcript
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError


def read_folder(folder: Path, tiers: Sequence[str] = ()) -> Iterator[Utterance]:
    """A recording's .txt counts before its annotations, unless `tiers` are named."""
    recordings = sorted(find_recordings(folder.absolute()), key=lambda path: path.parent)
    plain = set() if tiers else {path.with_suffix("") for path in recordings if _text_beside(path).exists()}
    annotated = set[Path]()
    for path in _annotation_files(folder.absolute()):
        if path.with_suffix("") not in plain and path.with_suffix("") not in annotated:
            rows = _rows_of(path, tiers)
            covered = {Path(row.audio).with_suffix("") for row in rows if row.audio}
            if covered.isdisjoint(plain) and covered.isdisjoint(annotated):
                annotated |= covered | {path.with_suffix("")}
                yield from rows
    for parent, paths in groupby(recordings, lambda path: path.parent):
        by_name = {path.name: path for path in paths if path.with_suffix("") not in annotated}
        by_stem = {path.stem: path for path in by_name.values()}
        for listing in sorted(parent.glob("[!.]*.trans.txt")):
            for number, key, text in keyed_lines(listing):
                path = by_stem.get(key, parent / f"{key}.flac")
                by_name.pop(path.name, None)
                yield Utterance(str(path), text, str(listing), number, speaker=key.partition("-")[0])
        for path in by_name.values():
            text, problem = read_transcript(_text_beside(path))
            yield Utterance(str(path), text, str(path), problem=problem)


def _text_beside(path: Path) -> Path:
    beside = [path.with_suffix(".txt"), path.with_suffix(".TXT"), path.with_name(f"{path.name}.txt")]
    return next(filter(Path.exists, beside), beside[0])


def _annotation_files(folder: Path) -> list[Path]:
    """Subtitles count only under their recording's very name: talk.fr.srt may be a translation."""
    found = []
    for parent, _, names in folder.walk():
        stems = {Path(name).stem for name in names if has_audio_suffix(name)}
        for path in (parent / name for name in names if name[0] != "." and name.lower().endswith(SUFFIXES)):
            if path.suffix.lower() == ".eaf" or path.stem in stems:
                found.append(path)
    return sorted(found, key=lambda path: (SUFFIXES.index(path.suffix.lower()), path))


def _rows_of(path: Path, tiers: Sequence[str]) -> list[Utterance]:
    try:
        annotations = read_annotations(path)
        assert annotations
        return list(annotated_rows(path, annotations, tiers, strict=False)) or _unusable(
            path, f"{path}: no tier to use has text"
        )
    except AmbiguousTiers:
        raise
    except InputError as error:
        return _unusable(path, str(error))


def _unusable(path: Path, problem: str) -> list[Utterance]:
    return [Utterance("", "", str(path), problem=problem)]
