"""Writing subtitles. pysubs2 takes text as SubStation markup, so characters with a meaning there get stand-ins."""

import re
from copy import deepcopy

from deepspeech.data.subtitles import CUE_TIMES, ORIGINAL
from deepspeech.errors import InputError
from deepspeech.transcript import Transcript
from deepspeech.transcript.cues import Layout, cues_of

STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"  # Unicode sets these aside for a program's own use
IN_WORDS, IN_ANY_TEXT = str.maketrans("{}\\", STAND_INS[:3]), str.maketrans("&<>", STAND_INS[3:])
IN_XML = ["{", "}", "\\", "&amp;", "&lt;", "&gt;"]
SPELLINGS = {"srt": list("{}\\&<>"), "vtt": IN_XML, "ass": ["\\{", "\\}", "\\\u2060", *"&<>"], "ttml": IN_XML}
MAX_HOURS = {"srt": 100, "vtt": 100, "ass": 10, "ttml": 100}
CONTROL, NOT_ASCII = re.compile(r"[\x00-\x09\x0b-\x1f]"), re.compile("&#([0-9]{3,7});")


def as_subtitles(kind: str, transcript: Transcript, layout: Layout | None = None) -> str:
    """Subtitles that were aligned keep their own cues."""
    from pysubs2 import SSAEvent, SSAFile
    from pysubs2.formats import get_format_class

    subtitles = SSAFile() if transcript.subtitles is None else deepcopy(transcript.subtitles)
    original = subtitles.info.pop(ORIGINAL, "")
    if original and kind == ("vtt" if original.startswith("WEBVTT") else "srt"):
        events, stamp = iter(subtitles), get_format_class(kind).ms_to_timestamp  # type: ignore[attr-defined]

        def retimed(line: re.Match[str]) -> str:
            event, before, after = (
                next(events),
                line[0][: line.start(1) - line.start()],
                line[0][line.end(2) - line.start() :],
            )
            return f"{before}{stamp(event.start)} --> {stamp(event.end)}{after}"

        return CUE_TIMES.sub(retimed, original)
    if transcript.subtitles is None:
        subtitles.info = {"ScriptType": "v4.00+", "WrapStyle": "0", "PlayResX": "512", "PlayResY": "288"}
        for start, end, text in cues_of(transcript, layout or Layout()):
            marked_up = text.translate(IN_WORDS).replace("\n", r"\N")
            subtitles.append(SSAEvent(round(1000 * start), round(1000 * end), marked_up))
    for event in subtitles:
        if event.end >= MAX_HOURS[kind] * 3_600_000:
            raise InputError(f"the {kind} format has no times past {MAX_HOURS[kind]} hours")
        event.text = CONTROL.sub(" ", event.text).translate(IN_ANY_TEXT)
    text = subtitles.to_string(kind)
    if kind == "ttml":  # it comes as ASCII
        text = NOT_ASCII.sub(lambda reference: chr(int(reference[1])), text)
    return text.translate(dict(zip(map(ord, STAND_INS), SPELLINGS[kind], strict=True)))
