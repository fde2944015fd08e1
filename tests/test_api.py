import threading

import numpy as np
import pytest
import torch

import deepspeech
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, RATE, TINY, repeated


def test_training_and_evaluation_return_results(tmp_path):
    settings = {"data": {"train": [DEMO_VALID], "valid": DEMO_VALID}, "trainer": {"steps": 3, "device": "cpu"}}
    run = deepspeech.train(*TINY, out=tmp_path / "a, [b]", **settings)
    assert (run.model, run.steps, run.cer > 0.5) == (tmp_path / "a, [b]/model", 3, True)
    poor, good = deepspeech.evaluate(DEMO_VALID, run.model), deepspeech.evaluate([DEMO_VALID], "bundled", beam=8)
    assert poor.wer > 0.9 > good.wer
    assert (good.settings["beam"], len(good.rows)) == (8, 30)


def test_sources_of_every_kind(recognizer, speech):
    expected, stereo = recognizer.transcribe(EXAMPLE), np.stack([speech, speech])
    for source in (EXAMPLE.read_bytes(), torch.tensor(speech), stereo, torch.tensor(stereo), stereo.T):
        assert recognizer.transcribe(source).text == expected.text


def test_all_calls_take_the_same_arguments(recognizer, speech):
    source, options = (
        np.stack([speech[::2], speech[::2]]),
        {"sample_rate": RATE // 2, "split_channels": True, "start": 1},
    )
    one, (many,) = recognizer.transcribe(source, **options), recognizer.transcribe_many([source], **options)
    assert one == many
    assert list(recognizer.segments(source, **options)) == list(one.segments)
    assert [(segment.channel, segment.start >= 1) for segment in one.segments] == [(1, True), (2, True)]


def test_a_transcript_goes_to_json_and_back(recognizer):
    aligned = recognizer.align(EXAMPLE, OPENING + " purple jellyfish quickly vanish beyond the gloomy archipelago")
    back = deepspeech.Transcript.from_json(aligned.to_json())
    assert (back, back.model, back.file, len(back.unspoken)) == (aligned, "bundled", str(EXAMPLE), 1)


@pytest.mark.parametrize("arguments", [("transcribe",), ("align", OPENING)])
def test_progress_and_cancelling(recognizer, speech, arguments):
    call, audio, shares, cancel = getattr(recognizer, arguments[0]), repeated(speech, 20, 1), [], threading.Event()
    call(audio, *arguments[1:], progress=shares.append)
    assert (shares, shares[-1], len(shares) > 3) == (sorted(shares), 1, True)
    seen = []
    with pytest.raises(deepspeech.Cancelled):
        call(audio, *arguments[1:], progress=lambda share: (seen.append(share), cancel.set()), cancel=cancel)
    assert seen == shares[:1]
