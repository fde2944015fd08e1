"""Transcripts as text files."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from deepspeech.text import as_cell
from deepspeech.transcript import Alternative, Passage, Segment, Transcript, Word
from deepspeech.transcript.cues import Layout
from deepspeech.transcript.paragraphs import Paragraphs
from deepspeech.transcript.subtitles import SPELLINGS, as_subtitles

SUBTITLES = tuple(SPELLINGS)


class Format(Protocol):
    def __call__(self, transcript: Transcript, layout: Layout | None = None) -> str: ...


def as_txt(transcript: Transcript) -> str:
    if _has_channels(transcript):
        return "".join(f"{segment.label}{segment.text}\n" for segment in transcript.segments)
    return "".join(map(Paragraphs(transcript.separator).add, transcript.segments)) + "\n"


def as_json(transcript: Transcript, **more: str) -> str:
    segments = list(map(segment_fields, transcript.segments))
    fields = {"text": transcript.text, "segments": segments, "duration": transcript.duration}
    unspoken = list(map(vars, transcript.unspoken))
    optional = {"lost": transcript.lost, "untranscribed": transcript.untranscribed, "unspoken": unspoken}
    fields |= {"model": transcript.model} if transcript.model else {}
    fields |= {name: value for name, value in optional.items() if value}
    return json.dumps(more | fields, ensure_ascii=False) + "\n"


def from_json(text: str) -> Transcript:
    """What `as_json` wrote. Alternatives come back with their texts and scores only."""

    def segment(fields: dict[str, Any]) -> Segment:
        others = (Alternative(Segment(x["text"], 0, 0, ()), x["score"]) for x in fields.get("alternatives", ()))
        words = tuple(Word(**word) for word in fields["words"])
        return Segment(fields["text"], fields["start"], fields["end"], words, fields.get("channel"), tuple(others))

    fields = json.loads(text)
    lost, untranscribed = (tuple((a, b) for a, b in fields.get(name, ())) for name in ("lost", "untranscribed"))
    segments, unspoken = (
        tuple(map(segment, fields["segments"])),
        tuple(Passage(**x) for x in fields.get("unspoken", ())),
    )
    return Transcript(fields["text"], segments, fields["duration"], lost, untranscribed, unspoken, fields.get("model"))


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


def _without_layout(write: Callable[[Transcript], str]) -> Format:
    return lambda transcript, layout=None: write(transcript)


FORMATS: dict[str, Format] = {
    "txt": _without_layout(as_txt),
    "json": _without_layout(as_json),
    "tsv": _without_layout(as_tsv),
    **{kind: partial(as_subtitles, kind) for kind in SUBTITLES},
}


def _has_channels(transcript: Transcript) -> bool:
    return any(segment.channel for segment in transcript.segments)
