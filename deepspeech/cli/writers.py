"""Where one recording's result goes."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from deepspeech.files import replacing
from deepspeech.recognize import Segment, Transcript
from deepspeech.recognize.formats import FORMATS, as_json, as_txt
from deepspeech.text import FORMULA_STARTS


class Writer:
    def add(self, segment: Segment) -> None:
        """Called as each is recognized."""

    def abandon(self) -> None:
        """The rest of the recording cannot be read."""

    def finish(self, transcript: Transcript) -> None:
        raise NotImplementedError


@dataclass
class ToFile(Writer):
    path: Path
    kind: str
    overwrite: bool

    def finish(self, transcript: Transcript) -> None:
        with replacing(self.path, self.overwrite) as file:
            file.write(FORMATS[self.kind](transcript).encode())


@dataclass
class Document(Writer):
    recording: Path
    kind: str

    def finish(self, transcript: Transcript) -> None:
        text = as_json(transcript, file=str(self.recording)) if self.kind == "json" else FORMATS[self.kind](transcript)
        print(text, end="", flush=True)


class Lines(Writer):
    """Plain text, after the recording's name if one is given. If `live`, each segment is printed as it comes."""

    def __init__(self, name: Path | None, separator: str, live: bool) -> None:
        self._prefix = f"{_as_path_cell(str(name))}\t" if name else ""
        self._separator, self._live, self._begun = separator, live, False
        # The text is one line, except on a terminal, where the progress bar needs each segment's line ended.
        self._one_line = not sys.stdout.isatty()

    def add(self, segment: Segment) -> None:
        if self._live:
            lead = self._separator if self._begun and self._one_line else self._prefix
            print(lead + segment.text, end="" if self._one_line else "\n", flush=True)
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
