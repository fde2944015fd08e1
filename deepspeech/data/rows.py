"""What the readers share: reading text, and making utterances from named fields."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from deepspeech.data.paths import choose_root, locate
from deepspeech.data.subtitles import spoken_text
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import PathLike, read_lines

GROUPING = re.compile(r"(?<=\d)[\s,.'](?=\d{3}[.,]\d)")  # as in 1,200.5 and 1 200,5
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
PHONE = re.compile(r"\+[0-9 ()-]{6,}|[0-9 ()-]{10,}")
NAME = re.compile(r"(?!(nan|n/?a|null|none)$)[^\W\d_]", re.IGNORECASE)  # from and to may be people or languages
CHANNEL_NUMBER = re.compile(r"(?:ch(?:annel)?[ _]?)?\[?([0-9]{1,2})(?:[.,]0+)?\]?")
CHANNEL_NAMES = {"a": 1, "l": 1, "left": 1, "b": 2, "r": 2, "right": 2}
ALL_CHANNELS = ("", "mono", "stereo", "both", "all", "mix", "average")


def read_transcript(path: Path) -> tuple[str, str]:
    """A text file's words, or else why it has none."""
    try:
        return " ".join(spoken_text("".join(read_lines(path))).split()), ""
    except InputError as error:
        return "", str(error)


class RowMaker:
    """Makes the utterances of one file, whose relative paths start from `root`. They are whole after `finish`."""

    def __init__(self, source: PathLike, root: Path | None = None) -> None:
        self.source, self._root, self._speakers = str(source), root or Path(source).parent, dict[str, str]()
        # By line, what only the whole file can settle.
        self._transcripts, self._channels, self._untimed = dict[int, str](), dict[int, str](), set[int]()

    def bad(self, line: int, problem: str) -> Utterance:
        return Utterance("", "", self.source, line, problem=problem)

    def make(self, line: int, fields: dict[str, Any]) -> Utterance:
        audio, text, problem = fields.get("audio"), fields.get("text"), ""
        if not isinstance(audio, str) or not audio.strip() or "\0" in audio:
            return self.bad(line, "the row names no audio file")
        if text is None and isinstance(fields.get("text_path"), str):
            text, self._transcripts[line] = "", fields["text_path"]
        if not isinstance(text, str | int):
            text, problem = "", "the row has no text"
        elif SPREADSHEET_ERROR.fullmatch(str(text)):
            problem = f"the text is a spreadsheet's error, {text}"
        if "from" in fields and not all(
            NAME.match(x) or PHONE.fullmatch(x) for x in (_cell(fields[side]) for side in ("from", "to"))
        ):
            fields = fields | {"offset": fields["from"], "end": fields["to"]}
        try:
            offset, duration = _span(fields)
        except ValueError as error:
            offset, duration, problem = None, None, str(error)
        if offset is None and "offset" in fields:
            self._untimed.add(line)
        if "channel" in fields or "channel_from_0" in fields:
            self._note_channel(line, fields)
        speaker, labelled_by = _cell(fields.get("speaker")), _cell(fields.get("labelled_by"))
        labelled_by = "" if labelled_by.lower() in ("false", "no", "0") else labelled_by
        speaker, stated = self._speakers.setdefault(speaker, speaker), None
        if offset is None and audio[-4:].lower() == ".mp3":
            with suppress(ValueError):
                stated = as_seconds(fields.get("duration"))
        return Utterance(
            audio, str(text), self.source, line, speaker, offset, duration, problem, labelled_by, None, stated
        )

    def _note_channel(self, line: int, fields: dict[str, Any]) -> None:
        if (channel := _cell(fields.get("channel")).lower()) not in ALL_CHANNELS:
            self._channels[line] = channel
        elif (channel := _cell(fields.get("channel_from_0")).lower()) not in ALL_CHANNELS:
            self._channels[line], self._channels[0] = channel, "0"  # as if a line 0 named a channel 0

    def finish(self, made: Iterable[Utterance]) -> Iterator[Utterance]:
        rows = list(made)
        root = choose_root(self._root, [*(row.audio for row in rows if row.audio), *self._transcripts.values()])
        channels = _channel_numbers(set(self._channels.values()))
        timed = {row.audio for row in rows if row.offset is not None} if self._untimed else set()
        for row in rows:
            if row.line in self._transcripts:
                text, problem = read_transcript(Path(locate(root, self._transcripts[row.line])))
                row = row._replace(text=text, problem=row.problem or problem)
            if row.line in self._untimed and row.audio in timed and not row.problem:
                row = row._replace(problem="the row's times are blank, though other rows of its recording have them")
            if channels and (name := self._channels.get(row.line)):
                unknown = "" if name in channels else f"the row's channel is {name!r}; give a number, left or right"
                row = row._replace(channel=channels.get(name), problem=row.problem or unknown)
            yield Utterance(locate(root, row.audio), *row[1:]) if row.audio else row


def _channel_numbers(names: set[str]) -> dict[str, int]:
    """From 1, unless the file has a channel 0. Empty if the column is about something else, such as broadcasters."""
    numbers = {name: int(match[1]) for name in names if (match := CHANNEL_NUMBER.fullmatch(name))}
    shift = int(0 in numbers.values())
    sides = {name: CHANNEL_NAMES[name] for name in names & CHANNEL_NAMES.keys()}
    return sides | {name: number + shift for name, number in numbers.items()}


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _span(fields: dict[str, Any]) -> tuple[float | None, float | None]:
    """The offset and duration. One time of two is an error, where a column or key is there for the other."""
    if "offset" not in fields and "end" not in fields:
        return None, None
    offset, end = as_seconds(fields.get("offset")), as_seconds(fields.get("end"))
    has_duration = fields.get("offset") is not None and _cell(fields.get("duration"))
    if offset is None and "offset" in fields and (end is not None or has_duration):
        raise ValueError("the row's start is blank; give 0 for the recording's start")
    if end is not None:
        return offset or 0.0, as_seconds(end - (offset or 0.0))
    if offset is None:
        return None, None
    duration = as_seconds(fields.get("duration"))
    if duration is None and ("end" in fields or fields.get("duration") is not None):  # NeMo's null is "to the end"
        raise ValueError(f"the row has a start, but its {'end' if 'end' in fields else 'duration'} is blank")
    return offset, duration


def as_seconds(value: Any) -> float | None:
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
