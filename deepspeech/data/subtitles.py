"""What subtitles and other timed texts say, without their times and markup."""

import html
import re
from itertools import pairwise

from deepspeech.data import textgrid
from deepspeech.errors import InputError
from deepspeech.text.markup import without_speaker_labels

TIME = r"[0-9]{1,2}(?::[0-9]{2}){1,2}(?:[.,][0-9]{1,3})?"
CUE_START = re.compile(r"^(?:\d+ *\n)? *[\d:.,]+ *--> *[\d:.,]+.*", re.MULTILINE)  # SubRip and WebVTT
TIME_LINE = re.compile(rf"^{TIME}(?:,{TIME})? *\n(?=.)", re.MULTILINE)  # SubViewer, and copied transcripts
SUBSTATION_CUE = re.compile(rf"^Dialogue: *[^,\n]*,{TIME},(?:[^,\n]*,){{7}}(.*)", re.MULTILINE)
TTML_CUE = re.compile(r"<(?:tt:)?p\b[^<>]*>")
STRUCTURED = re.compile(r'\s*(<\?xml|(\[\s*)?\{\s*"[^"\n]*"\s*:)')
MARKUP = re.compile(r"<[^<>\n]*>|\{\\[^{}\n]*\}")
# In subtitles, parentheses that open a line describe a sound, and a note may run over two lines.
NOTE = re.compile(r"^[- ]*[(（][^()（）]*[)）]|\[[^\[\]]*\]", re.MULTILINE)
WORD_TIME = re.compile(r"<[\d:.]{9,}>")
ROLLING_LINES = 4  # the most that captions show at once


def spoken_text(text: str) -> str:
    """The words of subtitles, a TextGrid or a plain transcript, less any speaker labels."""
    if textgrid.HEADER.match(text):
        lines = textgrid.textgrid_lines(text)
    elif cues := _cues(text):
        shown = [NOTE.sub(" ", html.unescape(MARKUP.sub("", cue))).split("\n") for cue in cues]
        lines = _unrolled([[line.split() for line in cue if line.strip()] for cue in shown], text)
    elif STRUCTURED.match(text):
        raise InputError("the transcript is JSON or XML; give plain text, subtitles or a TextGrid")
    else:
        lines = text.split("\n")
    return "\n".join(without_speaker_labels(lines))


def _cues(text: str) -> list[str]:
    if cues := SUBSTATION_CUE.findall(text):
        return [re.sub(r"\\[Nn]", "\n", cue).replace("\\h", " ") for cue in cues]
    if "/ttml" in text and text.lstrip().startswith("<"):
        return [re.sub(r"<(tt:)?br\b[^<>]*>", "\n", cue) for cue in TTML_CUE.split(text)[1:]]
    head, *cues = CUE_START.split(text)
    if head.startswith("WEBVTT"):  # notes and the next cue's name follow an empty line
        return [cue.partition("\n\n")[0] for cue in cues]
    return cues or (TIME_LINE.split(text)[1:] if TIME_LINE.match(text.lstrip()) else [])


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
