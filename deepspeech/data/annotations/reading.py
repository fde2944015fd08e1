"""Recordings with ELAN, Praat or subtitle files: a row for each annotation."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from deepspeech.audio import has_audio_suffix
from deepspeech.data.annotations.elan import read_elan
from deepspeech.data.annotations.exports import read_export
from deepspeech.data.annotations.textgrid import read_textgrid
from deepspeech.data.annotations.tiers import Annotations, Interval, Tier, ambiguous, named_tiers, speech_tiers
from deepspeech.data.paths import locate
from deepspeech.data.subtitles import read_script
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.files import read_text

SUFFIXES = (".eaf", ".textgrid", ".srt", ".vtt")  # where one recording has several, the first counts
LOSSLESS = (".wav", ".flac")


def split_tiers(source: str) -> tuple[str, list[str]]:
    """PATH#TIER#TIER as the path and the tiers. A file's own name may have a # too."""
    path, tiers = source, list[str]()
    while "#" in path and not os.path.lexists(path):
        path, _, tier = path.rpartition("#")
        tiers.insert(0, tier)
    return (path, tiers) if os.path.lexists(path) else (source, [])


def read_annotations(path: Path) -> Annotations | None:
    """None for a file of another kind."""
    if (suffix := path.suffix.lower()) == ".eaf":
        return read_elan(path)
    text = read_text(path)
    try:
        if suffix in SUFFIXES:
            return Annotations(read_textgrid(text) if suffix == ".textgrid" else [_cues(text)])
        return read_export(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def annotated_rows(path: Path, annotations: Annotations, names: Sequence[str], strict: bool) -> Iterator[Utterance]:
    """If `strict`, each of the tiers' `names` must be there."""
    for name in names if strict else ():
        if not named_tiers(annotations.tiers, [name]):
            raise ambiguous(annotations.tiers, str(path), f"it has no tier {name!r}")
    tiers = named_tiers(annotations.tiers, names) if names else speech_tiers(annotations.tiers, str(path))
    audio = recording_of(path, annotations.media)
    spoken = sorted((interval, tier) for tier in tiers for interval in tier.filled)
    for number, ((start, end, text, _), tier) in enumerate(spoken, 1):
        speaker = tier.speaker or (f"{path.stem}/{tier.name}" if tiers[1:] else "")
        problem = "" if 0 <= start < end else "the annotation has no length"
        yield Utterance(audio, " ".join(text.split()), str(path), number, speaker, start, end - start, problem)


def recording_of(path: Path, media: Sequence[str]) -> str:
    """One that the file links to, where it says or else beside the file; or else one with the file's name."""
    folder = path.absolute().parent
    for name in (*media, *(PureWindowsPath(link).name for link in media)):
        if Path(found := locate(f"{folder}{os.sep}", name)).is_file():
            return os.path.normpath(found)
    for stem in (path.stem, Path(path.stem).stem):  # subtitles are often named talk.en.srt
        beside = [x for x in folder.iterdir() if x.stem == stem and has_audio_suffix(x.name)]
        if beside:
            return str(min(beside, key=lambda x: (x.suffix.lower() not in LOSSLESS, x.name)))
    linked = f"{PureWindowsPath(media[0]).name} or " if media else ""
    raise InputError(f"{path}: its recording is not there; put {linked}{path.stem}.wav beside it")


def _cues(text: str) -> Tier:
    script = read_script(text)
    if script.subtitles is None:
        raise InputError("it has no cues, or they roll; save its text as a .txt, which `data split` can cut up")
    said = [list[str]() for _ in script.subtitles]
    for cue, line in zip(script.cues, script.lines, strict=True):
        said[cue].append(line)
    cues = zip(script.subtitles, said, strict=True)
    return Tier("subtitles", [Interval(x.start / 1000, x.end / 1000, " ".join(lines), x.name) for x, lines in cues])
