import os
import shutil

import numpy as np
import pytest

from deepspeech import InputError
from deepspeech.data import Utterance
from deepspeech.training import cache as caching
from deepspeech.training.cache import AudioCache
from tests.helpers import RATE, tone, write_wav

PITCHES = [200, 300, 400, 500]


@pytest.fixture
def rows(tmp_path):
    paths = [write_wav(tmp_path / f"{hertz}.wav", tone(1, hertz)) for hertz in PITCHES]
    for path in paths:
        os.utime(path, (1e9, 1e9))
    return [Utterance(str(path), "a", "") for path in paths]


def pitches(folder, rows):
    cache = AudioCache(folder / "cache")
    return np.abs(np.fft.rfft(cache.read(cache.store(rows, 40)[1], RATE))).argmax(1).tolist()


def test_files_of_one_size_and_time_change_places(tmp_path, rows):
    assert pitches(tmp_path, rows) == PITCHES
    for old, new in [(rows[0].audio, tmp_path / "x"), (rows[1].audio, rows[0].audio), (tmp_path / "x", rows[1].audio)]:
        shutil.move(old, new)
    shutil.copy2(rows[3].audio, rows[2].audio)
    assert pitches(tmp_path, rows) == [300, 200, 500, 500]


def test_a_touched_file_is_not_stored_again(tmp_path, rows):
    pitches(tmp_path, rows)
    size = (path := AudioCache(tmp_path / "cache").samples_path).stat().st_size
    os.utime(rows[0].audio)
    assert (pitches(tmp_path, rows), path.stat().st_size) == (PITCHES, size)


@pytest.mark.parametrize("left", [0, 100])
def test_lost_samples_and_an_interrupted_refill(tmp_path, rows, monkeypatch, left):
    pitches(tmp_path, rows)
    cache, decode = AudioCache(tmp_path / "cache"), caching.decode
    os.truncate(cache.samples_path, left)

    def interrupted(*arguments):
        yield from decode(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(caching, "decode", interrupted)
        cache.store(rows[1:], 40)
    assert pitches(tmp_path, rows) == PITCHES


def test_a_run_notices_that_another_has_refilled_its_cache(tmp_path, rows):
    cache = AudioCache(tmp_path / "cache")
    _, spans = cache.store(rows[:2], 40)
    cache.samples_path.unlink()
    assert pitches(tmp_path, rows[2:]) == PITCHES[2:]
    with pytest.raises(InputError, match="replaced during the run"):
        cache.read(spans, RATE)
