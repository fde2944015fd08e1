import json
from dataclasses import replace

import numpy as np
import pytest

from deepspeech import InputError, Recognizer
from deepspeech.acoustic.ensemble import Ensemble
from tests.helpers import EXAMPLE, OPENING, ROOT


class Reversed:
    """Another model: it hears the audio backwards, and lists its labels backwards."""

    one_core = True

    def __init__(self, acoustic):
        self._acoustic, self.settings = acoustic, replace(acoustic.settings, labels=acoustic.settings.labels[::-1])

    def __call__(self, samples):
        return self._acoustic(samples[::-1].copy())[:, ::-1]


def mean_probs(acoustic, clips):
    return np.mean([np.exp(acoustic(np.float32(clip))) for clip in clips], 0)


def test_jitter_averages_probabilities_over_5_ms_each_way(recognizer, speech):
    expected = mean_probs(recognizer.backend, [speech, np.pad(speech[80:], (0, 80)), np.pad(speech[:-80], (80, 0))])
    np.testing.assert_allclose(np.exp(Recognizer(jitter=True).backend(speech)), expected, atol=1e-5)


def test_an_ensemble_averages_label_by_label(recognizer, speech):
    own, other = recognizer.backend, Reversed(recognizer.backend)
    expected = mean_probs(own, [speech, speech[::-1].copy()])
    np.testing.assert_allclose(np.exp(Ensemble([own, other], False)(speech)), expected, atol=1e-5)
    other.settings = replace(other.settings, labels=["", "a"])
    with pytest.raises(InputError, match="same alphabet"):
        Ensemble([own, other], False)


def test_the_command_takes_several_models_and_jitter(run, refuses):
    plain, both, jittered = (
        json.loads(run("transcribe", EXAMPLE, "--format", "json", "--model", "bundled", *options).out)
        for options in ([], ["--model", "bundled", "--ensemble"], ["--jitter"])
    )
    assert both["text"].startswith(OPENING)
    assert jittered["segments"] != plain["segments"]
    refuses(
        "transcribe",
        EXAMPLE,
        "--ensemble",
        "--model",
        "bundled",
        "--model",
        ROOT / "gone",
        saying="no such model folder",
    )
