"""The options that choose a result's formats, and where they go."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from deepspeech.cli.recordings import output_paths
from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.transcript import Transcript

Formats = Annotated[
    list[str] | None, Option("--format", help="txt, json, tsv, ctm, srt, vtt, ass, ttml, eaf or textgrid. Repeatable.")
]
LineLength = Annotated[int | None, Option(help="Characters in a line of subtitles. [default: 42]")]
LineCount = Annotated[int | None, Option("--lines", help="Lines in a subtitle. [default: 2]")]
ReadingSpeed = Annotated[float | None, Option(help="Characters a second that subtitles allow for. [default: 17]")]
OutputDir = Annotated[Path | None, Option(help="Write files for each input here, instead of printing.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files in --output-dir, instead of skipping.")]
SUFFIXES = {"textgrid": "TextGrid"}
log = logging.getLogger(__name__)


class Outputs:
    """`layout` holds the settings of `Layout`, or None."""

    def __init__(self, kinds: Sequence[str], folder: Path | None, overwrite: bool, **layout: Any) -> None:
        from deepspeech.recognize.formats import FORMATS, SUBTITLES
        from deepspeech.transcript.cues import Layout

        self.kinds, self.folder, self._overwrite = list(dict.fromkeys(map(str.lower, kinds))), folder, overwrite
        self.layout = {name: value for name, value in layout.items() if value is not None}
        for kind in set(self.kinds) - FORMATS.keys():
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {kind!r}")
        for name in self.layout if set(self.kinds).isdisjoint(SUBTITLES) else ():
            raise InputError(f"--{name.replace('_', '-')} is for subtitles: --format {', '.join(SUBTITLES)}")
        if overwrite and not folder:
            raise InputError("--overwrite applies to --output-dir, and none was given")
        if self.kinds[1:] and not folder:
            raise InputError("several formats need --output-dir")
        self._writers: dict[str, Callable[[Transcript], str]] = {
            kind: partial(FORMATS[kind], layout=Layout(**self.layout)) for kind in self.kinds
        }
        self._places: dict[int, dict[str, Path]] = {}

    def wanted(self, paths: list[Path], names: list[Path], also_read: Sequence[Path] = ()) -> list[int]:
        """The inputs that have a result to be written, by their indices."""
        if self.folder is None:
            if paths[1:] and self.kinds[0] not in ("txt", "json", "ctm"):
                raise InputError(f"--format {self.kinds[0]} needs --output-dir when there are several recordings")
            return list(range(len(paths)))
        for kind in self.kinds:
            suffix = SUFFIXES.get(kind, kind)
            for i, place in output_paths(paths, names, self.folder, suffix, self._overwrite, also_read).items():
                self._places.setdefault(i, {})[kind] = place
        return sorted(self._places)

    def write(self, index: int, transcript: "Transcript") -> None:
        from deepspeech.files import replacing

        if self.folder is None:
            print(self._writers[self.kinds[0]](transcript), end="", flush=True)
        for kind, place in self._places.get(index, {}).items():
            with replacing(place, self._overwrite) as file:
                file.write(self._writers[kind](transcript).encode(errors="backslashreplace"))
