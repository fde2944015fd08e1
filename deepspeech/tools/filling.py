"""Transcribing the empty intervals of an ELAN or Praat file."""

import logging
from collections.abc import Sequence
from pathlib import Path

from deepspeech.data.annotations.elan import filled_elan
from deepspeech.data.annotations.reading import read_annotations, recording_of
from deepspeech.data.annotations.textgrid import filled_textgrid
from deepspeech.data.annotations.tiers import OTHER_TIER, WORD_TIER, ambiguous, named_tiers
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.recognize.recordings import from_rows

WRITERS = {".eaf": filled_elan, ".textgrid": filled_textgrid}
log = logging.getLogger(__name__)


def fill(recognizer: Recognizer, path: Path, names: Sequence[str]) -> bytes:
    """The file, with the tiers of these `names` filled in, or the only one that could be meant."""
    if not (annotations := path.suffix.lower() in WRITERS and read_annotations(path)):
        raise InputError(f"{path}: only .eaf and .TextGrid files can be filled in")
    tiers = named_tiers(annotations.tiers, names)
    if not names:
        gapped = (x for x in annotations.tiers if len(x.filled) < len(x.intervals))
        tiers = [x for x in gapped if not (x.is_named(OTHER_TIER) or x.is_named(WORD_TIER))]
    if not tiers or (tiers[1:] and not names):
        raise ambiguous(annotations.tiers, str(path), "several tiers have gaps" if tiers else "no tier is to be filled")
    audio = recording_of(path, annotations.media)
    gaps = sorted((x, tier.name) for tier in tiers for x in tier.intervals if not x.text.strip())
    rows = (Utterance(audio, "", str(path), offset=x.start, duration=x.end - x.start) for x, _ in gaps)
    texts = {}
    for (interval, name), result in zip(
        gaps, recognizer.transcribe_recordings(from_rows(enumerate(rows))), strict=True
    ):
        if isinstance(result, InputError):
            raise result
        texts[name, interval] = result.text
    log.info("%s: %d of %d empty intervals have speech", path, sum(map(bool, texts.values())), len(texts))
    return WRITERS[path.suffix.lower()](path, texts)
