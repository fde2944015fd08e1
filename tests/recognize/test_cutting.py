import numpy as np
import pytest

from deepspeech.decode.results import Hypothesis
from deepspeech.recognize.emissions import Emissions
from deepspeech.recognize.segmenter import find_pieces
from tests.helpers import OPENING, RATE, spoken, tone


def noise(length, slope=0):
    gains = np.maximum(np.fft.rfftfreq(length, 1 / RATE), 100) ** (-slope / 2)
    samples = np.fft.irfft(np.fft.rfft(np.random.default_rng(0).normal(size=length)) * gains, length)
    return (samples / samples.std()).astype(np.float32)


def covered(samples):
    mask = np.zeros(len(samples), bool)
    for piece in find_pieces([samples]):
        mask[piece.start : piece.start + len(piece.samples)] = True
    return mask


@pytest.fixture(scope="module")
def talking(recognizer, speech):
    words = recognizer.transcribe(speech).words
    return slice(int(words[0].start * RATE), int(words[-1].end * RATE))


@pytest.mark.parametrize("snr", [5, 0, -5])
@pytest.mark.parametrize("slope", [0, 1, 2])
def test_speech_under_steady_noise_reaches_the_network(speech, talking, snr, slope):
    padded = np.pad(speech, 5 * RATE)
    mask = covered(padded + noise(len(padded), slope) * speech.std() * 10 ** (-snr / 20))
    assert mask[5 * RATE :][talking].all()
    assert not mask[: 3 * RATE].any()


@pytest.mark.parametrize("hertz", [50, 1000, 6000])
def test_speech_under_a_loud_tone_reaches_the_network(speech, talking, hertz):
    assert covered(speech + tone(len(speech) / RATE, hertz) * 60 * speech.std())[talking].all()


def test_quiet_speech_beside_loud_sound(recognizer, speech, talking):
    for loud in (speech, noise(20 * RATE)):
        samples = np.concatenate([loud, np.zeros(2 * RATE, np.float32), speech / 3000])
        assert covered(samples)[-len(speech) :][talking].all()
        assert recognizer.transcribe(samples).segments[-1].text.startswith(OPENING)


@pytest.mark.parametrize("seconds", [4, 29.7, 61.234])
def test_a_command_is_the_same_after_any_silence(recognizer, speech, seconds):
    river = next(word for word in recognizer.transcribe(speech).words if word.text == "river")
    command = speech[int((river.start - 0.1) * RATE) : int((river.end + 0.1) * RATE)]
    late, stream = np.pad(command, (int(seconds * RATE), 2 * RATE)), recognizer.stream()
    (expected,), (found,) = recognizer.transcribe(command).words, recognizer.transcribe(late).words
    assert (found.text, found.confidence) == (expected.text, expected.confidence)
    assert found.start == pytest.approx(expected.start + seconds, abs=0.002)
    assert [segment.text for segment in stream.feed(late) + stream.finish()] == [expected.text]


@pytest.mark.parametrize("start", [0, 4, 600])
def test_a_doubtful_word_is_kept_anywhere(recognizer, monkeypatch, start):
    log_probs = spoken("stop", recognizer.settings.labels)
    best = recognizer.decoder.decode(log_probs)[0]
    best.steps["confidence"] = 0.05
    monkeypatch.setattr(
        recognizer.decoder, "decode", lambda _: [Hypothesis("stop", 0, 0, 0, best.steps, best.alphabet)]
    )
    assert recognizer.decode(Emissions(start, start + 9, log_probs)).text == "stop"


def test_the_longest_piece_can_be_chosen(speech, talking):
    breathless = np.tile(speech[talking], 8)
    assert 4 * RATE < max(len(piece.samples) for piece in find_pieces([breathless], 12)) <= 12 * RATE
