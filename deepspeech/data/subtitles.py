"""What subtitles and other timed texts say, without their times and markup."""

import html
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from deepspeech.data.annotations import textgrid
from deepspeech.errors import InputError, first_line
from deepspeech.text.markup import without_speaker_labels

if TYPE_CHECKING:
    from pysubs2 import SSAFile

TIME = r"[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]{1,3})?"
TIME_LINE = re.compile(rf"^{TIME}(?:,{TIME})? *\n(?=.)", re.MULTILINE)  # SubViewer, and copied transcripts
SUBSTATION_CUE = re.compile(rf"^Dialogue: *[^,\n]*,{TIME},", re.MULTILINE)
CUE_TIMES = re.compile(r"^(?:\d+ *\n)? *([\d:.,]+) *--> *([\d:.,]+).*", re.MULTILINE)  # SubRip and WebVTT
TTML = re.compile(r"http://www.w3.org/(?:ns/ttml|2006/\d\d/ttaf1)")
TTML_DURATION = re.compile(r'begin="([^"]*)"([^<>]*)\bdur="([^"]*)"')
TTML_RATE = re.compile(r'(tick|frame)Rate="([1-9]\d{0,11})"')
TTML_COUNT = re.compile(r'\b(begin|end|dur)="(?:(\d{1,4}):(\d\d):(\d\d):)?(\d{1,18}(?:\.\d+)?)([tf])?"')
STRUCTURED = re.compile(r'\s*(<\?xml|(\[\s*)?\{\s*"[^"\n]*"\s*:)')
# In subtitles, parentheses that open a line describe a sound, and a note may run over two lines.
NOTE = re.compile(r"^[- ]*[(（][^()（）]*[)）]|\[[^\[\]]*\]", re.MULTILINE)
WORD_TIME = re.compile(r"<[\d:.]{9,}>")
ORIGINAL = "original"  # where a SubRip or WebVTT file's own text is kept, since pysubs2 drops much of its markup
ROLLING_LINES = 4  # the most that captions show at once


class Script(NamedTuple):
    lines: list[str]  # what is said
    subtitles: "SSAFile | None" = None
    cues: tuple[int, ...] = ()  # of each line
    given: Sequence[str] = ()  # a plain text's lines, with their speaker labels

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def read_script(text: str) -> Script:
    """Subtitles, a TextGrid or a plain transcript, less any speaker labels. Captions that roll count as plain."""
    if textgrid.HEADER.match(text):
        lines = textgrid.textgrid_lines(text)
    elif subtitles := _subtitles(text):
        shown = [NOTE.sub(" ", cue.plaintext * cue.is_text).split("\n") for cue in subtitles]
        cues = [[line.split() for line in cue if line.strip()] for cue in shown]
        if (lines := _unrolled(cues, text)) == [" ".join(line) for cue in cues for line in cue]:
            numbers = tuple(number for number, cue in enumerate(cues) for _ in cue)
            return Script(without_speaker_labels(lines), subtitles, numbers)
    elif STRUCTURED.match(text):
        raise InputError("the transcript is JSON or XML; give plain text, subtitles or a TextGrid")
    elif TIME_LINE.match(text.lstrip()):
        shown = [NOTE.sub(" ", cue).split("\n") for cue in TIME_LINE.split(text)[1:]]
        lines = _unrolled([[line.split() for line in cue if line.strip()] for cue in shown], text)
    else:
        return Script(without_speaker_labels(lines := text.split("\n")), given=lines)
    return Script("\n".join(without_speaker_labels(lines)).split("\n"))


def spoken_text(text: str) -> str:
    return read_script(text).text


def _subtitles(text: str) -> "SSAFile | None":
    original = text
    if SUBSTATION_CUE.search(text):
        kind = "ssa" if "[V4 Styles]" in text else "ass"
    elif TTML.search(text) and text.lstrip().startswith("<"):
        kind, text = "ttml", _in_seconds(TTML.sub("http://www.w3.org/ns/ttml", text))
    elif CUE_TIMES.search(text):
        kind, text = "srt", _as_subrip(text)
    else:
        return None
    from pysubs2 import SSAFile

    try:
        with warnings.catch_warnings(action="ignore"):
            subtitles = SSAFile.from_string(text.strip(), kind)
    except Exception as error:  # its parsers raise many kinds
        raise InputError(f"the subtitles are damaged ({first_line(error)})") from error
    for event in subtitles if kind == "srt" else ():
        event.text = html.unescape(event.text).replace("\n", " ")
    if kind == "srt" and all(a.start <= b.start for a, b in pairwise(subtitles)):
        subtitles.info[ORIGINAL] = original
    else:
        subtitles.sort()
    return subtitles


def _as_subrip(text: str) -> str:
    """pysubs2 would take WebVTT's notes and cue names for speech, and its word times for cues."""
    head, *parts = CUE_TIMES.split(WORD_TIME.sub("", text))
    cues = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ends = "\n\n" if head.startswith("WEBVTT") else "\0"
    return "".join(f"{_stamp(start)} --> {_stamp(end)}{body.partition(ends)[0]}\n\n" for start, end, body in cues)


def _in_seconds(ttml: str) -> str:
    """pysubs2 reads no times in ticks or frames, and no durations."""
    from pysubs2.formats.ttml import TTMLFormat

    rates = {"t": 1, "f": 30} | {unit[0]: int(rate) for unit, rate in TTML_RATE.findall(ttml)}

    def seconds(time: re.Match[str]) -> str:
        whole = sum(int(part or 0) * size for part, size in zip(time.group(2, 3, 4), (3600, 60, 1), strict=True))
        return f'{time[1]}="{whole + float(time[5]) / rates[time[6] or "f"]:.3f}s"'

    def with_end(times: re.Match[str]) -> str:
        end = sum(map(TTMLFormat.timestamp_to_ms, times.group(1, 3)))
        return f'begin="{times[1]}"{times[2]}' + f'end="{end}ms"' * (" end=" not in times[2])

    with suppress(NotImplementedError):  # pysubs2 will say so
        return TTML_DURATION.sub(with_end, TTML_COUNT.sub(seconds, ttml))
    return ttml


def _stamp(time: str) -> str:
    clock, _, fraction = time.replace(".", ",").partition(",")
    return ":".join(part.zfill(2) for part in ["", "", *clock.split(":")][-3:]) + f",{fraction[:3]:0<3}"


def _unrolled(cues: list[list[list[str]]], text: str) -> list[str]:
    """Each line once, where captions roll up or grow word by word. A cue is lines, and a line is words."""
    cues = list(filter(None, cues))
    repeats = [0, *(_repeated(earlier, later) for earlier, later in pairwise(cues))]
    grows = any(0 < count < sum(map(len, cue)) for cue, count in zip(cues, repeats, strict=False))
    rolls = WORD_TIME.search(text) or (grows and sum(map(bool, repeats)) >= max(len(cues) / 3, 2))
    lines = []
    for cue, count in zip(cues, repeats, strict=False):
        skip = count if rolls else 0
        for words in cue:
            lines.append(" ".join(words[max(skip, 0) :]))
            skip -= len(words)
    return list(filter(None, lines))


def _repeated(earlier: list[list[str]], later: list[list[str]]) -> int:
    """How many words at the start of a cue are the last lines of the one before."""
    words = [word for line in later for word in line]
    tails = ([word for line in earlier[-count:] for word in line] for count in range(ROLLING_LINES, 0, -1))
    return next((len(tail) for tail in tails if words[: len(tail)] == tail), 0)
