"""Transcribed speech, in the forms that people keep it."""

from deepspeech.data.sources import read_data
from deepspeech.data.utterance import Utterance

__all__ = ["Utterance", "read_data"]
