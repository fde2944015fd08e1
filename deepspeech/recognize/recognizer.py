"""The class that turns recordings into text."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import cache, partial
from operator import length_hint
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from anyascii import anyascii

from deepspeech.acoustic.opening import open_model
from deepspeech.audio import SAMPLE_RATE, Reader, Source
from deepspeech.data.subtitles import Script
from deepspeech.decode import BeamDecoder
from deepspeech.decode.hotwords import as_phrases
from deepspeech.decode.phrases import OTHER_SPEECH, PhraseDecoder
from deepspeech.errors import Cancelled, InputError
from deepspeech.files import PathLike
from deepspeech.folder import BUNDLED, BUNDLED_LM, lm_file
from deepspeech.parallel import available_cores
from deepspeech.recognize.alignment import align_tokens, known_text
from deepspeech.recognize.as_given import Token, tokens_of
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.ensemble import Ensemble
from deepspeech.recognize.pipeline import Recording, Step, run_pipeline
from deepspeech.recognize.recordings import from_files
from deepspeech.recognize.segments import best_segment, phrase_segment
from deepspeech.recognize.stream import Pass, Stream
from deepspeech.recognize.writing import tagger_for, writing_stages
from deepspeech.text import ENGLISH, normalize
from deepspeech.transcript import Segment, Transcript
from deepspeech.transcript.stages import Stage, Staging, begin_all

OWN_LM, NO_LM = "model", "none"
RESCORED = 20  # hypotheses


Progress = Callable[[float], object] | None  # takes the share that is done


class Watching(TypedDict, total=False):
    progress: Progress
    cancel: Event | None  # once it is set, the call raises `Cancelled`


class Options(Watching, total=False):
    start: float | None  # seconds
    end: float | None


class Update(NamedTuple):
    segment: Segment | None  # newly recognized
    share: float  # of the recording that is done, as far as its header tells
    transcript: Transcript | None  # once all is


class Recognizer:
    """Speech to text. One instance can serve many threads.

    `model` is "english" (the default), "english-large", "bundled", a model folder or a Hugging Face name, and a
    list is an ensemble. `lm` is a file, "bundled", or None for no language model; the default is the
    model's own, if it has one.
    `beam`, `alpha`, `beta`, `nbest`, `hotwords` and `hotword_boost` are those of `decode.BeamDecoder`.
    With `phrases`, only those are written, and other speech gives nothing.
    `spoken` leaves out punctuation, capitals and numerals.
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
        phrases: Iterable[str] | None = None,
        spoken: bool = False,
    ) -> None:
        hotwords = as_phrases(hotwords)
        if threads is not None and threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}")
        if dynamic and not rescore:
            raise InputError("dynamic evaluation needs a neural language model to rescore with")
        if phrases is not None and (hotwords or rescore or nbest or beam or alpha or beta or lm not in (OWN_LM, None)):
            raise InputError("a list of phrases replaces the search, so it takes no language model or search options")
        models: Any = (model or [None]) if isinstance(model, list | tuple) else [model]
        opened = [open_model(name, device, threads, language) for name in models]
        self.backend, self.folder, self.name = *opened[0][:2], "+".join(member.name for member in opened)
        self.settings, self.alphabet = self.backend.settings, self.backend.settings.alphabet
        # A hub model's own may be a large download, so it is looked for only if it is to be used.
        owner: Any = self.folder or (opened[0].acoustic if lm == OWN_LM and phrases is None else None)
        own = owner.own_lm() if owner else None
        self.lm_path = (own and own.path) if lm == OWN_LM else None if lm is None or lm == NO_LM else lm_file(lm)
        if self.lm_path is None and (alpha is not None or beta is not None):
            raise InputError("alpha and beta weigh a language model, and none is in use")
        if own and _is_same_file(self.lm_path, own.path):  # tuned weights hold for that file only
            alpha, beta = own.alpha if alpha is None else alpha, own.beta if beta is None else beta
        given: dict[str, Any] = {"beam": beam, "alpha": alpha, "beta": beta, "hotword_boost": hotword_boost}
        search: Callable[..., Any] = partial(BeamDecoder, self.alphabet)
        if any(member.acoustic.settings.is_hybrid for member in opened):
            if jitter or opened[1:] or not self.folder:
                raise InputError("a hybrid model takes no jitter, and joins no ensemble")
            from deepspeech.hybrid.recognition import open_decoder

            search = partial(open_decoder, self.folder)
        self.decoder: BeamDecoder = search(
            self.lm_path,
            nbest=nbest if nbest is not None else RESCORED if rescore else 1,
            hotwords=self._spoken(hotwords),
            **{name: value for name, value in given.items() if value is not None},
        )
        combines = jitter or opened[1:]
        self.ensemble = Ensemble([member.acoustic for member in opened], jitter, self.decoder) if combines else None
        self._phrases = None if phrases is None else self._phrase_decoder(phrases)
        self.spoken, self._names = spoken, list(hotwords)
        self._tagger = None if spoken or self._phrases else tagger_for(self.settings, self.folder)
        self.stages: list[Stage] = []  # those that choose the words; writing comes after them
        if rescore:
            from deepspeech.transcript.rescoring import Rescorer

            self.stages.append(Rescorer(Path(rescore), self.decoder, dynamic))
        self._further = {"jitter": jitter, "rescore": rescore and str(rescore), "dynamic": dynamic}
        self.threads = threads or available_cores()

    def normalize(self, text: str) -> str:
        """Text as this model would write it."""
        if self.alphabet.case_matters and self.alphabet.characters.issuperset(written := " ".join(text.split())):
            return written
        return normalize(text, self.settings.language, self.settings.symbols)

    def spellable(self, phrase: str) -> str | None:
        """The phrase, or else its transliteration, if the model can write that."""
        letters = {*self.alphabet.characters, *map(str.lower, self.alphabet.characters), " "}
        forms = (phrase, anyascii(phrase))
        return next((x for x in forms if (words := self.normalize(x)) and letters.issuperset(words)), None)

    @property
    def search_settings(self) -> dict[str, Any]:
        """What decides a result, beside the model."""
        if self._phrases:
            return {"phrases": len(self._phrases.phrases)}
        decoder, lm = self.decoder, BUNDLED if _is_same_file(self.lm_path, BUNDLED_LM) else self.lm_path
        settings = {"lm": str(lm or NO_LM), **({"alpha": decoder.alpha, "beta": decoder.beta} if lm else {})}
        further = {"hotwords": len(decoder.hotwords), **self._further}
        return settings | {"beam": decoder.beam} | {name: value for name, value in further.items() if value}

    def _spoken(self, hotwords: Iterable[str]) -> list[str]:
        return [self.normalize(phrase) or phrase for phrase in as_phrases(hotwords)]

    def _phrase_decoder(self, phrases: Iterable[str]) -> PhraseDecoder:
        if self.settings.is_hybrid:
            raise InputError("a hybrid model takes no list of phrases; `lm build` makes a language model of them")
        spoken = {phrase: self.normalize(phrase) for phrase in map(str.strip, as_phrases(phrases)) if phrase}
        marks_other = spoken.pop(OTHER_SPEECH, None) is not None
        if wordless := [phrase for phrase, words in spoken.items() if not words]:
            raise InputError(f"the phrase {wordless[0][:40]!r} has no letters")
        return PhraseDecoder(self.alphabet, list(spoken.values()), self.settings.frame_seconds, marks_other)

    def with_options(self, hotwords: Iterable[str] = (), nbest: int | None = None) -> "Recognizer":
        """The same recognizer with more hot words or another `nbest`, at no cost in loading."""
        twin = copy(self)
        twin._names = [*self._names, *(hotwords := as_phrases(hotwords))]
        twin.decoder = self.decoder.with_options(self._spoken(hotwords), nbest)
        return twin

    def with_phrases(self, phrases: Iterable[str]) -> "Recognizer":
        """The same network with a closed list in place of the search."""
        twin = self.as_spoken()
        twin._phrases, twin.stages = self._phrase_decoder(phrases), []
        return twin

    def as_spoken(self) -> "Recognizer":
        """The same recognizer with `spoken` set."""
        twin = copy(self)
        twin.spoken, twin._tagger = True, None
        return twin

    def _all_stages(self) -> list[Stage]:
        return [*self.stages, *writing_stages(self._tagger, self._names)]

    def transcribe(
        self,
        source: Source,
        sample_rate: int | None = None,
        split_channels: bool = False,
        track: int | None = None,
        **options: Unpack[Options],
    ) -> Transcript:
        """Transcribe a path, a binary file, its bytes, or samples at `sample_rate` (16,000 Hz by default)."""
        return _whole(*self.transcribe_many([source], sample_rate, split_channels, track, **options))

    def segments(self, source: Source, *arguments: Any, **options: Any) -> Iterator[Segment]:
        """`transcribe`, giving each segment as soon as it is recognized."""
        for update in self._updates([source], *arguments, **options):
            if segment := _whole(update).segment:
                yield segment

    def transcribe_many(
        self, sources: Iterable[Source], *arguments: Any, **options: Any
    ) -> Iterator[Transcript | InputError]:
        """`transcribe` in order, on all cores. A source that cannot be read gives its error and stops no other."""
        if isinstance(sources, str | bytes):
            raise InputError("transcribe_many takes a list of sources; for one, call transcribe")
        return _transcripts(self._updates(sources, *arguments, **options))

    def transcribe_recordings(self, recordings: Iterable[Recording]) -> Iterator[Transcript | InputError]:
        return _transcripts(self.follow(recordings))

    def _updates(
        self,
        sources: Iterable[Source],
        *arguments: Any,
        progress: Progress = None,
        cancel: Event | None = None,
        **options: Any,
    ) -> Iterator[Update | InputError]:
        count, done = max(length_hint(sources), 1), 0
        with closing(self.follow(from_files(sources, *arguments, **options))) as updates:
            for update in updates:
                share = 1.0 if isinstance(update, InputError) else update.share
                _report(min((done + share) / count, 1.0), progress, cancel)
                done += isinstance(update, InputError) or update.transcript is not None
                yield update

    def follow(self, recordings: Iterable[Recording]) -> Generator[Update | InputError]:
        """Each recording's progress. Its last item has its transcript, or is its error."""
        stages = self._all_stages()
        segments, staging = list[Segment](), Staging(stages)
        for step in run_pipeline(self.backend, recordings, self.decode, self.threads):
            if isinstance(step, InputError) or step.is_last:
                if last := staging.push(None):
                    segments.append(last)
                    yield Update(last, 1.0, None)
                yield step if isinstance(step, InputError) else Update(None, 1.0, self._transcript(segments, step))
                segments, staging = [], Staging(stages)
            else:
                segment = staging.push(step.result) if step.result and step.result.words else None
                segments += filter(None, [segment])
                yield Update(segment, step.share, None)

    def _transcript(self, segments: Sequence[Segment], last: Step[Segment]) -> Transcript:
        transcript, reader = Transcript.of(segments, self.alphabet, last.position), last.recording.reader
        return replace(
            transcript, lost=tuple(reader.lost if reader else ()), model=self.name, file=reader.path if reader else None
        )

    def acoustic(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's [frames, labels] log-probabilities for one 16 kHz clip, and each frame's start in seconds."""
        log_probs = self.backend(samples)
        return log_probs, self.settings.frame_seconds * np.arange(len(log_probs))

    def stream(self, sample_rate: int = SAMPLE_RATE) -> Stream:
        """Start recognizing live audio."""
        drafter, rewrite = self._drafter(), begin_all(self._all_stages())

        def final(emissions: Emissions) -> Segment:
            is_end = emissions.keep[1] == math.inf
            return rewrite(self.decode(emissions), None if is_end else Segment("", emissions.end, emissions.end, ()))

        draft = Pass(drafter.backend, partial(drafter.decode, decoder=drafter.decoder.with_options(nbest=1)))
        return Stream(draft, Pass(self.backend, final), sample_rate)

    def _drafter(self) -> "Recognizer":
        """What gives a stream's partial text: the bundled model, in place of a slower one for English."""
        if not self.settings.is_pretrained or self.settings.language != ENGLISH:
            return self
        can_spell = _bundled().alphabet.characters.issuperset
        drafter = _bundled().with_options(filter(can_spell, self.decoder.hotwords))
        if self._phrases:
            if not all(map(can_spell, self._phrases.phrases)):
                return self
            return drafter.with_phrases(self._phrases.phrases)
        return drafter

    def warm_up(self) -> None:
        """Load or compile all that a stream needs now, so that the first audio does not wait for it."""
        self._drafter()
        (self._phrases or self.decoder).decode(np.zeros((1, len(self.settings.is_speech))))

    def align(
        self, source: Source, text: PathLike, sample_rate: int | None = None, **watching: Unpack[Watching]
    ) -> Transcript:
        """Find where each word of a known text is spoken. `text` is the words, or a `Path` to a file of them.

        Words outside the alphabet go by their transliteration. The result's `untranscribed` has the speech
        that the text lacks, and its `unspoken` the text that the audio lacks.
        """
        return self.align_script(source, known_text(text), sample_rate, **watching)

    def align_script(
        self, source: Source, script: Script, sample_rate: int | None = None, **watching: Unpack[Watching]
    ) -> Transcript:
        """`align`, for a text that has been read."""
        if self.spoken:
            return self.align_normalized(source, self.normalize(script.text), sample_rate, **watching)
        return self._align(
            source, sample_rate, tokens_of(script, self.alphabet, cache(self.normalize)), script, watching
        )

    def align_normalized(
        self, source: Source, text: str, sample_rate: int | None = None, **watching: Unpack[Watching]
    ) -> Transcript:
        """`align`, for text that its own language's rules have normalized, which may not be the model's."""
        return self._align(
            source, sample_rate, [Token(x, [x]) for x in self.alphabet.split(text)], Script([text]), watching
        )

    def _align(
        self, source: Source, sample_rate: int | None, tokens: Sequence[Token], script: Script, watching: Watching
    ) -> Transcript:
        reader = Reader(source, sample_rate)
        if self.settings.is_hybrid:
            from deepspeech.hybrid.recognition import align_phones

            steps = map(_whole, self._steps([Recording.of(reader)], lambda emissions: emissions, watching))
            transcript = align_phones(self.decoder, steps, tokens, self.settings, script)
        else:
            pieces, duration = _whole(*self.scan([Recording.of(reader)], lambda emissions: emissions, **watching))
            transcript = align_tokens(pieces, tokens, self.settings, duration, script)
        return replace(transcript, model=self.name, file=reader.path)

    def _steps[Result](
        self, recordings: Iterable[Recording], finish: Callable[[Emissions], Result], watching: Watching
    ) -> Iterator[Step[Result] | InputError]:
        for step in run_pipeline(self.backend, recordings, finish, self.threads):
            _report(1.0 if isinstance(step, InputError) or step.is_last else step.share, **watching)
            yield step

    def scan[Result](
        self, recordings: Iterable[Recording], finish: Callable[[Emissions], Result], **watching: Unpack[Watching]
    ) -> Iterator[tuple[list[Result], float] | InputError]:
        """For each recording, what `finish` makes of each of its pieces, and its duration; or why it is unreadable."""
        results: list[Result] = []
        for step in self._steps(recordings, lambda x: finish(x._replace(samples=None)), watching):
            if isinstance(step, InputError) or step.is_last:
                yield step if isinstance(step, InputError) else (results, step.position)
                results = []
            elif step.result is not None:
                results.append(step.result)

    def decode(self, emissions: Emissions, decoder: BeamDecoder | None = None) -> Segment:
        if self._phrases:
            return phrase_segment(self._phrases.decode(emissions.log_probs), emissions, self.settings)
        decoder = decoder or self.decoder
        if self.ensemble and emissions.samples is not None:
            return best_segment(self.ensemble.decode(emissions, decoder), emissions, self.settings, decoder.nbest > 1)
        return best_segment(decoder.decode(emissions.log_probs), emissions, self.settings, decoder.nbest > 1)


def _transcripts(updates: Iterable[Update | InputError]) -> Iterator[Transcript | InputError]:
    return filter(None, (x if isinstance(x, InputError) else x.transcript for x in updates))


def _report(share: float, progress: Progress = None, cancel: Event | None = None) -> None:
    if progress:
        progress(share)
    if cancel and cancel.is_set():
        raise Cancelled


@cache
def _bundled() -> Recognizer:
    return Recognizer(BUNDLED, spoken=True)


def _is_same_file(one: Path | None, other: Path | None) -> bool:
    try:
        return one.samefile(other) if one and other else one == other
    except OSError:  # loading it will name the cause
        return False


def _whole[Result](outcome: Result | InputError) -> Result:
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
