import json
import re

import pysubs2
import pytest

from deepspeech import Recognizer
from deepspeech.data.subtitles import read_script
from deepspeech.recognize.as_given import tokens_of
from deepspeech.recognize.formats import FORMATS
from deepspeech.text import normalize
from deepspeech.text.alphabet import Alphabet
from tests.helpers import EXAMPLE, LABELS

TEXT = "The old man walked down to the River in the morning, and looked at the water."
SUBRIP = """1
00:01:00,000 --> 00:01:01,000
[birds]

2
00:01:02,000 --> 00:01:04,000
JOHN: The <i>old</i> man walked down to the
River

3
00:01:05,000 --> 00:01:06,000
in the morning, & looked at the water.
"""


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_has_the_words_as_given(run, kind):
    out = run("align", EXAMPLE, TEXT, "--format", kind).out
    assert all(word in out for word in TEXT.split())
    assert "River" not in run("align", EXAMPLE, TEXT, "--format", kind, "--spoken").out


def test_times_are_those_of_the_spoken_words(recognizer):
    given, plain = Recognizer("bundled").align(EXAMPLE, TEXT), recognizer.align(EXAMPLE, TEXT)
    assert given.text == TEXT
    assert [(word.start, word.end) for word in given.words] == [(word.start, word.end) for word in plain.words]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In 1984 , 1984 people came", {"In": 1, "1984 ,": 3, "1984": 6, "people": 1, "came": 1}),
        ("« Oui ! » [rires] dit-il", {"« Oui ! »": 1, "[rires] dit-il": 2}),
        ('He said " go " — twice', {"He": 1, "said": 1, '" go " —': 1, "twice": 1}),
    ],
)
def test_each_token_owns_its_spoken_words(text, expected):
    tokens = tokens_of(read_script(text), Alphabet(LABELS), lambda part: normalize(part, "en"))
    assert {token.text: len(token.spoken) for token in tokens} == expected


@pytest.mark.parametrize(
    "text",
    [
        "It cost $4.2 billion in all.",
        "ANNA: She [really] left {sighs}",
        "About 2 1/2 cups, or 5 %",
        "猫は、AI が好き。",
    ],
)
def test_tokens_lose_no_character_and_no_word(text):
    alphabet = Alphabet(LABELS if text.isascii() else ["", "猫"])
    tokens = tokens_of(read_script(text), alphabet, lambda part: normalize(part, "en"))
    assert alphabet.join(token.text for token in tokens) == text
    assert [word for token in tokens for word in token.spoken] == alphabet.split(normalize(text, "en"))


@pytest.mark.parametrize("kind", ["srt", "vtt", "ass", "ttml"])
def test_subtitles_are_retimed_and_keep_their_cues(run, refuses, tmp_path, kind):
    given = pysubs2.SSAFile.from_string(SUBRIP)
    given.save(path := tmp_path / f"given.{kind}")
    words = json.loads(run("align", EXAMPLE, path, "--format", "json").out)["segments"][0]["words"]
    out = run("align", EXAMPLE, path, "--format", "srt").out
    retimed = pysubs2.SSAFile.from_string(out)
    assert [cue.plaintext for cue in retimed] == [cue.plaintext for cue in given]
    assert kind == "ttml" or "<i>old</i>" in out
    assert retimed[0].start < 1000
    assert retimed[2].start == round(1000 * words[8]["start"]) > retimed[1].end
    refuses("align", EXAMPLE, path, "--format", "srt", "--lines", 1, saying="keep their own")


def test_webvtt_keeps_all_but_its_times(run, tmp_path):
    given = "WEBVTT\n\nNOTE hm\n\nfirst\n01:02.000 --> 01:04.000 line:10%\n<v Anna><b>" + TEXT + "</b>\n"
    (tmp_path / "a.vtt").write_text(given)
    out = run("align", EXAMPLE, tmp_path / "a.vtt", "--format", "vtt").out
    assert re.sub(r"00:00:00\.\d+ --> 00:00:04\.\d+", "01:02.000 --> 01:04.000", out) == given


def test_layout_options_reach_the_subtitles(run, refuses):
    out = run("align", EXAMPLE, TEXT, "--format", "srt", "--lines", 1, "--line-length", 30).out
    assert all(len(cue.text) <= 30 and "\\N" not in cue.text for cue in pysubs2.SSAFile.from_string(out))
    refuses("transcribe", EXAMPLE, "--lines", 1, saying="is for subtitles")
    refuses("transcribe", EXAMPLE, "--format", "srt", "--reading-speed", "nan", saying="reading speed")
