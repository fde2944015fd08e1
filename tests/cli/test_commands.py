import json
import lzma
import shutil
import subprocess
import sys

import numpy as np
import pytest

from deepspeech import Recognizer, lm
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, SENTENCES, encode, write_manifest, write_wav


def test_a_bad_file_is_one_line_and_the_rest_finish(run, tmp_path):
    (tmp_path / "notes.mp3").write_text("hello\n" * 999)
    status, out, err = run("transcribe", tmp_path / "gone.wav", tmp_path / "notes.mp3", EXAMPLE)
    assert (status, out.startswith(f"{EXAMPLE}\t{OPENING}")) == (1, True)
    missing, text = err.splitlines()
    assert "gone.wav: No such file" in missing
    assert "notes.mp3: not an audio" in text


def test_standard_input(tmp_path, speech):
    command = [sys.executable, "-m", "deepspeech", "transcribe", "-", "--format", "json"]
    done = subprocess.run(
        command, input=encode(tmp_path / "a.m4a", speech, "aac").read_bytes(), capture_output=True, check=True
    )
    assert json.loads(done.stdout)["segments"][0]["words"][1]["text"] == "old"


def test_outputs_never_overwrite_each_other_or_an_input(run, refuses, tmp_path, speech):
    inputs = [write_wav(tmp_path / f"{folder}/a.wav", speech) for folder in "xy"] + [
        encode(tmp_path / "a.mp3", speech, "mp3")
    ]
    assert run("transcribe", *inputs, "--format", "srt", "--output-dir", tmp_path / "out").status == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.mp3.srt", "a.wav-2.srt", "a.wav.srt"]
    named_like_a_result = shutil.copy(EXAMPLE, tmp_path / "b.txt")
    assert "never replaced" in run("transcribe", named_like_a_result, "--output-dir", tmp_path, "--overwrite").err
    assert named_like_a_result.read_bytes() == EXAMPLE.read_bytes()
    refuses("evaluate", tmp_path / "x", "--report", inputs[0], saying="must end in .html")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lm", "none", "--alpha", "1"], "none is in use"),
        (["--hotword-boost", "2"], "no hot word"),
        ([EXAMPLE, "--format", "srt"], "needs --output-dir"),
        (["--format", "doc"], "must be one of"),
        (["--device", "tpu"], "cpu, cuda"),
        (["--device", "cuda:99"], "GPU(s)"),
        (["--model", "tests/gone"], "no such model folder"),
        (["--lm", EXAMPLE], "not a language model"),
    ],
)
def test_options_that_cannot_work(refuses, options, cause):
    refuses("transcribe", EXAMPLE, *options, saying=cause)


def test_evaluate(run, tmp_path):
    def figures(*options):
        return json.loads(run("evaluate", DEMO_VALID, "--json", *options).out)

    hiss = np.random.default_rng(0).normal(0, 0.1, 48000)
    clean, noise = figures(), ("--noise", write_wav(tmp_path / "hiss.wav", hiss), "--snr", -5)
    words = clean["words"]
    assert clean["wer"] == (words["substitutions"] + words["insertions"] + words["deletions"]) / words["length"]
    assert clean["wer"] < figures("--lm", "none")["wer"]
    assert clean["cer"] < figures(*noise)["cer"] == figures(*noise)["cer"]


def test_the_report_keeps_text_as_text(run, tmp_path, speech):
    row = {
        "audio_filepath": write_wav(tmp_path / "<img src=x>.wav", speech),
        "text": "the young man",
        "speaker": "<script>",
    }
    data = write_manifest(tmp_path / "a.jsonl", [row, {"audio_filepath": "gone.wav", "text": "x"}])
    status, out, err = run("evaluate", data, "--report", tmp_path / "r.html")
    assert (status, "1 rows skipped" in out, "a.jsonl:2" in err) == (1, True, True)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<script" not in page
    assert "<img" not in page
    assert all(part in page for part in ("&lt;script&gt;", "<del>young</del>", "data:audio/mpeg"))


def test_lm_build_and_convert(run, refuses, tmp_path, pets_arpa):
    (tmp_path / "a.txt").write_text("\ufeff" + "\r\n".join(SENTENCES[:2]).upper(), "utf-8")
    (tmp_path / "b.xz").write_bytes(lzma.compress("\n".join(SENTENCES[2:]).encode()))
    assert (
        run("lm", "build", tmp_path / "a.txt", tmp_path / "b.xz", "--order", 3, "--output", tmp_path / "a.arpa").status
        == 0
    )
    assert (tmp_path / "a.arpa").read_text() == pets_arpa.read_text()
    assert run("lm", "convert", pets_arpa, "--output", tmp_path / "a.lm").status == 0
    assert lm.load(tmp_path / "a.lm").score("a cat") == lm.load(pets_arpa).score("a cat")
    refuses("lm", "build", tmp_path / "a.txt", "--output", tmp_path / "a.txt", saying="not replaced")
    (tmp_path / "b.xz").write_bytes((tmp_path / "b.xz").read_bytes()[:-20])
    refuses("lm", "build", tmp_path / "b.xz", "--output", tmp_path / "b.lm", saying="cut short")


def test_align(run, refuses, recognizer, tmp_path):
    text = recognizer.transcribe(EXAMPLE).text.replace("river", "rivér")
    (tmp_path / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:04,000\n<i>{text}</i>\n", "utf-8")
    for given in (text, tmp_path / "a.srt"):
        assert [line.split("\t")[-1] for line in run("align", EXAMPLE, given).out.splitlines()[1:]] == text.split()
    refuses("align", EXAMPLE, "gone.md", saying="No such file")


def test_tune_stores_weights_that_evaluate_reproduces(run, refuses, tmp_path):
    refuses("tune", DEMO_VALID, saying="--output")
    out = run("tune", DEMO_VALID, "--beam", 8, "--output", tmp_path / "m").out
    decoder = Recognizer(tmp_path / "m").decoder
    wer = json.loads(run("evaluate", DEMO_VALID, "--model", tmp_path / "m", "--beam", 8, "--json").out)["wer"]
    assert out.startswith(f"alpha {decoder.alpha:g}, beta {decoder.beta:g}: WER {wer:.2%}")
    assert (tmp_path / "m/tuning.png").read_bytes().startswith(b"\x89PNG")


def test_a_result_that_cannot_be_written_stops_no_other(run, tmp_path):
    fits, overflows = (
        shutil.copy(EXAMPLE, tmp_path / f"{letter * size}.wav") for letter, size in (("a", 250), ("b", 251))
    )
    status, _, err = run("transcribe", overflows, fits, "--format", "json", "--output-dir", tmp_path / "out")
    assert (status, err.count("error: ")) == (1, 1)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a" * 250 + ".json"]


def test_printed_names_are_paths_and_not_formulas(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "+1555  a.wav")
    assert run("transcribe", ".").out.startswith("./+1555  a.wav\t")


def test_tune_compares_a_new_language_model_with_the_folders_own(run, tmp_path):
    data = write_manifest(
        tmp_path / "a.jsonl", [{"audio_filepath": EXAMPLE, "text": Recognizer().transcribe(EXAMPLE).text}]
    )
    (tmp_path / "a.txt").write_text("thee olde mann\nrivver wauter\n")
    run("lm", "build", tmp_path / "a.txt", "--output", tmp_path / "a.lm")
    folder = shutil.copytree(Recognizer().folder.path, tmp_path / "model")
    _, out, err = run("tune", data, "--model", folder, "--lm", tmp_path / "a.lm")
    assert ("from 0.00%" in out, "worse than before" in err) == (True, True)
