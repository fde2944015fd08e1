import io
import json

import numpy as np
import pytest

from deepspeech import Recognizer
from deepspeech.acoustic import torch_backend
from deepspeech.folder import BUNDLED, ModelFolder
from deepspeech.recognize import pipeline
from deepspeech.recognize.segmenter import WHOLE, find_pieces
from tests.helpers import EXAMPLE, OPENING, RATE, repeated, tone, write_wav


def test_segments_come_before_the_audio_is_read(speech, tmp_path):
    file = io.BytesIO(write_wav(tmp_path / "a.wav", repeated(speech, 40, pause=2)).read_bytes())
    segments = Recognizer(threads=1).segments(file)
    assert next(segments).text.startswith(OPENING)
    assert file.tell() < len(file.getvalue()) / 4


def test_with_no_pause_pieces_overlap_and_each_word_comes_once(recognizer, speech):
    loud = np.tile(speech, 14)
    loud += np.random.default_rng(0).normal(0, 0.06 * speech.std(), len(loud)).astype(np.float32)
    first, second, *_ = find_pieces([loud])
    assert second.start < second.keep[0] == first.keep[1] < first.start + len(first.samples)
    transcript = recognizer.transcribe(loud)
    assert transcript.text.count("river") == 14
    assert all(np.diff([word.start for word in transcript.words]) > 0)
    assert len(recognizer.align(loud, transcript.text).words) == len(transcript.words)
    assert {piece.keep for piece in find_pieces([repeated(speech, 9, pause=1)])} == {WHOLE}


def test_channels_apart(run, speech, tmp_path):
    call = np.stack([np.pad(speech, (3 * RATE, 0)), np.pad(speech, (0, 3 * RATE)), np.zeros(len(speech) + 3 * RATE)], 1)
    path = write_wav(tmp_path / "call.wav", call)
    lines = run("transcribe", path, "--split-channels").out.splitlines()
    assert [line[: 4 + len(OPENING)] for line in lines] == [f"[2] {OPENING}", f"[1] {OPENING}"]
    segments = json.loads(run("transcribe", path, "--split-channels", "--format", "json").out)["segments"]
    assert [segment["channel"] for segment in segments] == [2, 1]
    assert segments[1]["start"] - segments[0]["start"] == pytest.approx(3, abs=0.1)
    assert "\n[1] the old" in run("transcribe", path, "--split-channels", "--format", "srt").out


def test_batches_give_each_file_its_own_result(recognizer, speech, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "GROUP_SECONDS", 20)
    monkeypatch.setattr(torch_backend, "BATCH_SECONDS", 12)
    batching = recognizer.with_options()
    batching.backend = torch_backend.TorchAcoustic(ModelFolder.open(BUNDLED), "cpu")
    sources = [EXAMPLE, speech[:RATE], tmp_path / "gone.wav", np.zeros(9), repeated(speech, 3, 2), speech[RATE:]]
    assert list(map(str, batching.transcribe_many(sources))) == list(map(str, recognizer.transcribe_many(sources)))


def test_music_and_changing_noise_give_no_words(recognizer, speech):
    rng = np.random.default_rng(0)
    notes = [
        sum(tone(0.4, pitch * k) / k for k in range(1, 7)) for pitch in 110 * 2 ** (rng.integers(24, size=150) / 12)
    ]
    melody = np.concatenate(notes * np.exp(-np.linspace(0, 4, len(notes[0]))))
    gusts = rng.normal(0, 1, len(melody)) * (1.1 + np.sin(np.arange(len(melody)) / RATE * 2))
    assert [recognizer.transcribe(sound).text for sound in (melody, gusts)] == ["", ""]
    interlude = melody[: 40 * RATE] * speech.std() / melody.std()
    assert recognizer.transcribe(np.concatenate([interlude, speech, interlude])).text.count("river") == 1
