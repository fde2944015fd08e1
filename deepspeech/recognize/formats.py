"""Transcripts as text files."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from deepspeech.text import as_cell
from deepspeech.transcript import Segment, Transcript, Word, split_at_pauses

LINE = 42  # characters
CUE_PAUSE, CUE_SECONDS = 0.6, 7.0


def as_txt(transcript: Transcript) -> str:
    if _has_channels(transcript):
        return "".join(f"{_label(segment)}{segment.text}\n" for segment in transcript.segments)
    return transcript.text + "\n"


def as_json(transcript: Transcript, **more: str) -> str:
    segments = list(map(segment_fields, transcript.segments))
    fields = {"text": transcript.text, "segments": segments, "duration": transcript.duration}
    unspoken = list(map(vars, transcript.unspoken))
    optional = {"lost": transcript.lost, "untranscribed": transcript.untranscribed, "unspoken": unspoken}
    fields |= {"model": transcript.model} if transcript.model else {}
    fields |= {name: value for name, value in optional.items() if value}
    return json.dumps(more | fields, ensure_ascii=False) + "\n"


def segment_fields(segment: Segment) -> dict[str, Any]:
    fields = {"text": segment.text, "start": segment.start, "end": segment.end, "words": list(map(vars, segment.words))}
    alternatives = [{"text": entry.segment.text, "score": round(entry.score, 3)} for entry in segment.alternatives]
    optional = {"channel": segment.channel, "alternatives": alternatives}
    return fields | {name: value for name, value in optional.items() if value}


def as_tsv(transcript: Transcript) -> str:
    rows = [["start", "end", "confidence", "word", "channel"]] + [
        [f"{word.start:.3f}", f"{word.end:.3f}", f"{word.confidence:.3f}", as_cell(word.text), str(segment.channel)]
        for segment in transcript.segments
        for word in segment.words
    ]
    columns = 4 + _has_channels(transcript)
    return "".join("\t".join(row[:columns]) + "\n" for row in rows)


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


def _has_channels(transcript: Transcript) -> bool:
    return any(segment.channel for segment in transcript.segments)


def _label(segment: Segment) -> str:
    return f"[{segment.channel}] " if segment.channel else ""


def _cues(transcript: Transcript, point: str) -> Iterator[tuple[str, str]]:
    cues = []
    for segment in transcript.segments:
        separator = " " if " " in segment.text else ""
        lines = partial(_lines, separator=separator, label=_label(segment))
        for words in split_at_pauses(segment.words, partial(_fits, lines=lines)):
            cues.append((words[0].start, words[-1].end, "\n".join(lines(words))))
    for start, end, text in sorted(cues):
        yield f"{_clock(start, point)} --> {_clock(end, point)}", text


def _fits(words: Sequence[Word], lines: Callable[[Sequence[Word]], list[str]]) -> bool:
    return (
        len(words) <= 2 * LINE
        and words[-1].end - words[0].start <= CUE_SECONDS
        and all(after.start - before.end < CUE_PAUSE for before, after in pairwise(words))
        and max(map(len, lines(words))) <= LINE
    )


def _lines(words: Sequence[Word], separator: str, label: str) -> list[str]:
    """One line if that is enough, and else the two most even."""
    texts = [label + words[0].text, *(word.text for word in words[1:])]
    if len(separator.join(texts)) <= LINE or len(texts) == 1:
        return [separator.join(texts)]
    halves = ([separator.join(texts[:i]), separator.join(texts[i:])] for i in range(1, len(texts)))
    return min(halves, key=lambda pair: max(map(len, pair)))


def _clock(seconds: float, point: str) -> str:
    milliseconds = round(seconds * 1000)
    minutes, milliseconds = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
