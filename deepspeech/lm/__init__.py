"""N-gram language models: estimating, storing and querying them."""

from deepspeech.lm.estimate import estimate
from deepspeech.lm.formats import load, save
from deepspeech.lm.interpolate import interpolate
from deepspeech.lm.model import LanguageModel

__all__ = ["LanguageModel", "estimate", "interpolate", "load", "save"]
