"""Which field each of a manifest's columns or keys holds."""

import re
from itertools import product

from deepspeech.errors import InputError


def _times(words: str) -> str:
    """Each word alone, and as in segment_start, time_start or start_time_sec."""
    owners = ("", "segment", "seg", "clip", "utterance", "utt", "audio", "time", "t")
    units = ("", "s", "sec", "secs", "seconds", "inseconds")
    return " ".join(map("".join, product(owners, words.split(), ("", "time"), units)))


# The names that each field goes by, without case, spaces or punctuation. Earlier ones win.
NAMES = {
    "audio": "audiofilepath wavfilename wavpath audiopath audiofile audiofilename path filepath filename file "
    "audio wav wavfile recording clip",
    "text": "text transcript transcription sentence normalizedtext",
    "text_path": "transcriptpath textfilepath",
    "speaker": "speaker speakerid speakername clientid spk",
    "offset": _times("offset start begin onset") + " tmin xmin stime",
    "duration": _times("duration dur"),
    "end": _times("end stop finish") + " tmax xmax etime",
    "channel": "channel channelid channelnumber channelno audiochannel chan ch",
    "channel_from_0": "channelselector channelindex",
    "labelled_by": "modellabelled",
}
RANKS = {name: (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names.split())}
# These mean a start and an end only together. Beside an onset, an offset is the end.
PAIRS = [("from", "to"), ("in", "out"), ("t0", "t1"), ("t1", "t2"), ("onset", "offset")]
PAIR_AFFIX = re.compile(r"^time|(time)?(s|secs?|seconds)?$")
UNIT = re.compile(r"[(\[](s|sec|seconds)[)\]]")
OTHER_UNIT = re.compile(r"(ms|msecs?|millis|milliseconds|us|cs|samples?|frames?|mins?|minutes)$")


def match_fields(names: list[str]) -> dict[str, int]:
    """Where each known field stands among a header's names."""
    plain, fields = list(map(_plain, names)), dict[str, int]()
    for (field, _), at in sorted((RANKS[name], at) for at, name in enumerate(plain) if name in RANKS):
        fields.setdefault(field, at)
    if "end" not in fields and (pair := _pair(plain)) and fields.get("offset", pair[0]) in pair:
        fields.pop("offset", None)
        fields["from"], fields["to"] = pair
    return fields


def check_times(names: list[str], fields: dict[str, int], place: str) -> None:
    """Ignoring a column of times would pair each text with its whole recording."""
    if "from" in fields or ("offset" in fields and {"end", "duration"} & fields.keys()):
        return
    missing = "end|stop|duration|dur|length|len|to" if "offset" in fields else "start|begin|offset"
    bare = [OTHER_UNIT.sub("", _plain(name)) for name in names]
    converted = match_fields(bare)
    times = [converted.get(field) for field in (("end", "duration") if "offset" in fields else ("offset", "from"))]
    for at, name in enumerate(names):
        is_time = at in times or re.match(rf"\s*({missing})(time)?(ms)?(?![a-z])", name.lower())
        if is_time and at not in fields.values():
            raise InputError(f"{place}: the unit of {name!r} is not known; give seconds, under the names start and end")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", UNIT.sub("", name.lower()))


def _pair(plain: list[str]) -> tuple[int, int] | None:
    names = [PAIR_AFFIX.sub("", name) for name in plain]
    return next(((names.index(a), names.index(b)) for a, b in PAIRS if a in names and b in names), None)
