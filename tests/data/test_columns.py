import numpy as np
import pytest

from deepspeech import InputError
from deepspeech.data import Utterance, read_data
from deepspeech.data.checks import Rules, find_problems
from deepspeech.data.clips import ClipReader
from deepspeech.data.jsonl import write_jsonl
from deepspeech.data.sounds import Sound, describe
from tests.helpers import RATE, encode, tone, write_manifest, write_wav


def table(folder, text):
    (folder / "a.csv").write_text(text)
    return read_data(folder / "a.csv")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("missing", [1, 30, 499, 500])
def test_missing_files_are_not_taken_from_the_working_directory(tmp_path, monkeypatch, missing):
    names = [f"wavs/{i}.wav" for i in range(500)]
    touch(tmp_path / "other", *names)
    touch(tmp_path / "own", "wavs/notes", *names[missing:])
    monkeypatch.chdir(tmp_path / "other")
    rows = table(tmp_path / "own", "".join(f"{name},a\n" for name in names))
    assert [row.audio for row in rows] == [str(tmp_path / "own" / name) for name in names]


def test_paths_start_where_most_are_found(tmp_path, monkeypatch):
    touch(tmp_path, "a.wav", "clips/a.wav", "clips/b.wav", "lists/x")
    assert table(tmp_path, "a.wav,a\nb.wav,b\n")[0].audio == str(tmp_path / "clips/a.wav")
    monkeypatch.chdir(tmp_path)
    assert table(tmp_path / "lists", "clips/gone.wav,a\nclips/b.wav,b\n")[1].audio == str(tmp_path / "clips/b.wav")


@pytest.mark.parametrize(
    "names",
    ["from,to", "From (s),To (s)", "tmin,tmax", "xmin,xmax", "onset,offset", "segment_start,segment_end", "t0,t1"],
)
def test_names_of_times(tmp_path, names):
    (row,) = table(tmp_path, f"path,{names},text\na.wav,1,2.5,a\n")
    assert (row.offset, row.duration) == (1, 1.5)


@pytest.mark.parametrize(
    "names", ["from_ms,to_ms", "tmin (ms),tmax (ms)", "onset,length", "segStartSample,segEndSample"]
)
def test_times_in_unknown_units(tmp_path, names):
    with pytest.raises(InputError, match="give seconds"):
        table(tmp_path, f"path,{names},text\na.wav,1,2,a\n")


def test_columns_about_other_things(tmp_path):
    (row,) = table(tmp_path, "path,from,to,channel,text\na.wav,Ann,Bo,Radio 4,a\n")
    assert (row.offset, row.channel, row.problem) == (None, None, "")


@pytest.mark.parametrize("names", ["start,end", "start,duration", "from,to"])
def test_a_blank_time_is_not_the_recordings_edge(tmp_path, names):
    rows = table(tmp_path, f"path,text,{names}\na.wav,a,1,2\na.wav,b,,2\na.wav,c,1,\na.wav,d,1\na.wav,e,,\nb.wav,f,,\n")
    assert ["blank" in row.problem for row in rows] == [False, True, True, True, True, False]


@pytest.mark.parametrize("names", [("1", "2"), ("0", "1"), ("A", "B"), ("Left", "right")])
@pytest.mark.parametrize("times", [",", "0,1"])
def test_each_row_gets_its_channel(tmp_path, names, times):
    sides = [tone(1, 300), tone(1, 700)]
    write_wav(tmp_path / "a.wav", np.stack(sides, 1))
    rows = table(tmp_path, "path,channel,start,end,text\n" + "".join(f"a.wav,{n},{times},a\n" for n in names))
    write_jsonl(rows, tmp_path / "b.jsonl")
    reader = ClipReader()
    for row, side in zip(read_data(tmp_path / "b.jsonl"), sides, strict=True):
        np.testing.assert_allclose(reader.read(row), side, atol=1e-3)
    assert "no channel 3" in describe([rows[0]._replace(channel=3)])[0].problem


def test_nemo_counts_channels_from_0(tmp_path):
    rows = [{"audio_filepath": "a.wav", "text": "a", "channel_selector": 1}]
    assert read_data(write_manifest(tmp_path / "a.jsonl", rows))[0].channel == 2


def test_half_an_mp3_is_unusable(tmp_path):
    whole = encode(tmp_path / "a.mp3", tone(10), "libmp3lame", RATE).read_bytes()
    (tmp_path / "b.mp3").write_bytes(whole[: len(whole) // 2])
    spans = [("a.mp3", None, None), ("b.mp3", None, None), ("b.mp3", 1, None), ("b.mp3", 1, 2)]
    sounds = describe([Utterance(str(tmp_path / name), "a", "", offset=a, duration=b) for name, a, b in spans])
    assert ["missing" in sound.problem for sound in sounds] == [False, True, True, False]


def test_an_mp3_that_states_no_length_is_held_to_its_rows(tmp_path):
    rows = table(tmp_path, "path,duration,text\na.mp3,10,a\nb.mp3,5.4,a\nc.mp3,5000,a\n")
    assert list(find_problems(rows, [Sound(5, i) for i in range(3)], Rules(None))) == [0]


def test_a_missing_number_is_no_name(tmp_path):
    rows = table(tmp_path, "path,from,to,text\na.wav,1,2,a\nb.wav,n/a,2,a\nc.wav,NaN,NaN,a\n")
    assert [bool(row.problem) for row in rows] == [False, True, True]


def test_speaker_labels_are_dropped(tmp_path):
    rows = table(tmp_path, "a.wav,Mary: yes\nb.wav,JOHN: NO\n")
    assert [row.text for row in rows] == ["yes", "NO"]
    rows = table(tmp_path, "path,speaker,text\na.wav,ann,Ann: yes\nb.wav,bo,Paris: a city\nc.wav,bo,no\n")
    assert [row.text for row in rows] == ["yes", "Paris: a city", "no"]
