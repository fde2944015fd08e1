"""Where one recording's result goes."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from deepspeech.recognize import Segment, Transcript
from deepspeech.recognize.formats import as_txt
from deepspeech.text import FORMULA_STARTS
from deepspeech.transcript.paragraphs import Paragraphs


class Writer:
    def add(self, segment: Segment) -> None:
        """Called as each is recognized."""

    def abandon(self) -> None:
        """The rest of the recording cannot be read."""

    def finish(self, transcript: Transcript) -> None:
        raise NotImplementedError


@dataclass
class Whole(Writer):
    write: Callable[[Transcript], None]

    def finish(self, transcript: Transcript) -> None:
        self.write(transcript)


class Lines(Writer):
    """Plain text. After a recording's name, it is one line. If `live`, each segment is printed as it comes."""

    def __init__(self, name: Path | None, separator: str, live: bool) -> None:
        self._prefix = f"{_as_path_cell(str(name))}\t" if name else ""
        self._paragraphs = Paragraphs(separator, separator if name else "\n\n")
        self._live, self._begun = live, False
        # On a terminal, the progress bar needs each segment's line ended.
        self._one_line = not sys.stdout.isatty()

    def add(self, segment: Segment) -> None:
        if self._live:
            text = self._paragraphs.add(segment)
            if self._one_line:
                print(text if self._begun else self._prefix + text, end="", flush=True)
            else:
                print(self._prefix + text.removeprefix("\n").removeprefix(" "), flush=True)
            self._begun = True

    def abandon(self) -> None:
        if self._begun and self._one_line:
            print(flush=True)

    def finish(self, transcript: Transcript) -> None:
        if not self._begun:
            for line in as_txt(transcript).split("\n")[:-1]:
                print(self._prefix + line, flush=True)
        elif self._one_line:
            print(flush=True)


def _as_path_cell(path: str) -> str:
    """One cell that is no formula, and still names the file."""
    return ("./" if path.lstrip().startswith(FORMULA_STARTS) else "") + re.sub(r"[^\S ]", " ", path)
