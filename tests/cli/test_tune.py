import shutil

import pytest

from deepspeech import Recognizer
from deepspeech.files import ASSETS
from tests.helpers import EXAMPLE, write_manifest


@pytest.fixture
def data(recognizer, tmp_path):
    return write_manifest(
        tmp_path / "a.jsonl", [{"audio_filepath": EXAMPLE, "text": recognizer.transcribe(EXAMPLE).text}]
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_a_result_that_is_no_worse_is_stored_in_the_model(run, data, tmp_path):
    (tmp_path / "a.txt").write_text("thee olde mann\nrivver wauter\n")
    run("lm", "build", tmp_path / "a.txt", "--output", tmp_path / "poor.lm")
    folder = shutil.copytree(ASSETS / "english", tmp_path / "model")
    poor = ("tune", data, "--model", folder, "--lm", tmp_path / "poor.lm")
    assert "unchanged" in run(*poor).err
    assert contents(folder) == contents(ASSETS / "english")

    assert run(*poor, "--output", tmp_path / "new").status == 0
    assert Recognizer(tmp_path / "new").lm_path.name == "poor.lm"
    assert run("tune", data, "--model", tmp_path / "new", "--lm", "bundled").status == 0
    assert Recognizer(tmp_path / "new").lm_path.name == "english.lm"


@pytest.mark.parametrize("name", ["deepspeech/assets/english", "deepspeech/assets/demo/../english", "link"])
def test_the_package_is_not_changed_under_any_name(refuses, data, tmp_path, monkeypatch, name):
    copy = shutil.copytree(ASSETS, tmp_path / "deepspeech/assets")
    (tmp_path / "link").symlink_to(copy / "english")
    monkeypatch.chdir(tmp_path)
    refuses("tune", data, "--model", name, saying="never changed")
