import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import InputError, audio
from deepspeech.data import Utterance
from deepspeech.data.clips import ClipReader
from deepspeech.data.sounds import describe
from tests.helpers import RATE, write_wav


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return write_wav(tmp_path_factory.mktemp("talk") / "a.wav", np.random.default_rng(0).uniform(-1, 1, 600 * RATE))


def span(path, offset, duration):
    return Utterance(str(path), "text", "a.csv", 1, offset=offset, duration=duration)


def test_spans_in_any_order_are_slices_of_the_recording(talk):
    whole = audio.read(talk)

    @given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 30)), max_size=4))
    def check(spans):
        reader = ClipReader()
        for offset, seconds in spans:
            assert np.array_equal(reader.read(span(talk, offset, seconds)), whole[offset * RATE :][: seconds * RATE])

    check()
    assert np.array_equal(ClipReader().read(span(talk, 590, None)), whole[590 * RATE :])
    with pytest.raises(InputError, match="the recording ends at 600"):
        ClipReader().read(span(talk, 590, 20))


def test_a_span_does_not_hold_its_whole_recording(talk):
    tracemalloc.start()
    ClipReader().read(span(talk, 590, 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < talk.stat().st_size / 2


def test_damage_costs_only_the_spans_that_it_touches(talk, tmp_path):
    (cut := tmp_path / "cut.wav").write_bytes(talk.read_bytes()[: 2 * 20 * RATE])
    sounds = describe([span(cut, 17.2, 3), span(cut, 10, 3), span(cut, 0, 3), span(cut, None, None)])
    assert ["damaged" in sound.problem for sound in sounds] == [True, False, False, True]
