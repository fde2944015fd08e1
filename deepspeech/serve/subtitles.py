"""Subtitles from the words that the page has collected."""

import json
import math
import re
from itertools import pairwise
from typing import Any

from deepspeech.recognize import Segment, Transcript, Word
from deepspeech.serve.openai import RAW
from deepspeech.serve.service import Refusal
from deepspeech.text.alphabet import Alphabet

MAX_WORDS_MB, MAX_SEGMENT_WORDS = 10, 1000
SHORT_BYTES = 50_000  # about a quarter of an hour's words


def written(body: bytes, kind: str, alphabet: Alphabet, duration: str = "0") -> bytes:
    """No cue is held past `duration`, the recording's seconds, unless that is 0."""
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", duration):
        raise Refusal(400, "duration must be a number of seconds", "duration")
    try:
        segments = [Segment.of(_words(rows), alphabet) for rows in json.loads(body)]
        return RAW[kind][0](Transcript.of(segments, alphabet, float(duration))).encode()
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Refusal(400, "send a JSON list of segments, each a list of [word, start, end]") from error


def _words(rows: Any) -> list[Word]:
    """A segment's words, in order and with no overlap, as the cutting into cues expects."""
    if len(rows) > MAX_SEGMENT_WORDS:
        raise Refusal(413, f"a segment has over {MAX_SEGMENT_WORDS} words")
    starts = [float(start) for _, start, _ in rows]
    words = []
    for (text, _, end), (start, following) in zip(rows, pairwise([*starts, math.inf]), strict=True):
        if not (0 <= start <= float(end) < math.inf and start <= following):
            raise Refusal(400, "the times in a segment must be seconds from 0 that never run backward")
        words.append(Word(" ".join(str(text).split()), start, min(float(end), following), 1))
    return words
