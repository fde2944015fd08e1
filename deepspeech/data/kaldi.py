"""Kaldi data folders."""

from collections.abc import Iterator
from pathlib import Path

from deepspeech.data.rows import RowMaker
from deepspeech.data.utterance import Utterance
from deepspeech.files import read_lines


def read_kaldi(folder: Path) -> Iterator[Utterance]:
    rows = RowMaker(folder / "text")
    return rows.finish(_rows(folder, rows))


def _rows(folder: Path, rows: RowMaker) -> Iterator[Utterance]:
    recordings, segments, speakers = (
        {key: value for _, key, value in keyed_lines(folder / name)} if (folder / name).exists() else {}
        for name in ("wav.scp", "segments", "utt2spk")
    )
    for number, key, text in keyed_lines(folder / "text"):
        recording, start, end, channel, *_ = [*segments.get(key, key).split(), None, None, None, None]
        audio = recordings.get(recording or "")
        if audio is None:
            yield rows.bad(
                number, f"{'wav.scp' if key in segments or not segments else 'segments'} does not list {recording}"
            )
        elif audio.endswith("|"):
            yield rows.bad(
                number, f"wav.scp gives a command for {recording}, and commands are never run; name the file"
            )
        else:
            times = {"offset": start, "channel_from_0": channel} | ({} if end == "-1" else {"end": end})
            yield rows.make(number, {"audio": audio, "text": text, "speaker": speakers.get(key), **times})


def keyed_lines(path: Path) -> Iterator[tuple[int, str, str]]:
    """The number, first word and rest of each line that has one."""
    for number, line in enumerate(read_lines(path), 1):
        if parts := line.split(maxsplit=1):
            yield number, parts[0], "".join(parts[1:]).strip()
