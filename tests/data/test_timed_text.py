import re

import pytest

from deepspeech import InputError
from deepspeech.data.subtitles import spoken_text
from deepspeech.text import normalize


def subrip(*cues):
    return "".join(f"{i + 1}\n00:00:0{i},000 --> 00:00:0{i + 1},000\n{cue}\n\n" for i, cue in enumerate(cues))


def textgrid(**tiers):
    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 9\ntiers? <exists>\n'
    text += f"size = {len(tiers)}\nitem []:\n"
    for number, (name, said) in enumerate(tiers.items(), 1):
        text += f'item [{number}]:\nclass = "IntervalTier"\nname = "{name}"\nxmin = 0\nxmax = 9\n'
        text += f"intervals: size = {len(said)}\n"
        for i, words in enumerate(said):
            text += f'intervals [{i + 1}]:\nxmin = {i}\nxmax = {i + 1}.0\ntext = "{words}"\n'
    return text


GRID = textgrid(phones=["w", "ii"], sentence=["we go on"], words=["we", "sil", '""go""', "", "on", "and on"])
TEXTS = {
    "rolling": subrip("we go", "we go", "we go\non", "on", "on\nand on"),
    "growing": subrip("we", "we go", "we go on", "and", "and on"),
    "notes": subrip("(door slams)\nMary: we go", "[a long\nnote] on", "Mary: and&nbsp;on"),
    "textgrid": GRID,
    "short textgrid": GRID[:52] + re.sub(r"(?m)^.*= |^.*:\n|tiers\? ", "", GRID[52:]),
    "speakers' tiers": textgrid(ann=["we go", "", "and on"], bo=["", "on"], french=["on va", "x", "y"]),
    "subviewer": "0:00:01.000,0:00:02.000\nwe go on\n\n0:00:02.000,0:00:03.000\nand on\n",
    "copied": "0:01\nwe go on\n0:04\nand on\n",
    "substation": "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\i1}we go,\\Non and on\n",
    "ttml": '<tt xmlns="http://www.w3.org/ns/ttml"><head>x</head><body><div><p begin="10t" end="00:00:12:10">'
    'we go<br/>on</p><p begin="13s" dur="1s">and on</p></div></body></tt>',
}


@pytest.mark.parametrize("name", TEXTS)
def test_only_the_speech_is_left(name):
    assert normalize(spoken_text(TEXTS[name]), "en") == "we go on and on"


def test_what_is_said_twice_stays():
    assert spoken_text(subrip("no", "no", "no", "10:30\nyes")).split() == ["no", "no", "no", "10:30", "yes"]


@pytest.mark.parametrize(("text", "cause"), [(GRID[:-40], "cut short"), ('{"text": "we go"}', "JSON or XML")])
def test_other_markup_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        spoken_text(text)
