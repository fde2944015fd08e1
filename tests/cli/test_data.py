import shutil

import numpy as np
import pytest

from deepspeech import audio
from deepspeech.data import read_data
from tests.helpers import EXAMPLE, OPENING, RATE, tone, write_manifest, write_wav


def test_check_names_every_unusable_row(run, tmp_path, clips):
    (tmp_path / "text.wav").write_text("not audio")
    bad = {
        "No such file": {"audio_filepath": "gone.wav", "text": "a"},
        "not an audio": {"audio_filepath": "text.wav", "text": "a"},
        "silent": {"audio_filepath": write_wav(tmp_path / "quiet.wav", np.zeros(RATE)), "text": "a"},
        "too many": clips[11] | {"text": "la " * 99},
        "is empty": clips[12] | {"text": "..."},
        "a duplicate of": {
            "audio_filepath": shutil.copy(clips[0]["audio_filepath"], tmp_path / "copy.wav"),
            "text": "a",
        },
        "in the validation set": clips[29],
        "recording ends at": clips[13] | {"offset": 1, "duration": 9},
        "over the limit": {"audio_filepath": write_wav(tmp_path / "long.wav", tone(41)), "text": "a"},
    }
    train = write_manifest(tmp_path / "a.jsonl", [*clips[:9], clips[9] | {"text": "the 2 cafés"}, *bad.values()])
    status, out, _ = run("data", "check", train, "--valid", write_manifest(tmp_path / "b.jsonl", clips[25:]))
    assert status == 1
    assert out.startswith("19 rows: 10 usable, 9 not. 0.00 hours, 5 speakers.\n1 rows have numbers")
    for number, cause in enumerate(bad, 11):
        assert any(f"a.jsonl:{number}: " in line and cause in line for line in out.splitlines()), cause


def test_digits_in_other_languages_are_named(run, tmp_path, clips):
    data = write_manifest(tmp_path / "a.jsonl", [clips[0] | {"text": "es sind 42 grad"}])
    assert "has digits (42)" in run("data", "check", data, "--headers").out


def test_split_shares_no_speaker_and_loses_no_row(run, refuses, tmp_path, clips):
    arguments = ("data", "split", write_manifest(tmp_path / "a.jsonl", clips), "--output-dir", tmp_path / "sets")
    assert run(*arguments, "--valid", 0.2, "--test", 0.2).status == 0
    sets = [read_data(tmp_path / f"sets/{name}.jsonl") for name in ("train", "valid", "test")]
    assert [len({row.speaker for row in rows}) for rows in sets] == [3, 1, 1]
    assert sorted(row.audio for rows in sets for row in rows) == sorted(str(clip["audio_filepath"]) for clip in clips)
    refuses(*arguments, saying="exists already")


@pytest.mark.parametrize("script", [{}, str.maketrans("aodnt", "аоднт")], ids=["latin", "partly cyrillic"])
def test_split_cuts_a_long_recording_in_its_pauses(run, tmp_path, clips, script):
    parts = [np.pad(audio.read(clip["audio_filepath"]), (0, RATE)) for clip in clips]
    starts, texts = np.cumsum([0, *map(len, parts)]) / RATE, [clip["text"].translate(script) for clip in clips]
    write_wav(tmp_path / "talks/a.wav", np.concatenate(parts)).with_suffix(".txt").write_text(
        ".\n".join(texts), "utf-8"
    )
    options = ("--valid", 0, "--test", 0, "--max-seconds", 10)
    assert run("data", "split", tmp_path / "talks", "--output-dir", tmp_path / "sets", *options).status == 0
    rows = read_data(tmp_path / "sets/train.jsonl")
    assert " ".join(row.text for row in rows) == " ".join(texts)
    for row in rows:
        inside = [
            text for text, start in zip(texts, starts, strict=False) if 0 < start + 0.6 - row.offset < row.duration
        ]
        assert (row.text, row.duration <= 10) == (" ".join(inside), True)


@pytest.mark.parametrize("language", ["de", "zh"])
def test_cutting_follows_the_texts_language_and_not_the_models(run, tmp_path, clips, language):
    parts = [np.pad(audio.read(clip["audio_filepath"]), (0, RATE)) for clip in clips[:8]]
    text = " ".join(clip["text"] for clip in clips[:8])
    write_wav(tmp_path / "talks/a.wav", np.concatenate(parts)).with_suffix(".txt").write_text(f"{text} 7")
    options = ("--valid", 0, "--test", 0, "--max-seconds", 6, "--language", language)
    assert run("data", "split", tmp_path / "talks", "--output-dir", tmp_path / "sets", *options).status == 0
    rows = read_data(tmp_path / "sets/train.jsonl")
    assert len(rows) > 3
    assert text.startswith(" ".join(row.text for row in rows))
    assert "has digits" in (tmp_path / "sets/left-out.tsv").read_text()


def test_label_keeps_confident_segments_and_marks_them(run, tmp_path):
    for name, least in (("all", 0), ("none", 1)):
        result = run("data", "label", EXAMPLE, "--output", tmp_path / f"{name}.jsonl", "--min-confidence", least)
        assert result.status == least
    (row,) = read_data(tmp_path / "all.jsonl")
    assert (row.text.startswith(OPENING), row.labelled_by) == (True, "bundled")
    assert not (tmp_path / "none.jsonl").exists()


def test_a_refused_split_leaves_nothing_in_the_way(run, refuses, tmp_path, clips):
    rows = [clip | {"speaker": "one"} for clip in clips] + [{"audio_filepath": "gone.wav", "text": "gone"}]
    arguments = ("data", "split", write_manifest(tmp_path / "a.jsonl", rows), "--output-dir", tmp_path / "sets")
    refuses(*arguments, saying="--ignore-speakers")
    assert run(*arguments, "--ignore-speakers").status == 0


def test_sets_beside_their_audio_move_with_it(run, tmp_path, clips):
    (tmp_path / "here").mkdir()
    rows = [clip | {"audio_filepath": shutil.copy(clip["audio_filepath"], tmp_path / "here")} for clip in clips]
    run("data", "split", write_manifest(tmp_path / "here/a.jsonl", rows), "--output-dir", tmp_path / "here/sets")
    (tmp_path / "here").rename(tmp_path / "there")
    assert run("data", "check", tmp_path / "there/sets/test.jsonl").status == 0
