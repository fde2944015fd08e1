import io
import json
import shutil

import numpy as np
import pytest

from deepspeech import InputError, Recognizer
from deepspeech.files import ASSETS
from tests.helpers import EXAMPLE, OPENING, RATE, tone


def test_paths_files_and_arrays_agree(recognizer, speech):
    transcript = recognizer.transcribe(EXAMPLE)
    assert transcript.text.startswith(OPENING)
    assert transcript.duration == len(speech) / RATE
    for source in (str(EXAMPLE), io.BytesIO(EXAMPLE.read_bytes()), speech, speech / 300):
        assert recognizer.transcribe(source).text == transcript.text
    assert recognizer.transcribe(np.repeat(speech, 3), sample_rate=48000).text.startswith(OPENING)


@pytest.mark.parametrize(
    "samples",
    [np.zeros(0), np.ones(3), np.zeros(5 * RATE), np.random.default_rng(0).normal(0, 1e-3, 40 * RATE), tone(9, 50)],
    ids=["empty", "a few samples", "zeros", "hiss", "hum"],
)
def test_no_speech_gives_no_text(recognizer, samples):
    assert recognizer.transcribe(samples).segments == ()


def test_a_long_recording_keeps_its_words_and_their_times(recognizer, speech):
    period = np.concatenate([speech, np.zeros(7 * RATE - len(speech), np.float32)])
    transcript = recognizer.transcribe(np.tile(period, 12))
    starts = np.array([word.start for word in transcript.words if word.text == "river"])
    assert starts - starts[0] == pytest.approx(7 * np.arange(12), abs=0.1)


def test_one_bad_source_stops_no_other(recognizer, tmp_path):
    first, missing, last = recognizer.transcribe_many([EXAMPLE, tmp_path / "gone.wav", EXAMPLE])
    assert first == last == recognizer.transcribe(EXAMPLE)
    assert "gone.wav: No such file" in str(missing)


def test_alignment_agrees_with_recognition(recognizer, speech):
    late = np.concatenate([np.zeros(3 * RATE, np.float32), speech])
    heard = recognizer.transcribe(late)
    aligned = recognizer.align(late, heard.text.upper())
    assert [word.start for word in aligned.words] == pytest.approx([word.start for word in heard.words], abs=0.1)
    assert aligned.words[0].start > 3


def edit_settings(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.json", lambda path: path.write_text("{"), "damaged"),
        ("model.json", lambda path: edit_settings(path, format_version=99), "newer"),
        ("model.json", lambda path: edit_settings(path, labels=["", "a"]), "29 outputs for 2"),
        ("model.json", lambda path: edit_settings(path, lm="../other.lm"), "in the folder"),
        ("weights.safetensors", lambda path: path.write_bytes(path.read_bytes()[:9999]), "cut short"),
        ("network.onnx", lambda path: path.write_bytes(b"junk"), "damaged"),
        ("network.onnx", lambda path: path.unlink(), "No such file"),
        ("english.lm", lambda path: path.write_bytes(path.read_bytes()[:-99]), "cut short"),
    ],
)
def test_a_damaged_model_folder(tmp_path, name, damage, cause):
    damage(shutil.copytree(ASSETS / "english", tmp_path / "model") / name)
    with pytest.raises(InputError, match=cause):
        Recognizer(tmp_path / "model")
