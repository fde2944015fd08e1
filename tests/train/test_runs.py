import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from deepspeech import InputError, Recognizer, lm
from deepspeech.files import ASSETS
from deepspeech.folder import ModelFolder
from deepspeech.training.checkpoint import NAME, Checkpoint
from deepspeech.training.corpus import choose_labels
from deepspeech.training.objective import Objective
from tests.helpers import DEMO_VALID, EXAMPLE, LABELS, OPENING, write_manifest


def checkpoint_of(out):
    return Checkpoint.parse((out / NAME).read_bytes(), out)


def test_the_demo_learns_and_its_model_transcribes(run, tmp_path):
    out = tmp_path / "run é, (a=1) 'x' ${y}"
    status, printed, _ = run(
        "train", "experiment=demo", f"out={out}", "trainer.steps=300", "trainer.minutes=null", "augment=none"
    )
    assert (status, printed) == (0, f"{out}/model\n")
    errors = [event.value for event in EventAccumulator(str(out / "logs")).Reload().Scalars("valid/cer")]
    assert errors[-1] < 0.15 < errors[0]
    assert Recognizer(out / "model").lm_path is None
    assert json.loads(run("evaluate", DEMO_VALID, "--model", out / "model", "--json").out)["cer"] < 0.15


def test_the_published_recipe_ends_with_a_tuned_language_model(run, small_run, tmp_path):
    options = ["experiment=paper", "model.width=32", "trainer.steps=6", "data.by_speaker=true", f"out={tmp_path}"]
    assert run(*small_run[:4], *options).status == 0
    recognizer = Recognizer(tmp_path / "model")
    assert "five" in recognizer.decoder.lm
    assert recognizer.settings.alpha is not None
    assert run("evaluate", small_run[2].partition("=")[2], "--model", tmp_path).status == 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_resumes_to_the_same_weights(run, small_run, tmp_path, no_export, number):
    arguments = [*small_run, "trainer.steps=150", "model.dropout=0.1", "augment=strong", "augment.ramp_steps=0"]
    assert run(*arguments, f"out={tmp_path}/whole").status == 0
    out, often = tmp_path / "broken", ["trainer.checkpoint_minutes=0"]
    with subprocess.Popen([sys.executable, "-m", "deepspeech", *arguments, *often, f"out={out}"]) as process:
        while process.poll() is None and not ((out / NAME).exists() and checkpoint_of(out).position.epoch):
            time.sleep(0.02)
        process.send_signal(number)
    assert process.returncode == (-9 if number == signal.SIGKILL else 143)
    assert 0 < checkpoint_of(out).position.step < 150
    assert "Resuming at step" in run(*arguments, f"out={out}").err
    whole, resumed = (load_file(tmp_path / name / NAME) for name in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_ctrl_c_saves_and_the_minutes_carry_over(run, small_run, tmp_path, no_export, monkeypatch):
    forward, arguments = Objective.forward, (*small_run, "trainer.minutes=0.05", f"out={tmp_path}")

    def slow_then_interrupted(*inputs):
        time.sleep(1)
        os.kill(os.getpid(), signal.SIGINT)
        return forward(*inputs)

    monkeypatch.setattr(Objective, "forward", slow_then_interrupted)
    statuses = [run(*arguments).status for _ in range(3)]
    assert (statuses[0], statuses[-1]) == (130, 0)
    assert checkpoint_of(tmp_path).position.seconds >= 3


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    Checkpoint({"a": 1}, {}).write(tmp_path / NAME)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        Checkpoint({"a": 2}, {}).write(tmp_path / NAME)
    assert (checkpoint_of(tmp_path).run, [path.name for path in tmp_path.iterdir()]) == ({"a": 1}, [NAME])


def test_another_runs_folder_is_refused(run, refuses, small_run, tmp_path, clips, no_export):
    arguments = (*small_run, "trainer.steps=2", f"out={tmp_path}/run")
    assert run(*arguments).status == 0
    before = (tmp_path / "run" / NAME).read_bytes()
    refuses(*arguments, "optimizer.lr=0.1", saying="optimizer.lr was 0.0025 and is now 0.1")
    refuses(*arguments, f"data.train={write_manifest(tmp_path / 'a.jsonl', clips[:9])}", saying="training data differs")
    assert "finished already" in run(*arguments).err
    assert (tmp_path / "run" / NAME).read_bytes() == before
    shutil.copytree(tmp_path / "run/model", tmp_path / "other/model")
    refuses(*arguments, f"out={tmp_path}/other", saying="exists already")


def test_steps_that_are_not_finite(run, refuses, small_run, tmp_path, no_export, monkeypatch):
    forward, poisoned = Objective.forward, iter([False, True, False, False])

    def poison(self, features, *rest):
        features[0] *= torch.nan if next(poisoned, True) else 1
        return forward(self, features, *rest)

    monkeypatch.setattr(Objective, "forward", poison)
    status, _, err = run(*small_run, "trainer.steps=4", f"out={tmp_path}/a")
    (line,) = [line for line in err.splitlines() if "skipped" in line]
    assert (status, "Step 2" in line, line.count("train.jsonl:")) == (0, True, 1)
    assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / "a" / NAME).values())
    status, _, err = run(*small_run, "trainer.steps=99", f"out={tmp_path}/b")
    assert (status, "10 steps in a row" in err) == (1, True)


def test_running_out_of_memory_names_the_setting(refuses, small_run, tmp_path, monkeypatch):
    def exhausted(*inputs):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Objective, "forward", exhausted)
    refuses(*small_run, f"out={tmp_path}", saying="lower trainer.batch_seconds")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("trainer.step=5", "trainer.step"),
        ("trainer.steps=many", "many"),
        ("trainer.steps=0", "above 0"),
        ("optimizer=adam", "adamw"),
        ("model.width=50", "multiple of units"),
        ("trainer.freeze=[rnn]", "no layer 'rnn'"),
        ("init=bundled", "conflicts with init"),
        ("augment.noise.path=gone", "No such file"),
        ("augment.noise.probability=2", "from 0 to 1"),
        ("parallel=time_split", "torchrun"),
        ("augment.reverb.path=rooms", "probability is 0"),
        ("model.dropout=1.5", "cannot be"),
        ("lm.text=a.txt", "lm.build"),
    ],
)
def test_a_wrong_option_fails_before_any_work(refuses, small_run, tmp_path, option, cause):
    refuses(*small_run, f"out={tmp_path}/run", option, saying=cause)
    assert not (tmp_path / "run").exists()


def test_bad_rows_are_listed_and_too_many_stop_the_run(run, refuses, small_run, tmp_path, clips, no_export):
    missing = {"audio_filepath": "gone.wav", "text": "a"}
    few, many = (write_manifest(tmp_path / f"{n}.jsonl", [*clips[:8], *[missing] * n]) for n in (2, 3))
    assert "2 of 10 training rows" in run(*small_run, f"data.train={few}", "trainer.steps=1", f"out={tmp_path}/a").err
    assert (tmp_path / "a/skipped.tsv").read_text().count("No such file") == 2
    refuses(*small_run, f"data.train={many}", f"out={tmp_path}/b", saying="over a fifth")


def test_fine_tuning_keeps_shared_letters_and_frozen_layers(run, tmp_path, clips, no_export):
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"text": clip["text"].replace("a", "ж")} for clip in clips[:4]])
    options = ["init=bundled", "trainer.steps=1", "optimizer.lr=1e-3", "trainer.freeze=[convolutions,blocks.0]"]
    assert run("train", f"data.train={data}", f"out={tmp_path}/run", *options).status == 0
    old, new = ModelFolder.open(ASSETS / "english"), ModelFolder.open(tmp_path / "run")
    before, after = old.weights(), new.weights()
    assert new.settings.labels == [*old.settings.labels, "ж"]
    assert (after["blocks.0.rnn.recurrent"] == before["blocks.0.rnn.recurrent"]).all()
    assert (after["blocks.1.rnn.recurrent"] != before["blocks.1.rnn.recurrent"]).any()
    rows = [
        w["head.weight"].reshape(2, len(f.settings.labels), -1)[:, f.settings.labels.index("e")]
        for w, f in ((before, old), (after, new))
    ]
    assert rows[1] == pytest.approx(rows[0], abs=1e-4)


def test_fine_tuning_keeps_the_starting_language_model(run, tmp_path, clips, no_export):
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"text": "the zyx of it"} for clip in clips[:4]])
    assert (
        run(
            "train",
            "experiment=fine_tune",
            "init=bundled",
            f"data.train={data}",
            f"out={tmp_path}/run",
            "trainer.steps=1",
        ).status
        == 0
    )
    model = lm.load(ModelFolder.open(tmp_path / "run").lm_path)
    assert ("zyx" in model, "river" in model) == (True, True)


def test_another_script_gets_its_own_alphabet():
    assert choose_labels(["так ні", "ok так"], None, LABELS, may_grow=True) == ["", *" koакнті"]


def test_a_language_without_spaces_gets_a_character_model(run, small_run, tmp_path, clips):
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"text": "你好，世界。"} for clip in clips[:4]])
    assert (
        run(
            "train", f"data.train={data}", *small_run[3:], "trainer.steps=1", "lm.build=true", f"out={tmp_path}/run"
        ).status
        == 0
    )
    recognizer = Recognizer(tmp_path / "run")
    assert recognizer.settings.labels[1:] == recognizer.decoder.lm.words[3:] == sorted("你好世界")


def test_hydras_own_flags(run, refuses, small_run, tmp_path, no_export, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(*small_run, "--multirun", "trainer.steps=1", "optimizer=adamw,nesterov", "out=sweep").status == 0
    assert [checkpoint_of(tmp_path / "sweep" / job).run["optimizer.lr"] for job in "01"] == [1.5e-3, 5e-3]
    (tmp_path / "mine/augment").mkdir(parents=True)
    (tmp_path / "mine/augment/calls.yaml").write_text("telephone: {probability: 0.77}")
    assert "0.77" in run("train", "--config-dir", "mine", "augment=calls", "--cfg", "job").out
    (tmp_path / "mine/augment/none.yaml").touch()
    refuses("train", "--config-dir", "mine", saying="rename yours")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine", "sweep"]


@pytest.mark.parametrize("name", ["an4", "librispeech", "common_voice", "english"])
def test_each_corpus_has_an_experiment(refuses, tmp_path, name):
    refuses("train", f"experiment={name}", f"data.root={tmp_path}/é", f"out={tmp_path}", saying=f"{tmp_path}/é/")


@pytest.mark.parametrize("option", ["augment.noise.probability=1", "augment.speed.change=0.05"])
def test_augmented_samples_are_still_speech(run, recognizer, tmp_path, option):
    data = write_manifest(tmp_path / "a.jsonl", [{"audio_filepath": EXAMPLE, "text": "x"}])
    assert (
        run(
            "augment", f"data.train={data}", f"out={tmp_path}/o", "augment=none", "augment.noise.snr=[30,30]", option
        ).status
        == 0
    )
    assert (tmp_path / "o/00-augmented.wav").read_bytes() != (tmp_path / "o/00-clean.wav").read_bytes()
    assert recognizer.transcribe(tmp_path / "o/00-augmented.wav").text.startswith(OPENING[:11])
