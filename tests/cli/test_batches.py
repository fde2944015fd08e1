"""A batch finds every recording, replaces nothing unasked, and says what it leaves out."""

import os
from pathlib import Path

import pytest

from deepspeech import Recognizer, audio
from tests.helpers import EXAMPLE, OPENING, tone, write_wav


@pytest.mark.parametrize("output", ["shows", "text"])
def test_an_existing_file_is_skipped_and_the_rest_is_done(run, tmp_path, speech, output):
    for name in ("old", "new"):
        write_wav(tmp_path / f"shows/{name}.wav", speech)
    (folder := tmp_path / output).mkdir(exist_ok=True)
    (folder / "old.txt").write_text("mine")
    arguments = ("transcribe", tmp_path / "shows", "--output-dir", folder)
    status, _, err = run(*arguments)
    assert (status, err.count("\n"), "old.wav: skipped" in err) == (0, 1, True)
    assert ((folder / "old.txt").read_text(), (folder / "new.txt").read_text().startswith(OPENING)) == ("mine", True)
    assert run(*arguments).err.count("skipped") == 2
    assert run(*arguments, "--overwrite") == (0, "", "")
    assert (folder / "old.txt").read_text().startswith(OPENING)


def test_empty_and_unreadable_folders_are_named_and_end_nothing(run, refuses, tmp_path, speech, monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(path)

    for name in ("full/a.wav", "full/locked/b.wav"):
        write_wav(tmp_path / name, speech)
    (tmp_path / "empty").mkdir()
    (tmp_path / "full/nas").symlink_to("unmounted")
    monkeypatch.setattr(os, "scandir", scandir)
    status, out, err = run("transcribe", tmp_path / "empty", tmp_path / "full")
    assert (status, out.startswith(f"{tmp_path / 'full/a.wav'}\t{OPENING}")) == (1, True)
    assert all(part in err for part in ("empty: the folder holds no", "locked: Permission denied", "nas: the link"))
    refuses("transcribe", tmp_path / "empty", saying="holds no recordings")


@pytest.mark.parametrize("targets", [("nas/2023", "nas"), ("nas", "nas/2023")])
def test_links_that_overlap_give_each_recording_once(tmp_path, targets):
    recordings = [write_wav(tmp_path / f"nas/{year}/a.wav", tone(0.1)) for year in (2023, 2024)]
    (tmp_path / "in").mkdir()
    for name, target in zip("ab", targets, strict=True):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    assert sorted(path.resolve() for path in audio.find_recordings(tmp_path / "in")) == recordings


def test_a_manifest_that_appears_while_labelling_is_kept(run, tmp_path, monkeypatch):
    def transcribe_many(self, paths, real=Recognizer.transcribe_many):
        (tmp_path / "a.jsonl").write_text("another run's")
        return real(self, paths)

    monkeypatch.setattr(Recognizer, "transcribe_many", transcribe_many)
    assert run("data", "label", EXAMPLE, "--output", tmp_path / "a.jsonl", "--min-confidence", 0).status == 0
    assert (tmp_path / "a.jsonl").read_text() == "another run's"
    assert OPENING in (tmp_path / "a-2.jsonl").read_text()
