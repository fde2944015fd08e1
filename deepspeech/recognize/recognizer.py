"""The class that turns recordings into text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from deepspeech.audio import SAMPLE_RATE, Reader, Source
from deepspeech.decode import BeamDecoder, Hypothesis
from deepspeech.decode.hotwords import as_phrases
from deepspeech.decode.lexicon import is_character_level
from deepspeech.errors import InputError, require_extra
from deepspeech.files import PathLike
from deepspeech.folder import lm_file
from deepspeech.parallel import available_cores
from deepspeech.recognize.acoustic import Heard
from deepspeech.recognize.alignment import align_text, known_text
from deepspeech.recognize.backends import open_model
from deepspeech.recognize.ensemble import Ensemble
from deepspeech.recognize.pipeline import Recording, run_pipeline
from deepspeech.recognize.stream import Stream
from deepspeech.recognize.transcript import Alternative, Segment, Transcript, Word
from deepspeech.text import SPACE, choose_language, normalize

if TYPE_CHECKING:
    from deepspeech.recognize.rescoring import Rescorer

OWN_LM, NO_LM = "model", "none"
RESCORED = 20  # hypotheses
Result = TypeVar("Result")


class Update(NamedTuple):
    segment: Segment | None  # newly recognized
    share: float  # of the recording that is done, as far as its header tells
    transcript: Transcript | None  # once all is


class Recognizer:
    """Speech to text. One instance can serve many threads.

    `model` is a model folder or a Hugging Face name; the default is the bundled English model, and a
    list is an ensemble. `lm` is a file, "bundled", or None for no language model; the default is the
    model's own, if it has one.
    `beam`, `alpha`, `beta`, `nbest`, `hotwords` and `hotword_boost` are those of `decode.BeamDecoder`.
    """

    def __init__(
        self,
        model: PathLike | Sequence[PathLike] | None = None,
        lm: PathLike | None = OWN_LM,
        *,
        device: str = "cpu",
        beam: int | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        nbest: int | None = None,
        hotwords: Iterable[str] = (),
        hotword_boost: float | None = None,
        threads: int | None = None,
        language: str | None = None,
        jitter: bool = False,
        rescore: PathLike | None = None,
        dynamic: bool = False,
    ) -> None:
        hotwords = as_phrases(hotwords)
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        if dynamic and not rescore:
            raise InputError("dynamic evaluation needs a neural language model to rescore with")
        models: Any = (model or [None]) if isinstance(model, list | tuple) else [model]
        opened = [open_model(name, device, threads, language and choose_language(language, [])) for name in models]
        self.acoustic, self.folder = opened[0]
        if jitter or opened[1:]:
            self.acoustic = Ensemble([acoustic for acoustic, _ in opened], jitter)
        self.settings = self.acoustic.settings
        self.lm_path = self._find_lm(lm)
        if self.lm_path is None and (alpha is not None or beta is not None):
            raise InputError("alpha and beta weigh a language model, and none is in use")
        if self.folder and _is_same_file(self.lm_path, self.folder.lm_path):  # tuned weights hold for that file only
            alpha = self.folder.settings.alpha if alpha is None else alpha
            beta = self.folder.settings.beta if beta is None else beta
        given: dict[str, Any] = {"beam": beam, "alpha": alpha, "beta": beta, "hotword_boost": hotword_boost}
        self.decoder = BeamDecoder(
            self.settings.labels,
            self.lm_path,
            nbest=nbest if nbest is not None else RESCORED if rescore else 1,
            hotwords=self._spoken(hotwords),
            **{name: value for name, value in given.items() if value is not None},
        )
        self._rescorer = self._open_rescorer(Path(rescore), dynamic) if rescore else None
        self.threads = threads or available_cores()
        self.separator = SPACE if SPACE in self.settings.labels else ""

    def _open_rescorer(self, folder: Path, dynamic: bool) -> "Rescorer":
        require_extra("train", "rescoring", "torch")
        from deepspeech.recognize.rescoring import Rescorer

        if self.decoder.lm is None:
            raise InputError("rescoring re-ranks what the search finds with an n-gram model, and none is in use")
        if self.decoder.nbest == 1:
            raise InputError("rescoring needs an nbest of 2 or more")
        if SPACE in self.settings.labels and is_character_level(self.decoder.lm, self.settings.labels):
            raise InputError(f"{self.lm_path}: rescoring needs an n-gram model of words, not of characters")
        return Rescorer(folder, self.decoder.lm, self.decoder.alpha, dynamic)

    def _chooser(self) -> Callable[[Segment], Segment]:
        """For the segments of one recording."""
        return self._rescorer.begin() if self._rescorer else lambda segment: segment

    def _find_lm(self, lm: PathLike | None) -> Path | None:
        if lm == OWN_LM:
            return self.folder.lm_path if self.folder else None
        return None if lm is None or lm == NO_LM else lm_file(lm)

    def normalize(self, text: str) -> str:
        """Text as this model would write it."""
        return normalize(text, self.settings.language)

    def _spoken(self, hotwords: Iterable[str]) -> list[str]:
        return [self.normalize(phrase) or phrase for phrase in as_phrases(hotwords)]

    def with_options(self, hotwords: Iterable[str] = (), nbest: int | None = None) -> "Recognizer":
        """The same recognizer with more hot words or another `nbest`, at no cost in loading."""
        twin = copy(self)
        twin.decoder = self.decoder.with_options(self._spoken(hotwords), nbest)
        return twin

    def transcribe(self, source: Source, sample_rate: int | None = None, split_channels: bool = False) -> Transcript:
        """Transcribe a path, a binary file, or an array of samples at `sample_rate` (16,000 Hz by default)."""
        return _whole(*self.transcribe_many([Recording.of(Reader(source, sample_rate), split_channels)]))

    def segments(self, source: Source, sample_rate: int | None = None) -> Iterator[Segment]:
        """`transcribe`, giving each segment as soon as it is recognized."""
        for update in self.follow([Recording.of(Reader(source, sample_rate))]):
            if segment := _whole(update).segment:
                yield segment

    def transcribe_many(self, sources: Iterable[Source | Recording]) -> Iterator[Transcript | InputError]:
        """Transcribe in order, on all cores. A source that cannot be read gives its error and stops no other."""
        if isinstance(sources, str):
            raise InputError("transcribe_many takes a list of sources; for one, call transcribe")
        for update in self.follow(x if isinstance(x, Recording) else Recording.of(Reader(x)) for x in sources):
            if outcome := update if isinstance(update, InputError) else update.transcript:
                yield outcome

    def follow(self, recordings: Iterable[Recording]) -> Iterator[Update | InputError]:
        """Each recording's progress. Its last item has its transcript, or is its error."""
        segments: list[Segment] = []
        choose = self._chooser()
        for step in run_pipeline(self.acoustic, recordings, self.decode, self.threads):
            if isinstance(step, InputError):
                segments, choose = [], self._chooser()
                yield step
            elif step.is_last:
                transcript, reader = Transcript.of(segments, self.separator, step.position), step.recording.reader
                segments, choose = [], self._chooser()
                yield Update(None, 1.0, replace(transcript, lost=tuple(reader.lost if reader else ())))
            elif step.result and (segment := choose(step.result)).words:
                segments.append(segment)
                yield Update(segment, step.share, None)
            else:
                yield Update(None, step.share, None)

    def stream(self, sample_rate: int = SAMPLE_RATE) -> Stream:
        """Start recognizing live audio."""
        choose, draft = self._chooser(), partial(self.decode, decoder=self.decoder.with_options(nbest=1))
        return Stream(self.acoustic, draft, lambda heard: choose(self.decode(heard)), sample_rate)

    def warm_up(self) -> None:
        """Load or compile the search now, so that the first audio does not wait for it."""
        self.decoder.decode(np.zeros((1, len(self.settings.labels))))

    def align(self, source: Source, text: PathLike, sample_rate: int | None = None) -> Transcript:
        """Find where each word of a known text is spoken. `text` is the words, or a `Path` to a file of them.

        Words outside the alphabet go by their transliteration. The result's `untranscribed` has the speech
        that the text lacks, and its `unspoken` the text that the audio lacks.
        """
        return self.align_normalized(source, self.normalize(known_text(text)), sample_rate)

    def align_normalized(self, source: Source, text: str, sample_rate: int | None = None) -> Transcript:
        """`align`, for text that its own language's rules have normalized, which may not be the model's."""
        pieces, duration = _whole(*self.scan([Recording.of(Reader(source, sample_rate))], lambda heard: heard))
        return align_text(pieces, text, self.settings, duration)

    def scan(
        self, recordings: Iterable[Recording], finish: Callable[[Heard], Result]
    ) -> Iterator[tuple[list[Result], float] | InputError]:
        """For each recording, what `finish` makes of each of its pieces, and its duration; or why it is unreadable."""
        results: list[Result] = []
        for step in run_pipeline(self.acoustic, recordings, finish, self.threads):
            if isinstance(step, InputError) or step.is_last:
                yield step if isinstance(step, InputError) else (results, step.position)
                results = []
            elif step.result is not None:
                results.append(step.result)

    def decode(self, heard: Heard, decoder: BeamDecoder | None = None) -> Segment:
        def seconds(frame: int) -> float:
            return min(heard.start + frame * self.settings.frame_seconds, heard.end)

        def segment(hypothesis: Hypothesis) -> Segment:
            words = [Word.rounded(s.text, seconds(s.start), seconds(s.end), s.confidence) for s in hypothesis.words]
            kept = [word for word in words if heard.keep[0] <= (word.start + word.end) / 2 < heard.keep[1]]
            return Segment.of(kept, self.separator, heard.channel)

        decoder = decoder or self.decoder
        hypotheses = decoder.decode(heard.log_probs)
        if decoder.nbest == 1:
            return segment(hypotheses[0])
        distinct: dict[str, Alternative] = {}
        for hypothesis in hypotheses:  # some differ only outside `keep`
            alternative = Alternative(segment(hypothesis), hypothesis.score)
            distinct.setdefault(alternative.segment.text, alternative)
        alternatives = tuple(distinct.values())
        return replace(alternatives[0].segment, alternatives=alternatives)


def _is_same_file(one: Path | None, other: Path | None) -> bool:
    try:
        return one.samefile(other) if one and other else one == other
    except OSError:  # loading it will name the cause
        return False


def _whole(outcome: Result | InputError) -> Result:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
