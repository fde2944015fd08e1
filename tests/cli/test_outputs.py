import json
import shutil

import pytest

from deepspeech.recognize.formats import FORMATS
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, RATE, repeated, write_manifest, write_wav


def test_several_formats_and_a_saved_result_give_the_same_files(run, refuses, tmp_path):
    kinds = [option for kind in FORMATS if kind != "eaf" for option in ("--format", kind)]
    assert run("transcribe", EXAMPLE, *kinds, "--output-dir", tmp_path / "a").status == 0
    assert run("convert", tmp_path / "a/river.json", *kinds, "--output-dir", tmp_path / "b").status == 0
    files = [{path.name: path.read_text() for path in (tmp_path / name).iterdir()} for name in "ab"]
    assert (files[0], len(files[0])) == (files[1], len(FORMATS) - 1)
    assert files[0]["river.ctm"].split()[:2] + files[0]["river.ctm"].split()[4:5] == ["river", "1", "the"]
    refuses("transcribe", EXAMPLE, *kinds, saying="need --output-dir")
    refuses("convert", DEMO_VALID, saying="not one result")


def test_a_part_keeps_the_recordings_times(run, refuses, speech, tmp_path):
    path, period = write_wav(tmp_path / "a.wav", repeated(speech, 4, 6)), len(speech) / RATE + 6
    whole, part = (
        [
            word
            for segment in json.loads(run("transcribe", path, "--format", "json", *x).out)["segments"]
            for word in segment["words"]
        ]
        for x in ([], ["--start", f"0:{2 * period - 1}", "--end", 3 * period - 1])
    )
    expected = [word for word in whole if 2 * period - 1 < word["start"] < 3 * period - 1]
    assert [word["text"] for word in part] == [word["text"] for word in expected]
    assert [word["start"] for word in part] == pytest.approx([word["start"] for word in expected], abs=0.07)
    refuses("transcribe", path, "--start", 500, saying="before the start")
    refuses("transcribe", path, "--start", 5, "--end", 2, saying="before the end")


def test_align_takes_a_folder_of_pairs(run, tmp_path):
    for name in "abc":
        shutil.copy(EXAMPLE, tmp_path / f"{name}.wav")
    for name in ("a.txt", "b.lab"):
        (tmp_path / name).write_text(OPENING)
    status, _, err = run("align", tmp_path, "--format", "textgrid", "--output-dir", tmp_path / "out")
    assert (status, "c.txt: No such file" in err) == (1, True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.TextGrid", "b.TextGrid"]


def test_systems_are_compared_on_each_set(run, refuses, clips, tmp_path):
    sets = [write_manifest(tmp_path / f"{i}.jsonl", clips[i::2]) for i in range(2)]
    perfect = [
        {"audio_filepath": f"else/{x['audio_filepath'].stem}.mp3", "text": x["text"].upper() + "!"} for x in clips
    ]
    other = write_manifest(tmp_path / "other.jsonl", perfect)
    run("export", "--model", "bundled", "--lm", "none", "--output", tmp_path / "plain")
    models = ["--model", "bundled", "--model", tmp_path / "plain"]
    found = json.loads(
        run("evaluate", *sets, *models, "--hypotheses", other, "--json", "--utterances", tmp_path / "all.tsv").out
    )
    first, plain, given = found["results"]
    assert first["wer"] == json.loads(run("evaluate", *sets, "--json").out)["wer"] > given["wer"] == 0
    assert (first["settings"]["lm"], plain["settings"]["lm"], list(first["sets"])) == (
        "bundled",
        "none",
        list(map(str, sets)),
    )
    assert [x["wer"] for x in found["differences"]] == pytest.approx([plain["wer"] - first["wer"], -first["wer"]])
    assert found["differences"][1]["wer_interval"][1] < 0
    assert (tmp_path / "all.tsv").read_text().count("\n") == 1 + 3 * len(clips)
    assert "Model: bundled+" in run("evaluate", sets[0], *models, "--ensemble").out
    assert "Model: bundled" not in run("evaluate", sets[0], "--hypotheses", other).out
    refuses("transcribe", EXAMPLE, *models, saying="--ensemble")
