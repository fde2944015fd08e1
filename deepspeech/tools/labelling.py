"""Making utterances out of long recordings, with a model's transcript or with a known one."""

import logging
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING

from deepspeech.data.checks import Rules
from deepspeech.data.clips import ClipReader
from deepspeech.data.shards.members import is_member
from deepspeech.data.sounds import Sound
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.progress import tracked
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.recognize.recordings import from_files
from deepspeech.text.alphabet import Alphabet
from deepspeech.transcript import Transcript, Word, split_at_pauses

if TYPE_CHECKING:
    from deepspeech.recognize.cluster import Cluster

MARGIN = 0.3  # seconds of the pause kept on each side
LONGEST_PAUSE = 2.0  # seconds inside an utterance
QUOTED = 60  # characters from each end of a passage, in a message
DOUBTFUL, UNRELATED = 0.5, 0.1  # alignment confidence: relative to the recording's median, and outright
log = logging.getLogger(__name__)


class Labeller:
    """Keeps the confident segments of unlabelled audio, as model-labelled rows."""

    def __init__(self, recognizer: Recognizer, min_confidence: float, max_seconds: float) -> None:
        self._recognizer, self._min_confidence, self._max_seconds = recognizer.as_spoken(), min_confidence, max_seconds
        self.heard, self.kept, self.failed = 0.0, 0.0, False  # seconds, and whether a recording could not be read

    def rows(self, paths: Sequence[Path], cluster: "Cluster | None" = None) -> Iterator[Utterance]:
        recognizer, files = self._recognizer, [str(path.absolute()) for path in paths]
        model = str(recognizer.settings.network.get("name") or recognizer.name)
        results = (
            cluster.transcribe(files, files, from_files, "label") if cluster else recognizer.transcribe_many(paths)
        )
        for path, result in zip(paths, tracked(results, len(paths), "Labelling"), strict=True):
            if isinstance(result, InputError):
                log.error("%s", result)
                self.failed = True
                continue
            whole = Utterance(str(path.absolute()), "", str(path), labelled_by=model)
            for row, words in cut_up(result, whole, recognizer.alphabet, self._max_seconds):
                self.heard += row.duration or 0
                if confidence(words) >= self._min_confidence:
                    self.kept += row.duration or 0
                    yield row


def cut_up(
    transcript: Transcript, whole: Utterance, alphabet: Alphabet, max_seconds: float
) -> Iterator[tuple[Utterance, Sequence[Word]]]:
    """Spans of `whole` that meet in the pauses between its words, and hold no untranscribed speech."""

    def fits(words: Sequence[Word]) -> bool:
        pauses = (words[i].start - words[i - 1].end for i in range(1, len(words)))
        return words[-1].end - words[0].start + 2 * MARGIN <= max_seconds and max(pauses) <= LONGEST_PAUSE

    runs = groupby(transcript.words, lambda word: bisect(transcript.untranscribed, (word.start,)))
    parts = [part for _, run in runs for part in split_at_pauses(list(run), fits)]
    speech = sorted([*transcript.untranscribed, *((part[0].start, part[-1].end) for part in parts)])
    edges = [0, *((before[1] + after[0]) / 2 for before, after in pairwise(speech)), transcript.duration]
    for words in parts:
        at = bisect_left(speech, (words[0].start, words[-1].end))
        start, end = max(words[0].start - MARGIN, edges[at]), min(words[-1].end + MARGIN, edges[at + 1])
        text = alphabet.join(word.text for word in words)
        yield whole._replace(text=text, offset=(whole.offset or 0) + start, duration=end - start), words


def cut_long_rows(
    rows: Sequence[Utterance], sounds: Sequence[Sound], rules: Rules, open_recognizer: Callable[[], Recognizer]
) -> tuple[list[Utterance], list[Sound]]:
    """Replace each row that is too long by its utterances.

    Those that align badly get a `problem`, and so do rows that stand for untranscribed speech and unspoken text.
    """
    recognizer, reader, pairs = cache(open_recognizer), ClipReader(), []
    for row, sound in tracked(zip(rows, sounds, strict=True), len(rows), "Cutting"):
        if sound.problem or sound.seconds <= rules.max_seconds or not (text := rules.normalize(row.text)):
            pairs.append((row, sound))
            continue
        model = recognizer()
        try:
            is_file = row.offset is None and not row.channel and not is_member(row.audio)
            source = row.audio if is_file else reader.read(row)
            aligned = model.align_normalized(source, text)
            if not aligned.words:
                raise InputError("the audio does not seem to say any of its text")
        except InputError as error:
            pairs.append((row._replace(problem=f"it cannot be cut up: {error}"), sound))
            continue
        parts = list(cut_up(aligned, row, model.alphabet, 0.75 * rules.max_seconds))
        least = max(DOUBTFUL * median(confidence(words) for _, words in parts), UNRELATED)
        for number, (part, words) in enumerate(parts):
            if confidence(words) < least:
                part = part._replace(problem=f"the audio at {part.offset:.1f} s does not seem to say {part.text!r}")
            pairs.append((part, Sound(part.duration or 0, hash((sound.identity, number)))))
        pairs += [(row._replace(problem=problem), sound) for problem in mismatches(aligned, row.offset or 0)]
    return [row for row, _ in pairs], [sound for _, sound in pairs]


def mismatches(aligned: Transcript, offset: float = 0) -> Iterator[str]:
    """A sentence for each thing that an alignment skipped, in audio that begins at `offset` seconds."""
    for start, end in aligned.untranscribed:
        yield f"the text lacks the speech from {offset + start:.1f} to {offset + end:.1f} s"
    for passage in aligned.unspoken:
        text = passage.text
        if len(text) > 2 * QUOTED:
            text = f"{text[:QUOTED]} ... {text[-QUOTED:]}"
        yield f"the audio after {offset + passage.time:.1f} s does not seem to say {text!r}"


def confidence(words: Sequence[Word]) -> float:
    return fmean(word.confidence for word in words)
