"""Recognition: audio blocks -> pieces -> acoustic back end -> log-probabilities -> decoder -> transcript."""

from deepspeech.recognize import formats
from deepspeech.recognize.recognizer import Recognizer
from deepspeech.recognize.stream import Stream
from deepspeech.transcript import Segment, Transcript, Word

__all__ = ["Recognizer", "Segment", "Stream", "Transcript", "Word", "formats"]
