"""No mix of channels is much worse than the best of them."""

import numpy as np
import pytest

from deepspeech import audio
from deepspeech.audio.mixing import mono, rivals
from tests.helpers import RATE, tone, write_wav


def din(speech, seed):
    """Chords and hiss, louder than the speech."""
    rng = np.random.default_rng(seed)
    notes = [sum(tone(0.25, hertz) for hertz in rng.uniform(150, 2500, 6)) for _ in range(4 * len(speech) // RATE + 1)]
    sound = np.concatenate(notes)[: len(speech)] + rng.normal(0, 0.5, len(speech))
    sound *= np.exp(-8 * (np.arange(len(speech)) % (RATE // 4)) / RATE)  # each chord dies away
    return (3 * speech.std() * sound / sound.std()).astype(np.float32)


@pytest.mark.parametrize(("channels", "place"), [(6, 2), (8, 2), (6, 0), (6, 4), (2, 0), (2, 1), (4, 3)])
def test_speech_in_one_channel_and_din_in_the_others(recognizer, speech, tmp_path, channels, place):
    samples = np.stack([speech if i == place else din(speech, i) for i in range(channels)], 1)
    path = write_wav(tmp_path / "a.wav", np.repeat(samples, 3, 0), 3 * RATE, format="WAVEX", subtype="FLOAT")
    assert recognizer.transcribe(path).text == recognizer.transcribe(speech).text


def test_a_channel_of_loud_hiss_is_left_out(speech):
    hiss = np.random.default_rng(0).normal(0, 10 * speech.std(), len(speech))
    assert audio.read(np.stack([speech, hiss], 1)) == pytest.approx(speech / 2, abs=1e-6)


def test_a_channel_that_lags(recognizer, speech):
    assert (
        recognizer.transcribe(np.stack([speech, np.roll(speech, 2400)], 1)).text == recognizer.transcribe(speech).text
    )


def test_the_centre_is_used_without_a_network_and_mutes_no_other_speaker(speech, tmp_path):
    samples = np.zeros((12 * RATE, 6), np.float32)
    samples[: len(speech), 2], samples[: len(speech), 0], samples[-2 * RATE :, 1] = speech, din(speech, 0), tone(2)
    mix = audio.read(write_wav(tmp_path / "a.wav", samples, format="WAVEX", subtype="FLOAT"))
    assert mix[: len(speech)] == pytest.approx(speech, abs=1e-5)
    assert mix[-2 * RATE :] == pytest.approx(tone(2) / 6, abs=1e-5)


def test_ordinary_stereo_and_calls_cost_no_second_pass(speech):
    turns = [np.pad(speech, (len(speech), 0)), np.pad(speech, (0, len(speech)))]
    for channels in ([speech, 0.5 * speech], [speech, -speech], [speech, 0 * speech], turns):
        samples = np.stack(channels, 1)
        assert rivals(samples, mono(samples), RATE) == []


def test_hiss_in_the_centre_mutes_nothing(recognizer, speech):
    channels = np.random.default_rng(0).normal(0, speech.std() / 30, (len(speech), 6)).astype(np.float32)
    channels[:, :2] += speech[:, None]
    assert recognizer.transcribe(channels).text.startswith("the old man")
