"""What SubRip and WebVTT files say, without their times and markup."""

import html
import re
from itertools import groupby

CUE_START = re.compile(r"^(?:\d+ *\n)? *[\d:.,]+ *--> *[\d:.,]+.*", re.MULTILINE)
MARKUP = re.compile(r"<[^<>\n]*>|\{\\[^{}\n]*\}")
WORD_TIME = re.compile(r"<[\d:.]{9,}>")


def spoken_text(text: str) -> str:
    """Text with no cues in it is returned as it is."""
    head, *cues = CUE_START.split(text)
    if not cues:
        return text
    if head.startswith("WEBVTT"):  # notes and the next cue's name follow an empty line
        cues = [cue.partition("\n\n")[0] for cue in cues]
    lines = list(filter(None, map(str.strip, MARKUP.sub("", "\n".join(cues)).split("\n"))))
    if WORD_TIME.search(text):  # rolling captions show each line in several cues
        lines = [line for line, _ in groupby(lines)]
    return html.unescape("\n".join(lines))
