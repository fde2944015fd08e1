import json

import pytest

from deepspeech import InputError
from deepspeech.data import read_data
from deepspeech.data.alphabet import read_alphabet
from deepspeech.data.subtitles import spoken_text
from deepspeech.text import normalize
from tests.helpers import tone, write_wav

EXPECTED = [("clips/a.wav", "yes it is"), ("clips/b b.wav", "ça va")]
FILES = {
    "nemo.jsonl": '{"audio_filepath": "clips/a.wav", "text": "Yes, it is", "samples": 9}\n\n'
    '{"audio_filepath": "clips/b b.wav", "text": "ça va"}',
    "mozilla.csv": 'wav_filename,wav_filesize,transcript\nclips/a.wav,9,"yes, it is"\nclips/b b.wav,9,ça va\n',
    "excel.csv": "\ufeffMy recordings;;\r\n;;\r\nText;Notes; File Name \r\nyes, it is;;clips\\a.wav\r\n"
    ";;\r\nça va;x;clips\\b b.wav\r\n",
    "typed.csv": "path, text\nclips/a.wav, yes, it is\nclips/b b.wav, ça va",
    "voice.tsv": 'client_id\tpath\tsentence_id\tsentence\nx\ta.wav\t1\t"Yes, it is\ny\tb b.wav\t2\tça va"\n',
    "quoted.tsv": '"client_id"\t"path"\t"sentence"\n"x"\t"a.wav"\t"yes it is"\n"y"\t"b b.wav"\t"ça va"\n',
    "stray.tsv": 'path\ttext\nclips/a.wav\t"Yes, it is\nclips/b b.wav\tça va"\n',
    "bare.csv": "clips/a.wav,yes, it is\nclips/b b.wav,ça va\n",
    "bare.txt": "clips/a.wav|yes it is\nclips/b b.wav|ça va\n",
    "pytorch.csv": "clips/a.wav,clips/a.txt\nclips/b b.wav,clips/b b.txt\n",
    "pytorch.json": json.dumps(
        {
            "root_path": "clips",
            "samples": [{"wav_path": f"{n}.wav", "transcript_path": f"{n}.txt"} for n in ("a", "b b")],
        },
        indent=1,
    ),
}


@pytest.fixture
def folder(tmp_path):
    for name, text in EXPECTED:
        write_wav(tmp_path / name, tone(0.2)).with_suffix(".txt").write_text(f"\ufeff{text}\r\n", "utf-8")
    return tmp_path


def read(folder, name, text=None):
    if text is not None:
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_data(folder / name)


def pairs(folder, rows):
    assert not any(row.problem for row in rows)
    return [(row.audio.removeprefix(f"{folder}/"), normalize(row.text)) for row in rows]


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows(folder, name):
    assert pairs(folder, read(folder, name, FILES[name])) == EXPECTED


def test_a_text_file_beside_each_recording(folder):
    assert pairs(folder, read(folder, "clips")) == EXPECTED
    write_wav(folder / "clips/c.wav", tone(0.2))
    assert "c.txt: No such file" in read(folder, "clips")[2].problem


def test_librispeech(tmp_path):
    write_wav(tmp_path / "19/198/19-198-0000.flac", tone(0.2))
    (tmp_path / "19/198/19-198.trans.txt").write_text("19-198-0000 NORTHANGER ABBEY\n")
    (row,) = read_data(tmp_path)
    assert (row.audio[-16:], row.text, row.speaker) == ("19-198-0000.flac", "NORTHANGER ABBEY", "19")


def test_kaldi_never_runs_a_command(folder):
    (folder / "wav.scp").write_text(f"r1 clips/a.wav\nr2 touch {folder}/ran |\n")
    (folder / "segments").write_text("u1 r1 0.5 2\nu2 r2 0 1\n")
    (folder / "utt2spk").write_text("u1 ann\n")
    (folder / "text").write_text("u1 yes it is\nu2 no\n")
    good, piped = read_data(folder)
    assert (good.text, good.speaker, good.offset, good.duration) == ("yes it is", "ann", 0.5, 1.5)
    assert "never run" in piped.problem
    assert not (folder / "ran").exists()


def test_times(folder):
    text = "file;start;end;text\na.wav;1.000,5;1 001,75;x\na.wav;0:01:02.5;1:03;y\na.wav;3;2;z\n"
    comma, clock, backwards = read(folder, "a.csv", text)
    assert (comma.offset, comma.duration, clock.offset, clock.duration) == (1000.5, 1.25, 62.5, 0.5)
    assert (backwards.line, "ends must follow" in backwards.problem) == (4, True)


def test_a_bad_line_costs_only_itself(folder):
    rows = read(folder, "a.jsonl", FILES["nemo.jsonl"] + '\n{"audio_filepath": \n[1]\n{"text": "x"}')
    assert [row.line for row in rows if row.problem] == [4, 5, 6]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", 'path,text\na.wav,"yes\nb.wav,no"\n', r"a.csv:2: a quotation mark"),
        ("a.csv", "path,text\na.wav,ça".encode("cp1252"), "save it as UTF-8"),
        ("a.csv", "path,text\na.wav,x".encode("utf-16"), "save it as UTF-8"),
        ("a.csv", "x,y,z\na.wav,ann,yes\n", "no header row"),
        ("a.csv", "path,text,Text\na.wav,x,y\n", "two columns"),
        ("a.csv", "path,text\n", "no utterances"),
        ("a.csv", "path,start (ms),end (ms),text\na.wav,0,900,x\n", "give seconds"),
        ("a.csv", "path,StartTime (ms),EndTime (ms),text\na.wav,0,900,x\n", "give seconds"),
        ("a.csv", "path,start,duration_ms,text\na.wav,0,900,x\n", "give seconds"),
        ("a.csv", "path,text,notes\na.wav,hello, world,\n", "quote the text"),
        ("a.csv", "path,speaker\na.wav,ann\n", "no header row"),
        ("a.csv", "path,text\na.wav,#N/A\n", "spreadsheet's error"),
        ("a.xlsx", "PK", "workbook is damaged"),
        ("gone.csv", None, "No such file"),
    ],
)
def test_an_ambiguous_file_names_the_cause(folder, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, name, text)


def test_an_alphabet_can_list_a_joiner(tmp_path):
    (tmp_path / "a.txt").write_text("# Persian\n\u0645\n\u200c\n", "utf-8")
    assert read_alphabet(tmp_path / "a.txt") == ["", " ", "\u0645", "\u200c"]


@pytest.mark.parametrize(
    "text",
    [
        "no\nno, old man",
        '1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<font color="#ffff00">No\nno</font>\n\n'
        "2\n00:00:02,000 --> 00:00:03,000\nold&nbsp;man\n",
        "WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000 align:start\n \nno<00:00:01.500><c> no</c>\n\nNOTE 2\n\n"
        "next\n00:02.000 --> 00:03.000\nno no\n<v Ann>old<00:00:02.500><c> man</c>\n",
    ],
)
def test_subtitles_give_only_what_is_spoken(text):
    assert normalize(spoken_text(text), "en") == "no no old man"
