"""The class that turns recordings into text."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE, Source
from deepspeech.decode import BeamDecoder
from deepspeech.errors import InputError
from deepspeech.files import PathLike
from deepspeech.folder import BUNDLED, ModelFolder
from deepspeech.parallel import available_cores, ordered_map
from deepspeech.recognize.acoustic import Heard, open_model
from deepspeech.recognize.alignment import align_words
from deepspeech.recognize.segmenter import Piece, find_pieces
from deepspeech.recognize.transcript import Segment, Transcript, Word
from deepspeech.text import SPACE, normalize

OWN_LM, NO_LM = "model", "none"
Result = TypeVar("Result")


class Recording(NamedTuple):
    """One input, as `Recognizer.scan` takes it."""

    blocks: Iterable[np.ndarray]
    centre: np.ndarray | None = None  # the speaker's mean spectrum


class Recognizer:
    """Speech to text. One instance can serve many threads.

    `model` is a model folder or a Hugging Face name; the default is the bundled English model. `lm` is
    a file, "bundled", or None for no language model; the default is the model's own, if it has one.
    `beam`, `alpha`, `beta`, `hotwords` and `hotword_boost` are those of `decode.BeamDecoder`.
    """

    def __init__(
        self,
        model: PathLike | None = None,
        lm: PathLike | None = OWN_LM,
        *,
        device: str = "cpu",
        beam: int | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        hotwords: Iterable[str] = (),
        hotword_boost: float | None = None,
        threads: int | None = None,
    ) -> None:
        hotwords = [hotwords] if isinstance(hotwords, str) else list(hotwords)
        if hotword_boost is not None and not hotwords:
            raise InputError("a hot word boost was given with no hot word")
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        self.acoustic, self.folder = open_model(model, device, threads)
        self.settings = self.acoustic.settings
        self.lm_path = self._find_lm(lm)
        if self.lm_path is None and (alpha is not None or beta is not None):
            raise InputError("alpha and beta weigh a language model, and none is in use")
        if self.folder and self.lm_path == self.folder.lm_path:  # tuned weights hold for that file only
            alpha = self.folder.settings.alpha if alpha is None else alpha
            beta = self.folder.settings.beta if beta is None else beta
        given: dict[str, Any] = {"beam": beam, "alpha": alpha, "beta": beta, "hotword_boost": hotword_boost}
        self.decoder = BeamDecoder(
            self.settings.labels,
            self.lm_path,
            hotwords=[self.normalize(phrase) or phrase for phrase in hotwords],
            **{name: value for name, value in given.items() if value is not None},
        )
        self.threads = threads or available_cores()
        self.separator = SPACE if SPACE in self.settings.labels else ""

    def _find_lm(self, lm: PathLike | None) -> Path | None:
        if lm == OWN_LM:
            return self.folder.lm_path if self.folder else None
        if lm == BUNDLED:
            return ModelFolder.open(BUNDLED).lm_path
        return None if lm is None or lm == NO_LM else Path(lm)

    def normalize(self, text: str) -> str:
        """Text as this model would write it."""
        return normalize(text, self.settings.language)

    def transcribe(self, source: Source, sample_rate: int | None = None) -> Transcript:
        """Transcribe a path, a binary file, or an array of samples at `sample_rate` (16,000 Hz by default)."""
        recording = Recording(audio.read_blocks(source, sample_rate))
        return self.assemble(*_whole(*self.scan([recording], self.decode)))

    def transcribe_many(self, sources: Iterable[Source | Recording]) -> Iterator[Transcript | InputError]:
        """Transcribe in order, on all cores. A source that cannot be read gives its error and stops no other."""
        if isinstance(sources, str):
            raise InputError("transcribe_many takes a list of sources; for one, call transcribe")
        recordings = (item if isinstance(item, Recording) else Recording(audio.read_blocks(item)) for item in sources)
        for outcome in self.scan(recordings, self.decode):
            yield outcome if isinstance(outcome, InputError) else self.assemble(*outcome)

    def align(self, source: Source, text: str, sample_rate: int | None = None) -> Transcript:
        """Find where each word of a known text is spoken. Words outside the alphabet go by their transliteration."""
        if not isinstance(text, str):
            raise InputError(f"the text must be a string, not {type(text).__name__}")
        return self.align_normalized(source, self.normalize(text), sample_rate)

    def align_normalized(self, source: Source, text: str, sample_rate: int | None = None) -> Transcript:
        """`align`, for text that its own language's rules have normalized, which may not be the model's."""
        recording = Recording(audio.read_blocks(source, sample_rate))
        pieces, duration = _whole(*self.scan([recording], lambda heard: heard))
        return self.assemble(map(self.segment, align_words(pieces, text, self.settings)), duration)

    def scan(
        self,
        recordings: Iterable[Recording],
        finish: Callable[[Heard], Result],
    ) -> Iterator[tuple[list[Result], float] | InputError]:
        """For each recording, what `finish` makes of each of its pieces, and its duration; or why it is unreadable.

        Audio is read on this thread while others run the network and `finish`, a few pieces ahead at most.
        """

        def pieces() -> Iterator[tuple[Piece | InputError, np.ndarray | None]]:
            for blocks, centre in recordings:
                try:
                    yield from ((piece, centre) for piece in find_pieces(blocks))
                except InputError as error:
                    yield error, None

        def work(job: tuple[Piece | InputError, np.ndarray | None]) -> tuple[float, list[Result]] | InputError:
            piece, centre = job
            if isinstance(piece, InputError):
                return piece
            start, end = piece.start / SAMPLE_RATE, (piece.start + len(piece.samples)) / SAMPLE_RATE
            return end, [finish(Heard(start, end, *self.acoustic(piece.samples, centre)))] if end > start else []

        results: list[Result] = []
        for done in ordered_map(work, pieces(), self.threads if self.acoustic.one_core else 1):
            if not isinstance(done, InputError) and done[1]:
                results += done[1]
            else:
                yield done if isinstance(done, InputError) else (results, done[0])
                results = []

    def decode(self, heard: Heard) -> Segment:
        def seconds(frame: int) -> float:
            return min(heard.start + frame * self.settings.frame_seconds, heard.end)

        spans = self.decoder.decode(heard.log_probs)[0].words
        return self.segment([Word.rounded(s.text, seconds(s.start), seconds(s.end), s.confidence) for s in spans])

    def segment(self, words: list[Word]) -> Segment:
        start, end = (words[0].start, words[-1].end) if words else (0.0, 0.0)
        return Segment(self.separator.join(word.text for word in words), start, end, tuple(words))

    def assemble(self, segments: Iterable[Segment], duration: float) -> Transcript:
        spoken = tuple(segment for segment in segments if segment.words)
        return Transcript(self.separator.join(segment.text for segment in spoken), spoken, duration)


def _whole(outcome: Result | InputError) -> Result:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
