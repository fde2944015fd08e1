"""Transcripts as text files."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise

from deepspeech.recognize.transcript import Transcript, Word, split_at_pauses
from deepspeech.text import as_cell

LINE = 42  # characters
CUE_PAUSE, CUE_SECONDS = 0.6, 7.0


def as_txt(transcript: Transcript) -> str:
    return transcript.text + "\n"


def as_json(transcript: Transcript, **more: str) -> str:
    return json.dumps(more | asdict(transcript), ensure_ascii=False) + "\n"


def as_tsv(transcript: Transcript) -> str:
    rows = (f"{w.start:.3f}\t{w.end:.3f}\t{w.confidence:.3f}\t{as_cell(w.text)}\n" for w in transcript.words)
    return "start\tend\tconfidence\tword\n" + "".join(rows)


def as_srt(transcript: Transcript) -> str:
    return "".join(f"{i}\n{times}\n{text}\n\n" for i, (times, text) in enumerate(_cues(transcript, ","), 1))


def as_vtt(transcript: Transcript) -> str:
    escapes = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
    return "WEBVTT\n\n" + "".join(f"{times}\n{text.translate(escapes)}\n\n" for times, text in _cues(transcript, "."))


FORMATS: dict[str, Callable[[Transcript], str]] = {
    "txt": as_txt,
    "json": as_json,
    "srt": as_srt,
    "vtt": as_vtt,
    "tsv": as_tsv,
}


def _cues(transcript: Transcript, point: str) -> Iterator[tuple[str, str]]:
    for segment in transcript.segments:
        separator = " " if " " in segment.text else ""
        for words in split_at_pauses(segment.words, partial(_fits, separator=separator)):
            times = f"{_clock(words[0].start, point)} --> {_clock(words[-1].end, point)}"
            yield times, "\n".join(_lines(words, separator))


def _fits(words: Sequence[Word], separator: str) -> bool:
    return (
        words[-1].end - words[0].start <= CUE_SECONDS
        and all(after.start - before.end < CUE_PAUSE for before, after in pairwise(words))
        and max(map(len, _lines(words, separator))) <= LINE
    )


def _lines(words: Sequence[Word], separator: str) -> list[str]:
    """One line if that is enough, and else the two most even."""
    texts = [word.text for word in words]
    if len(separator.join(texts)) <= LINE or len(texts) == 1:
        return [separator.join(texts)]
    halves = ([separator.join(texts[:i]), separator.join(texts[i:])] for i in range(1, len(texts)))
    return min(halves, key=lambda pair: max(map(len, pair)))


def _clock(seconds: float, point: str) -> str:
    milliseconds = round(seconds * 1000)
    minutes, milliseconds = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
