"""Folders of recordings: LibriSpeech's layout, or a .txt beside each file."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from deepspeech.audio import find_recordings
from deepspeech.data.kaldi import keyed_lines
from deepspeech.data.rows import read_transcript
from deepspeech.data.utterance import Utterance


def read_folder(folder: Path) -> Iterator[Utterance]:
    recordings = sorted(find_recordings(folder.absolute()), key=lambda path: path.parent)
    for parent, paths in groupby(recordings, lambda path: path.parent):
        by_name = {path.name: path for path in paths}
        by_stem = {path.stem: path for path in by_name.values()}
        for listing in sorted(parent.glob("[!.]*.trans.txt")):
            for number, key, text in keyed_lines(listing):
                path = by_stem.get(key, parent / f"{key}.flac")
                by_name.pop(path.name, None)
                yield Utterance(str(path), text, str(listing), number, speaker=key.partition("-")[0])
        for path in by_name.values():
            beside = [path.with_suffix(".txt"), path.with_suffix(".TXT"), path.with_name(f"{path.name}.txt")]
            text, problem = read_transcript(next(filter(Path.exists, beside), beside[0]))
            yield Utterance(str(path), text, str(path), problem=problem)
