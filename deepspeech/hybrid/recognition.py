"""Where a hybrid plugs into the `Recognizer`: its search, and its alignment of a known text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from deepspeech import lm
from deepspeech.data.subtitles import Script
from deepspeech.errors import InputError
from deepspeech.folder import ModelFolder, Settings
from deepspeech.hybrid.decoder import HybridDecoder
from deepspeech.hybrid.model import Hybrid
from deepspeech.recognize.alignment import aligned_transcript, in_letters
from deepspeech.recognize.as_given import Token
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.pipeline import Step
from deepspeech.transcript import Transcript, Word

BEAM = 2000.0  # the natural logarithm of a ratio of likelihoods; it lets a path skip some 70 words
# Seconds. A window is centred on its frame's time, which makes 5 ms; on synthesized speech, boundaries lag by 3 more.
LEAD = 0.008


def open_decoder(
    folder: ModelFolder,
    lm_path: Path | None,
    *,
    nbest: int,
    hotwords: Sequence[str],
    hotword_boost: float | None = None,
    **options: Any,
) -> HybridDecoder:
    """Takes the options of `BeamDecoder`."""
    model = lm.load(lm_path) if lm_path else None
    return HybridDecoder(Hybrid.read(folder), folder.settings.alphabet, model, **options).with_options(hotwords, nbest)


def align_phones(
    decoder: Any, steps: Iterable[Step[Emissions]], tokens: Sequence[Token], settings: Settings, script: Script
) -> Transcript:
    """The tokens that were spoken, and their phones. Each piece's output is dropped once it is used."""
    hybrid, times, duration, seconds = decoder.hybrid, [np.zeros((0, 3))], 0.0, settings.frame_seconds

    def blocks() -> Iterator[np.ndarray]:
        nonlocal duration
        for number, step in enumerate(steps):
            duration, piece = step.position, step.result
            if piece is None:
                continue
            starts = piece.start + seconds * np.arange(len(piece.log_probs))
            kept = slice(*np.searchsorted(starts, piece.keep))
            edges = np.maximum([starts - LEAD, starts + seconds - LEAD], piece.start)
            times.append(np.column_stack([*edges, np.full(len(starts), number)])[kept])
            yield hybrid.hmms.log_likelihoods(piece.log_probs[kept])

    words = [_pronounceable(hybrid, word) for token in tokens for word in token.spoken]
    found, frames = hybrid.align(words, blocks(), BEAM, partly=True), np.concatenate(times)
    transcript = aligned_transcript(tokens, found.words, found.untranscribed, frames, settings, duration, script)
    phones = (Word.rounded(x.text, frames[x.start, 0], frames[x.end - 1, 1], x.confidence) for x in found.phones)
    return replace(transcript, phones=tuple(phones))


def _pronounceable(hybrid: Hybrid, word: str) -> str:
    if hybrid.variants(word):
        return word
    if word in hybrid.dictionary:
        raise InputError(f"the pronunciation of {word!r} has a phone that the model was not trained with")
    return in_letters(word, set(hybrid.hmms.phones))
