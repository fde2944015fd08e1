import errno
import os

import numpy as np

from deepspeech import audio
from deepspeech.data import read_data
from tests.helpers import RATE, write_manifest, write_wav


def test_model_labelled_rows_only_train(run, refuses, tmp_path, clips):
    rows = [clip | {"model_labelled": "m", "speaker": f"s{i % 7}"} for i, clip in enumerate(clips[4:])]
    rows += [clip | {"speaker": f"s{i % 2}"} for i, clip in enumerate(clips[:4])]
    assert run("data", "split", write_manifest(tmp_path / "a.jsonl", rows), "--output-dir", tmp_path).status == 0
    train, held_out = read_data(tmp_path / "train.jsonl"), read_data(tmp_path / "valid.jsonl", tmp_path / "test.jsonl")
    assert [row.labelled_by for row in held_out] == [""] * 4
    assert {row.speaker for row in train} == {"s2", "s3", "s4", "s5", "s6"}
    assert len(train) + (tmp_path / "left-out.tsv").read_text().count("is held out") == len(clips) - 4
    refuses("data", "split", tmp_path / "train.jsonl", "--output-dir", tmp_path / "b", saying="--valid 0 --test 0")


def test_a_full_disk_leaves_no_set_behind(run, refuses, tmp_path, clips, monkeypatch):
    arguments = ("data", "split", write_manifest(tmp_path / "a.jsonl", clips), "--output-dir", tmp_path / "sets")

    def fsync(_):
        if (tmp_path / "sets/valid.jsonl").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        refuses(*arguments, saying="No space left")
    assert not list((tmp_path / "sets").iterdir())
    assert run(*arguments).status == 0


def test_shuffled_spans_cost_no_more_decoding(run, tmp_path, clips, monkeypatch):
    parts = [np.pad(audio.read(clip["audio_filepath"]), (0, 3 * RATE)) for clip in clips[:6]]
    path, starts = write_wav(tmp_path / "a.wav", np.concatenate(parts)), np.cumsum([0, *map(len, parts)]) / RATE
    rows = [
        clips[i] | {"audio_filepath": path, "offset": starts[i], "duration": len(parts[i]) / RATE} for i in range(6)
    ]
    opened, reader = [], audio.Reader
    monkeypatch.setattr("deepspeech.data.shards.members.Reader", lambda *a, **k: opened.append(a) or reader(*a, **k))
    options = ("--output-dir", tmp_path, "--valid", 0, "--test", 0, "--max-seconds", 3)
    assert run("data", "split", write_manifest(tmp_path / "a.jsonl", rows[::-1]), *options).status == 0
    assert len(opened) == 2  # to check and to cut
