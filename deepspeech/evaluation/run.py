"""Running a recognizer over transcribed speech."""

import hashlib
import logging
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from deepspeech.data.clips import reading_order
from deepspeech.data.utterance import Utterance
from deepspeech.errors import InputError
from deepspeech.evaluation.scoring import (
    Errors,
    character_errors,
    confidence_interval,
    count_errors,
    fewest_mistakes,
    total,
)
from deepspeech.progress import tracked
from deepspeech.recognize.pipeline import Recording
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.recognize.recordings import Distortion, from_rows
from deepspeech.transcript import Transcript

if TYPE_CHECKING:
    from deepspeech.recognize.cluster import Cluster

log = logging.getLogger(__name__)


class Scored(NamedTuple):
    index: int  # type: ignore[assignment]
    utterance: Utterance
    reference: str
    hypothesis: str
    words: Errors


@dataclass(frozen=True)
class Evaluation:
    rows: list[Scored]
    skipped: int
    audio_seconds: float
    seconds: float
    oracle_mistakes: int | None = None  # with the best of each n-best list
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def wer(self) -> float:
        return float(self.summary["wer"])

    @property
    def cer(self) -> float:
        return float(self.summary["cer"])

    @cached_property
    def summary(self) -> dict[str, Any]:
        words = total(row.words for row in self.rows)
        characters = character_errors((row.reference, row.hypothesis) for row in self.rows)
        return {
            "wer": words.rate,
            **({} if self.oracle_mistakes is None else {"oracle_wer": self.oracle_mistakes / max(words.length, 1)}),
            "cer": characters.rate,
            "wer_interval": confidence_interval([row.words for row in self.rows]),
            "words": words._asdict(),
            "characters": characters._asdict(),
            "utterances": len(self.rows),
            "skipped": self.skipped,
            "audio_seconds": round(self.audio_seconds, 2),
            "seconds": round(self.seconds, 3),
            "times_real_time": round(self.audio_seconds / max(self.seconds, 1e-9), 1),
            "model": self.model,
            "settings": self.settings,
        }


def evaluate(
    recognizer: Recognizer,
    utterances: Sequence[Utterance],
    distort: Distortion | None = None,
    cluster: "Cluster | None" = None,
) -> Evaluation:
    """A `cluster` recognizes in the place of `recognizer`, which must be its own."""

    def transcribe(rows: list[tuple[int, Utterance]]) -> Iterator[Transcript | InputError]:
        if cluster is None:
            return recognizer.as_spoken().transcribe_recordings(from_rows(rows, distort))
        job = hashlib.sha256(pickle.dumps(distort)).hexdigest()
        return cluster.transcribe(rows, [row.audio for _, row in rows], partial(from_rows, distort=distort), job)

    started, rows, audio_seconds = time.perf_counter(), [], 0.0
    oracle = 0 if recognizer.decoder.nbest > 1 and recognizer.alphabet.has_words else None
    for i, transcript in _readable(utterances, transcribe):
        reference, hypothesis = reference_text(recognizer, utterances[i]), transcript.text.lower()
        rows.append(
            Scored(i, utterances[i], reference, hypothesis, count_errors(reference.split(), hypothesis.split()))
        )
        audio_seconds += transcript.duration
        if oracle is not None:
            lists = [
                [entry.segment.text.lower().split() for entry in part.alternatives] for part in transcript.segments
            ]
            oracle += fewest_mistakes(reference.split(), lists)
    if foreign := set("".join(row.reference for row in rows)).difference("".join(recognizer.settings.labels).lower()):
        log.warning("The model cannot write %s, so each counts as an error", " ".join(sorted(foreign)[:30]))
    skipped, seconds = len(utterances) - len(rows), time.perf_counter() - started
    return Evaluation(rows, skipped, audio_seconds, seconds, oracle, recognizer.name, recognizer.search_settings)


def reference_text(recognizer: Recognizer, utterance: Utterance) -> str:
    return recognizer.alphabet.join(recognizer.normalize(utterance.text).lower().split())


def scan_utterances[Result](
    utterances: Sequence[Utterance],
    run: Callable[[Iterable[Recording]], Iterator[Result | InputError]],
    distort: Distortion | None = None,
) -> Iterator[tuple[int, Result]]:
    """Each readable utterance's index, and what `run` makes of it."""
    return _readable(utterances, lambda rows: run(from_rows(rows, distort)))


def _readable[Result](
    utterances: Sequence[Utterance], run: Callable[[list[tuple[int, Utterance]]], Iterator[Result | InputError]]
) -> Iterator[tuple[int, Result]]:
    order = reading_order(utterances)
    outcomes = run([(i, utterances[i]) for i in order])
    failures = 0
    for i, outcome in zip(order, tracked(outcomes, len(order), "Recognizing"), strict=True):
        if isinstance(outcome, InputError):
            failures += 1
            log.error("%s: %s", utterances[i].place, outcome)
        else:
            yield i, outcome
    if failures == len(utterances):
        raise InputError("none of the utterances can be read")
