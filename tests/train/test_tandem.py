import json
import os
import shutil
import sqlite3

import numpy as np
import pytest

from deepspeech.folder import ModelFolder
from deepspeech.training.checkpoint import NAME, Checkpoint
from deepspeech.training.loop import Loop
from deepspeech.training.sources.states import Int8Encoder, StateSource
from tests.helpers import EXAMPLE


@pytest.fixture
def train(run, small_run, whisper, monkeypatch):
    """Runs with no export, which count the clips that the encoder gets."""
    encode = Int8Encoder.__call__

    def train(out, *options):
        return run(*small_run, "model=tandem", f"model.encoder={whisper}", "trainer.steps=12", *options, f"out={out}")

    train.clips = []
    monkeypatch.setattr(Int8Encoder, "__call__", lambda self, x: train.clips.append(1) or encode(self, x))
    monkeypatch.setattr("deepspeech.training.run.write_model", lambda *arguments: None)
    return train


def weights(out):
    return Checkpoint.parse((out / NAME).read_bytes(), out / NAME).groups["network"]


def stop_at(patch, cls, method, call):
    original, calls = getattr(cls, method), []

    def counted(*arguments):
        calls.append(1)
        if len(calls) == call:
            raise MemoryError
        return original(*arguments)

    patch.setattr(cls, method, counted)


def test_the_encoder_runs_once_for_each_draw_and_a_kill_loses_none(train, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr("torch.get_num_threads", lambda: 1)
        patch.setattr("torch.set_num_threads", lambda threads: None)
        stop_at(patch, StateSource, "_drawn", 3)
        train(tmp_path, "data.draws=3")
    status, _, err = train(tmp_path, "data.draws=3")
    assert (status, "3 draw(s) of each clip take" in err) == (0, True)
    assert sum(train.clips) == 3 * 23 + 7
    largest = max((tmp_path / "cache").glob("states*.sqlite"), key=lambda path: path.stat().st_size)
    assert sqlite3.connect(largest).execute("SELECT count(DISTINCT data) FROM states").fetchone()[0] > 2.5 * 23


def test_past_the_budget_the_encoder_runs_in_the_step(train, tmp_path):
    status, _, err = train(tmp_path, "data.states_gb=0.0001")
    assert (status, "it runs in each step" in err) == (0, True)
    assert not list((tmp_path / "cache").glob("states*"))


def test_states_that_no_run_uses_make_room(train, tmp_path):
    (cache := tmp_path / "cache").mkdir()
    for name in ("oldest", "old", "in-use"):
        with (cache / f"states-1-{name}.sqlite").open("wb") as file:
            file.truncate(40_000_000)
    os.utime(cache / "states-1-oldest.sqlite", (1, 1))
    os.utime(cache / "states-1-old.sqlite", (2, 2))
    for out, budget, left in (("a", 0.11, ["in-use", "old"]), ("b", 0.03, ["in-use"])):
        assert train(tmp_path / out, f"data.cache={cache}", f"data.states_gb={budget}", "trainer.steps=1").status == 0
        assert sorted(path.stem[9:] for path in cache.glob("states-1-[io]*.sqlite")) == left


def test_a_resumed_run_equals_an_unbroken_one(train, tmp_path, monkeypatch):
    options = ["data.draws=2", "trainer.checkpoint_minutes=1e-9"]
    assert train(tmp_path / "whole", *options).status == 0
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        stop_at(patch, Loop, "_take_step", 9)
        train(tmp_path / "broken", *options)
    assert "Resuming at step 8" in train(tmp_path / "broken", *options).err
    whole = weights(tmp_path / "whole")
    np.testing.assert_equal(*({k: x.numpy() for k, x in run.items()} for run in (weights(tmp_path / "broken"), whole)))
    assert not any(name.startswith("front_end") for name in whole)


def test_the_folder_names_its_encoder_and_an_export_holds_it(run, refuses, tandem, whisper, tmp_path, monkeypatch):
    assert ModelFolder.open(tandem).settings.network["encoder"].startswith(f"{whisper}@")
    assert run("export", "--model", tandem, "--output", tmp_path / "whole").status == 0
    expected = json.loads(run("transcribe", EXAMPLE, "--model", tandem, "--format", "json").out)["segments"]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    shutil.move(whisper, tmp_path / "away")
    try:
        exported = json.loads(run("transcribe", EXAMPLE, "--model", tmp_path / "whole", "--format", "json").out)
        refuses("transcribe", EXAMPLE, "--model", tandem, saying=str(whisper))
    finally:
        shutil.move(tmp_path / "away", whisper)
    assert exported["segments"] == expected


def test_fine_tuning_on_a_folder_needs_no_hub(train, run, small_run, whisper, tmp_path):
    shutil.copytree(whisper, tmp_path / "other")
    options = [f"model.encoder={tmp_path}/other", "trainer.steps=2", f"out={tmp_path}/run"]
    assert run(*small_run[:4], "experiment=fine_tune", *options).status == 0
    assert not any("adapter" in name for name in weights(tmp_path / "run"))


def test_the_blank_penalty_moves_only_the_blank(run, small_run, whisper, tmp_path):
    options = ["model=tandem", f"model.encoder={whisper}", "trainer.steps=2", "lm.blank_penalty=1.5"]
    assert run(*small_run, *options, f"out={tmp_path}/a").status == 0
    trained = Checkpoint.parse((tmp_path / "a" / NAME).read_bytes(), tmp_path).groups["best"]["head.bias"].numpy()
    folder = ModelFolder.open(tmp_path / "a")
    lowered = (trained - folder.weights()["head.bias"]).reshape(-1, len(folder.settings.labels))
    assert np.allclose(lowered, [1.5 * (label == "") for label in folder.settings.labels], atol=1e-3)


def test_with_no_hub_fine_tuning_names_the_way_out(refuses, small_run, tmp_path):
    refuses(*small_run[:4], "experiment=fine_tune", f"out={tmp_path}", saying="set init=bundled")
