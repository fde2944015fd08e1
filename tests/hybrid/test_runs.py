"""A small hybrid, trained on the demo's synthesized commands, in every place that takes a model."""

import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient
from praatio import textgrid
from safetensors.torch import load_file

import deepspeech
from deepspeech import InputError, Recognizer
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.folder import HMMS, LEXICON
from deepspeech.folder.int8 import dequantized
from deepspeech.hybrid.decoder import ALPHA
from deepspeech.hybrid.training.frames import FrameSource
from deepspeech.hybrid.training.network import Dnn
from deepspeech.serve import Limits, Service
from deepspeech.serve.app import create_app
from deepspeech.training.checkpoint import NAME
from deepspeech.transcript import Transcript
from tests.helpers import DEMO_TRAIN, DEMO_VALID, RATE, pcm, write_wav

DIGITS = """zero Z IH1 R OW0\nzero(2) Z IY1 R OW0\none W AH1 N\ntwo T UW1\nthree TH R IY1\nfour F AO1 R\nfive F AY1 V
six S IH1 K S\nseven S EH1 V AH0 N\neight EY1 T\nnine N AY1 N\n"""  # the other words go by their letters
SMALL = ["experiment=hybrid", "trainer.device=cpu", "model.depth=2", "trainer.batch_seconds=3", "optimizer=adamw"]


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    (path := tmp_path_factory.mktemp("lexicon") / "digits.dict").write_text(DIGITS)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory, lexicon):
    settings = ["model.width=128", "trainer.steps=400", "augment=none", "optimizer.lr=3e-3", "model.senones=200"]
    out = tmp_path_factory.mktemp("hybrid")
    return deepspeech.train(*SMALL, *settings, lexicon=lexicon, data={"train": DEMO_TRAIN}, out=out).model


@pytest.fixture(scope="module")
def hybrid(model):
    return Recognizer(model, spoken=True)


@pytest.fixture(scope="module")
def commands():
    reader = ClipReader()
    return [(row.text, reader.read(row)) for row in read_data(DEMO_VALID)]


def joined(clips):
    hiss = np.random.default_rng(0).normal(0, 1e-4, RATE).astype(np.float32)
    return np.concatenate([part for _, samples in clips for part in (samples, hiss)])


def test_it_learns_from_transcripts_alone(hybrid):
    assert hybrid.settings.network | {"senones": 0} == {
        "kind": "hybrid",
        "width": 128,
        "context": 14,
        "depth": 2,
        "senones": 0,
    }
    assert hybrid.settings.network["senones"] > 3 * len(hybrid.decoder.hybrid.hmms.phones)
    assert deepspeech.evaluate(DEMO_VALID, hybrid).wer < 0.15
    assert deepspeech.evaluate(DEMO_VALID, hybrid.folder.path, lm=None).wer < 0.5


def test_the_graph_is_the_network_on_each_window(hybrid, commands):
    weights, samples = dequantized(hybrid.folder.weights()), torch.from_numpy(commands[0][1])
    features = Dnn(1, 1, 1, 0, 0).front_end(samples[None], torch.tensor([len(samples)]))[0][0].numpy()
    padded = np.pad(features, ((14, 14), (0, 0)), "edge")
    x = np.stack([padded[frame : frame + 29 : 2].ravel() for frame in range(len(features))])
    for layer in ("layers.0", "layers.1"):
        x = np.maximum(x @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"], 0)
    expected = torch.from_numpy(x @ weights["head.weight"].T + weights["head.bias"]).softmax(1)
    assert np.abs(np.exp(hybrid.backend(commands[0][1])) - expected.numpy()).max() < 0.1  # its inputs are in int8


def test_a_new_layer_changes_no_output():
    network, windows = Dnn(9, 16, 1, 2, 0), torch.randn(5, 120)
    before = network(windows, None)
    network.grow()
    assert len(network.layers) == 2
    torch.testing.assert_close(network(windows, None), before)


def test_align_writes_words_and_their_phones(run, model, commands, tmp_path):
    text, samples = commands[0]
    audio = write_wav(tmp_path / "clip.wav", samples)
    options = ["--format", "textgrid", "--format", "json", "--output-dir", tmp_path]
    assert run("align", audio, text, "--model", model, *options).status == 0
    grid = textgrid.openTextgrid(next(tmp_path.glob("*.[Tt]ext[Gg]rid")), False)
    words, phones = grid.getTier("words").entries, grid.getTier("phones")
    assert [word.label for word in words] == text.split()
    for start, end, word in words:
        inside = phones.crop(start, end, "strict", False).entries
        spoken = " ".join([word, *(phone.label for phone in inside)])
        assert spoken in DIGITS.replace("(2)", "").splitlines() or spoken == " ".join([word, *word])
        assert (inside[0].start, inside[-1].end) == (start, end)
    assert len(Transcript.from_json((tmp_path / "clip.json").read_text()).phones) == len(phones.entries)


def test_a_recording_of_several_pieces_aligns_clip_by_clip(hybrid, commands):
    aligned = hybrid.align(joined(commands), " ".join(text for text, _ in commands))
    assert len(aligned.segments) > 2
    words, start = iter(aligned.words), 0.0
    for text, samples in commands:
        own, end = [next(words) for _ in text.split()], start + len(samples) / RATE
        assert start - 0.1 <= own[0].start < own[-1].end <= end + 0.1
        start = end + 1


def test_a_stream_closes_a_segment_at_each_pause(hybrid, commands):
    hybrid.warm_up()
    stream, data = hybrid.stream(), pcm(joined(commands[:3]))
    segments = [x for i in range(0, len(data), 8000) for x in stream.feed(data[i : i + 8000])] + stream.finish()
    assert [segment.text.split()[0] for segment in segments] == [text.split()[0] for text, _ in commands[:3]]


def test_the_server_transcribes_and_refuses_hot_words(hybrid, commands, tmp_path):
    audio = write_wav(tmp_path / "clip.wav", commands[0][1])
    with TestClient(create_app(Service(hybrid, Limits(10, 1, 2, 2))), base_url="http://127.0.0.1") as client:
        post = partial(client.post, "/v1/audio/transcriptions", files={"file": audio.read_bytes()})
        assert post().json()["text"] == hybrid.transcribe(audio).text != ""
        refusal = post(data={"keywords": "play"})
    assert (refusal.status_code, "no hot words" in refusal.text) == (400, True)


def test_tune_makes_a_whole_folder(run, model, tmp_path, monkeypatch):
    monkeypatch.setattr("deepspeech.evaluation.tune.ALPHAS", (1.5,))
    monkeypatch.setattr("deepspeech.evaluation.tune.BETAS", (0.0, 1.0))
    monkeypatch.setattr("deepspeech.evaluation.tune.REFINEMENTS", ())
    assert run("tune", DEMO_VALID, "--model", model, "--output", tmp_path / "tuned").status == 0
    assert json.loads((tmp_path / "tuned/model.json").read_text())["alpha"] in (ALPHA, 1.5)
    assert deepspeech.evaluate(DEMO_VALID, tmp_path / "tuned").wer < 0.15


def test_it_recognizes_without_pytorch(model, hybrid, commands, tmp_path):
    script = "import sys; sys.modules['torch'] = sys.modules['onnx'] = None; from deepspeech.cli import main; main()"
    audio = write_wav(tmp_path / "clip.wav", commands[0][1])
    out = subprocess.check_output([sys.executable, "-c", script, "transcribe", audio, "--model", model, "--spoken"])
    assert out.decode().strip() == hybrid.transcribe(audio).text != ""


@pytest.mark.parametrize(
    "options", [{"hotwords": ["play"]}, {"nbest": 3}, {"phrases": ["play"]}, {"jitter": True}, {"device": "cuda"}]
)
def test_what_only_ctc_has_is_refused(model, options):
    with pytest.raises(InputError, match="a hybrid model"):
        Recognizer(model, **options)


@pytest.mark.parametrize("name", [HMMS, LEXICON])
def test_a_damaged_file_is_named(model, tmp_path, name):
    path = shutil.copytree(model, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:2])
    with pytest.raises(InputError, match=name):
        Recognizer(tmp_path / "model")


def test_wrong_settings_fail_before_any_work(refuses, tmp_path):
    (bad := tmp_path / "bad.dict").write_text("one W AH N\ntwo\n")
    arguments = ["train", f"data.train={DEMO_VALID}", f"out={tmp_path}/out"]
    refuses(*arguments, "experiment=hybrid", f"lexicon={bad}", saying="bad.dict, line 2: 'two' has no phones")
    refuses(*arguments, f"lexicon={bad}", saying="lexicon needs experiment=hybrid")
    refuses(*arguments, "experiment=hybrid", "init=bundled", saying="init does not apply")
    assert not (tmp_path / "out").exists()


def test_a_stopped_run_resumes_to_the_same_weights(run, tmp_path, no_export, monkeypatch):
    monkeypatch.setattr("deepspeech.hybrid.training.run.quantized", lambda *both: both)
    settings = ["model.width=16", "model.dropout=0.1", "trainer.steps=40", "lm.build=false", "augment.ramp_steps=20"]
    arguments = ["train", *SMALL, *settings, f"data.train={DEMO_VALID}", f"data.cache={tmp_path}/cache"]
    assert "Realigned" in run(*arguments, f"out={tmp_path}/whole").err
    deal, steps = FrameSource.next, []

    def interrupted(*inputs):
        steps.append(None)
        if len(steps) in (2, 20, 27):  # before the second layer, as the realignment is due, and after it
            os.kill(os.getpid(), signal.SIGTERM)
        return deal(*inputs)

    monkeypatch.setattr(FrameSource, "next", interrupted)
    assert [run(*arguments, f"out={tmp_path}/broken").status for _ in range(4)] == [143, 143, 143, 0]
    assert len(steps) == 40
    whole, resumed = (load_file(tmp_path / name / NAME) for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
