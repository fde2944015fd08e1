"""From a network's log-probabilities to text."""

from deepspeech.decode.align import align, align_partly
from deepspeech.decode.beam import BeamDecoder, BeamStream
from deepspeech.decode.ctcdecode import CTCBeamDecoder, DecoderState, OnlineCTCBeamDecoder
from deepspeech.decode.greedy import greedy
from deepspeech.decode.results import Hypothesis, WordSpan

__all__ = [
    "BeamDecoder",
    "BeamStream",
    "CTCBeamDecoder",
    "DecoderState",
    "Hypothesis",
    "OnlineCTCBeamDecoder",
    "WordSpan",
    "align",
    "align_partly",
    "greedy",
]
