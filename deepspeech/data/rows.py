"""What the readers share: reading text, and making an utterance from named fields."""

import math
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import read_lines

# The names that each field goes by, without case, spaces or punctuation. Earlier ones win.
NAMES = {
    "audio": "audiofilepath wavfilename wavpath audiopath audiofile audiofilename path filepath filename file "
    "audio wav wavfile recording clip",
    "text": "text transcript transcription sentence normalizedtext",
    "text_path": "transcriptpath textfilepath",
    "speaker": "speaker speakerid speakername clientid spk",
    "offset": "offset start starttime starts startsec startseconds begin begintime",
    "duration": "duration durations durationsec durationseconds",
    "end": "end endtime ends endsec endseconds stop stoptime",
    "labelled_by": "modellabelled",
}
GROUPING = re.compile(r"(?<=\d)[\s,.'](?=\d{3}[.,]\d)")  # as in 1,200.5 and 1 200,5
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
NO_FILE_NAME = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # JSON can write these, and open() raises on them
UNIT = re.compile(r"[(\[](s|sec|seconds)[)\]]")


def match_fields(names: list[str]) -> dict[str, int]:
    """Where each known field stands among a header's names."""
    plain = [re.sub(r"[\W_]", "", UNIT.sub("", name.lower())) for name in names]
    found = {
        field: [plain.index(name) for name in aliases.split() if name in plain] for field, aliases in NAMES.items()
    }
    return {field: columns[0] for field, columns in found.items() if columns}


def check_times(names: list[str], fields: dict[str, int], place: str) -> None:
    """Ignoring a column of times would pair each text with its whole recording."""
    if "offset" in fields and {"end", "duration"} & fields.keys():
        return
    missing = "end|stop|duration|dur" if "offset" in fields else "start|begin|offset"
    for at, name in enumerate(names):
        if at not in fields.values() and re.match(rf"\s*({missing})(time)?(ms)?(?![a-z])", name.lower()):
            raise InputError(f"{place}: the unit of {name!r} is not known; give seconds, under the names start and end")


def read_transcript(path: Path) -> tuple[str, str]:
    """A text file's words, or else why it has none."""
    try:
        return " ".join("".join(read_lines(path)).split()), ""
    except InputError as error:
        return "", str(error)


class RowMaker:
    """Makes the utterances of one file, whose relative paths start from `root`."""

    def __init__(self, source: Path, root: Path | None = None) -> None:
        self.source, self._speakers = str(source), dict[str, str]()
        self._roots = [f"{(root or source.parent).absolute()}{os.sep}"]
        self._roots += [f"{self._roots[0]}{name}{os.sep}" for name in ("clips", "wavs", "audio")] + [
            f"{Path.cwd()}{os.sep}"
        ]
        self._tries = 20

    def locate(self, name: str) -> str:
        """Paths may also start from a folder of clips, or from the working directory. The first file found decides."""
        path = name.strip().replace("\\", "/")
        if not path.startswith("/") and path[1:3] != ":/":
            if self._tries:
                found = [root for root in self._roots if os.path.isfile(root + path)]  # noqa: PTH113
                self._roots, self._tries = (found, 0) if found else (self._roots, self._tries - 1)
            path = self._roots[0] + path
        if not path.isprintable():
            path = NO_FILE_NAME.sub("\ufffd", path)
        if not path.isascii() and not os.path.exists(path):  # noqa: PTH110
            # macOS and Windows compose accents differently, and a copied folder keeps its own way.
            forms = (unicodedata.normalize(form, path) for form in ("NFC", "NFD"))
            return next(filter(os.path.exists, forms), path)
        return path

    def bad(self, line: int, problem: str) -> Utterance:
        return Utterance("", "", self.source, line, problem=problem)

    def make(self, line: int, fields: dict[str, Any]) -> Utterance:
        audio, text, problem = fields.get("audio"), fields.get("text"), ""
        if not isinstance(audio, str) or not audio.strip() or "\0" in audio:
            return self.bad(line, "the row names no audio file")
        if text is None and isinstance(fields.get("text_path"), str):
            text, problem = read_transcript(Path(self.locate(fields["text_path"])))
        if not isinstance(text, str | int):
            text, problem = "", "the row has no text"
        elif SPREADSHEET_ERROR.fullmatch(str(text)):
            problem = f"the text is a spreadsheet's error, {text}"
        try:
            offset, duration = _seconds(fields.get("offset")), fields.get("duration")
            if (end := _seconds(fields.get("end"))) is not None:
                offset = offset or 0.0
                duration = _seconds(end - offset)
            duration = None if offset is None else _seconds(duration)
        except ValueError as error:
            offset, duration, problem = None, None, str(error)
        speaker = fields.get("speaker")
        speaker = "" if speaker is None else str(speaker).strip()
        speaker, labelled_by = self._speakers.setdefault(speaker, speaker), str(fields.get("labelled_by") or "")
        return Utterance(
            self.locate(audio), str(text), self.source, line, speaker, offset, duration, problem, labelled_by
        )


def _seconds(value: Any) -> float | None:
    """From a number, with a point or a comma, or from h:mm:ss."""
    if value is None or not str(value).strip():
        return None
    try:
        parts = [float(part) for part in GROUPING.sub("", str(value)).replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    if not all(0 <= part < math.inf for part in parts) or len(parts) > 3:
        raise ValueError(f"the row has a time of {value!r}; times must be seconds, and ends must follow starts")
    return sum(part * 60**power for power, part in enumerate(reversed(parts)))
