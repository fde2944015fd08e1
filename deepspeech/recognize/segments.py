"""From what a search found in a piece's frames to a segment in the recording's seconds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from deepspeech.decode import Hypothesis, WordSpan
from deepspeech.folder import Settings
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.ensemble import Scored
from deepspeech.transcript import Alternative, Segment, Word


def phrase_segment(phrases: Iterable[Sequence[WordSpan]], emissions: Emissions, settings: Settings) -> Segment:
    """A phrase belongs, whole, to the piece in which it ends."""
    timed = (_timed(spans, emissions, settings) for spans in phrases)
    words = [word for phrase in timed if _is_kept(phrase[-1], emissions) for word in phrase]
    return Segment.of(words, settings.alphabet, emissions.channel)


def best_segment(
    hypotheses: Sequence[Hypothesis | Scored], emissions: Emissions, settings: Settings, with_alternatives: bool
) -> Segment:
    def segment(hypothesis: Hypothesis | Scored) -> Segment:
        words = [word for word in _timed(hypothesis.words, emissions, settings) if _is_kept(word, emissions)]
        return Segment.of(words, settings.alphabet, emissions.channel)

    if not with_alternatives:
        return segment(hypotheses[0])
    distinct: dict[str, Alternative] = {}
    for hypothesis in hypotheses:  # some differ only outside `keep`
        alternative = Alternative(segment(hypothesis), hypothesis.score)
        distinct.setdefault(alternative.segment.text, alternative)
    alternatives = tuple(distinct.values())
    return replace(alternatives[0].segment, alternatives=alternatives)


def _timed(spans: Sequence[WordSpan], emissions: Emissions, settings: Settings) -> list[Word]:
    def seconds(frame: int) -> float:
        return min(emissions.start + frame * settings.frame_seconds, emissions.end)

    return [Word.rounded(s.text, seconds(s.start), seconds(s.end), s.confidence) for s in spans]


def _is_kept(word: Word, emissions: Emissions) -> bool:
    return emissions.keep[0] <= (word.start + word.end) / 2 < emissions.keep[1]
