import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from deepspeech import InputError, Recognizer
from deepspeech.data import read_data
from deepspeech.data.checks import Rules
from deepspeech.data.clips import ClipReader
from deepspeech.data.sounds import describe
from deepspeech.data.subtitles import Script
from deepspeech.files import ASSETS
from deepspeech.folder import Settings
from deepspeech.recognize.alignment import align_tokens
from deepspeech.recognize.as_given import Token
from deepspeech.recognize.emissions import Emissions
from deepspeech.tools.labelling import cut_long_rows
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, RATE, spoken, write_manifest, write_wav

UNSPOKEN = "purple jellyfish quickly vanish beyond the gloomy archipelago"


@pytest.fixture(scope="module")
def lecture(tmp_path_factory, recognizer, speech):
    """A recording, its text, and the spans of the three passages that the text leaves out."""
    others = [ClipReader().read(row) for row in read_data(DEMO_VALID)[:6]]
    asides = [np.concatenate(others[i : i + 2]) for i in (0, 2, 4)]
    parts = [asides[0], speech, asides[1], speech, speech, asides[2]]
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    path = write_wav(tmp_path_factory.mktemp("lecture") / "a.wav", np.concatenate(parts))
    said = recognizer.transcribe(speech).text
    return path, f"{said} {said} {UNSPOKEN} {said}", [edges[i : i + 2] for i in (0, 2, 5)]


def test_align_skips_and_reports_audio_and_text(run, lecture):
    path, text, asides = lecture
    status, out, err = run("align", path, text, "--format", "json", "--language", "en")
    result = json.loads(out)
    assert (status, result["text"]) == (0, text.replace(UNSPOKEN + " ", ""))
    assert [passage["text"] for passage in result["unspoken"]] == [UNSPOKEN]
    assert np.array(result["untranscribed"]) == pytest.approx(np.array(asides), abs=0.7)
    assert (err.count("the text lacks the speech"), err.count(UNSPOKEN)) == (3, 1)


def test_no_row_is_made_of_untranscribed_speech(recognizer, lecture, tmp_path):
    path, text, asides = lecture
    whole = read_data(write_manifest(tmp_path / "a.jsonl", [{"audio_filepath": path, "text": text}]))
    rows, _ = cut_long_rows(whole, describe(whole), Rules("en", max_seconds=15), lambda: recognizer)
    usable = [row for row in rows if not row.problem]
    assert " ".join(row.text for row in usable) == text.replace(UNSPOKEN + " ", "")
    assert all(
        min(row.offset + row.duration, end) - max(row.offset, start) < 0.3 for row in usable for start, end in asides
    )
    assert len(rows) - len(usable) == 4


def test_another_recordings_text_is_refused(refuses):
    refuses("align", EXAMPLE, UNSPOKEN, saying="does not seem to say any")


def test_a_files_name_is_never_taken_for_words(recognizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my talk.txt", "talk.words", "river"):
        Path(name).write_text(OPENING)
    assert recognizer.align(EXAMPLE, Path("my talk.txt")).text == OPENING
    for name in ("my talk.txt", "talk.words", "gone.srt", str(tmp_path / "river")):
        with pytest.raises(InputError, match="a file's name"):
            recognizer.align(EXAMPLE, name)
    assert recognizer.align(EXAMPLE, "river").text == "river"


@pytest.mark.parametrize("apostrophe", ["'", ""])
def test_an_apostrophe_in_a_language_without_spaces(apostrophe):
    labels = ["", *"日ab", *apostrophe]
    piece = Emissions(0, 1, spoken(f"日a{apostrophe}b", labels))
    settings = Settings({"kind": "any"}, labels, 0.02)
    aligned = align_tokens([piece], [Token(x, [x]) for x in settings.alphabet.split("日a'b")], settings, 1, Script([]))
    assert [word.text for word in aligned.words] == ["日", "a'", "b"]


def test_tuned_weights_follow_the_language_model_by_any_path(tmp_path, monkeypatch):
    model = shutil.copytree(ASSETS / "english", tmp_path / "model")
    settings = json.loads((model / "model.json").read_text()) | {"alpha": 0.123, "beta": 1.5}
    (model / "model.json").write_text(json.dumps(settings))
    monkeypatch.chdir(tmp_path)
    decoder = Recognizer(model, f"model/../model/{settings['lm']}").decoder
    assert (decoder.alpha, decoder.beta) == (0.123, 1.5)
