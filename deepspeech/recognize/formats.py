"""Transcripts as text files."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from deepspeech.text import as_cell
from deepspeech.transcript import Transcript
from deepspeech.transcript.cues import Layout
from deepspeech.transcript.paragraphs import Paragraphs
from deepspeech.transcript.subtitles import SPELLINGS, as_subtitles
from deepspeech.transcript.tiers import as_ctm, as_eaf, as_textgrid

SUBTITLES = tuple(SPELLINGS)


class Format(Protocol):
    def __call__(self, transcript: Transcript, layout: Layout | None = None) -> str: ...


def as_txt(transcript: Transcript) -> str:
    if _has_channels(transcript):
        return "".join(f"{segment.label}{segment.text}\n" for segment in transcript.segments)
    return "".join(map(Paragraphs(transcript.separator).add, transcript.segments)) + "\n"


def as_tsv(transcript: Transcript) -> str:
    rows = [["start", "end", "confidence", "word", "channel"]] + [
        [f"{word.start:.3f}", f"{word.end:.3f}", f"{word.confidence:.3f}", as_cell(word.text), str(segment.channel)]
        for segment in transcript.segments
        for word in segment.words
    ]
    columns = 4 + _has_channels(transcript)
    return "".join("\t".join(row[:columns]) + "\n" for row in rows)


def _without_layout(write: Callable[[Transcript], str]) -> Format:
    return lambda transcript, layout=None: write(transcript)


FORMATS: dict[str, Format] = {
    "txt": _without_layout(as_txt),
    "json": _without_layout(Transcript.to_json),
    "tsv": _without_layout(as_tsv),
    "ctm": _without_layout(as_ctm),
    "eaf": _without_layout(as_eaf),
    "textgrid": _without_layout(as_textgrid),
    **{kind: partial(as_subtitles, kind) for kind in SUBTITLES},
}


def _has_channels(transcript: Transcript) -> bool:
    return any(segment.channel for segment in transcript.segments)
