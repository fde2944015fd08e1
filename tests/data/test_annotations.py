import shutil
import zipfile

import pytest
from praatio import textgrid
from pympi import Eaf

from deepspeech import InputError
from deepspeech.data import read_data
from tests.helpers import EXAMPLE, OPENING

SAID = [(0.0, 2.4, "the old man"), (2.5, 4.3, 'čau, "water"')]


@pytest.fixture
def folder(tmp_path):
    shutil.copy(EXAMPLE, tmp_path / "talk.wav")
    return tmp_path


def write_grid(path, kind="long_textgrid", **tiers):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 4.3))
    grid.save(str(path), kind, includeBlankSpaces=True)
    return path


def write_eaf(path, translation=None, said=SAID):
    eaf = Eaf()
    eaf.add_linked_file("file:///C:/Users/me/talk.wav", mimetype="audio/x-wav")
    eaf.add_tier("tx", part="Anna")
    for start, end, text in said:
        eaf.add_annotation("tx", round(1000 * start), round(1000 * end), text)
    if translation:
        eaf.add_linguistic_type("free", "Symbolic_Association", timealignable=False)
        eaf.add_tier(translation, "free", "tx")
        eaf.add_ref_annotation(translation, "tx", 1000, "le vieil homme")
    eaf.to_file(path)
    return path


def spans(*sources):
    rows = read_data(*sources)
    assert {(row.audio.rpartition("/")[2], row.problem) for row in rows} == {("talk.wav", "")}
    return [(row.offset, round(row.offset + row.duration, 3), row.text) for row in rows]


@pytest.mark.parametrize(("kind", "encoding"), [("long_textgrid", "utf-16"), ("short_textgrid", "utf-8-sig")])
def test_a_textgrid_gives_a_row_for_each_interval(folder, kind, encoding):
    path = write_grid(folder / "talk.TextGrid", kind, speech=SAID, words=[(0, 1, "the")], gloss=SAID)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert spans(path) == spans(folder) == SAID


def test_elan_follows_its_media_and_names_the_speaker(folder):
    path = write_eaf(folder / "session 1.eaf", "Free translation")
    assert spans(path) == spans(folder) == SAID
    assert read_data(path)[0].speaker == "Anna"
    assert spans(f"{path}#Free*") == [(0, 2.4, "le vieil homme")]
    (folder / "talk.wav").unlink()
    with pytest.raises(InputError, match=r"put talk\.wav or"):
        read_data(path)


def test_a_translation_is_never_guessed(folder):
    empty = [(start, end, "") for start, end, _ in SAID]
    for path in (write_eaf(folder / "a.eaf", "French"), write_eaf(folder / "b.eaf", "French", empty), folder):
        with pytest.raises(InputError, match=r"add #TIER .* French \('le vieil homme'\)"):
            read_data(path)
    with pytest.raises(InputError, match="no tier 'ty'"):
        read_data(f"{folder}/a.eaf#ty")
    assert spans(f"{folder}/a.eaf#tx") == SAID


def test_speakers_take_turns_on_their_own_tiers(folder):
    rows = read_data(write_grid(folder / "talk.TextGrid", Anna=SAID[:1], Ben=SAID[1:]))
    assert [row.speaker for row in rows] == ["talk/Anna", "talk/Ben"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("talk.en.srt", "1\n00:00:00,000 --> 00:00:02,400\nthe <i>old</i>\nman\n\n"
                        '2\n00:00:02,500 --> 00:00:04,300\nčau, "water"\n'),
        ("talk.vtt", 'WEBVTT\n\n00:00.000 --> 00:02.400\nthe old man\n\nid\n00:02.500 --> 00:04.300\nčau, "water"\n'),
        ("talk.Table", 'tmin\ttier\ttext\ttmax\n0\tA\tthe old man\t2.4\n2.5\tA\tčau, "water"\t4.3\n'),
        ("talk.txt", "tx\t\t00:00:00.000\t0.0\t00:00:02.400\t2.4\tthe old man\n"
                     'tx\t\t00:00:02.500\t2.5\t00:00:04.300\t4.3\tčau, "water"\n'),
        ("talk.txt", 'tx\t0\t2400\t2400\tthe old man\ntx\t2500\t4300\t1800\tčau, "water"\n'),
        ("talk.csv", '"Begin Time - msec","End Time - msec","tx","gloss"\n0,2400,"the old man","x"\n'
                     '2500,4300,"čau, ""water""",""\n'),
    ],
)  # fmt: skip
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_subtitles_and_exported_tables(folder, name, text, encoding):
    (folder / name).write_text(text, encoding)
    assert spans(folder / name) == SAID


def write_ods(path, **sheets):
    def cell(x):
        kind = f'office:value-type="float" office:value="{x}"' if isinstance(x, float) else 'office:value-type="string"'
        return f"<table:table-cell {kind}><text:p>{x}</text:p></table:table-cell>"

    def table(name, rows):
        cells = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{cells}</table:table>'

    names = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    tables = "".join(map(table, sheets, sheets.values()))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", f"<office:document-content {names}>{body}</office:document-content>")
    return path


def test_a_workbook(folder):
    sheet = [["My corpus"], ["File", "Start", "End", "Text"], *(["talk.wav", *row] for row in SAID)]
    assert spans(write_ods(folder / "a.ods", notes=[["hello"]], train=sheet)) == SAID
    with pytest.raises(InputError, match="It has train, test"):
        read_data(write_ods(folder / "a.ods", train=sheet, test=sheet[:3]))
    assert spans(f"{folder}/a.ods#test") == SAID[:1]


@pytest.mark.parametrize("kind", ["eaf", "TextGrid"])
def test_results_are_annotations_that_read_back(run, folder, kind):
    assert run("transcribe", folder / "talk.wav", "--format", kind, "--output-dir", folder).status == 0
    ((_, _, text),) = spans(folder / f"talk.{kind}")
    assert text.startswith(OPENING)
    assert [word for *_, word in spans(f"{folder}/talk.{kind}#words")] == text.split()


@pytest.mark.parametrize("name", ["talk.eaf", "talk.TextGrid"])
def test_empty_intervals_are_filled_in_a_new_file(run, refuses, folder, name):
    said = [(0.0, 2.4, ""), SAID[1]]
    path = (
        write_eaf(folder / name, "ft", said)
        if "eaf" in name
        else write_grid(folder / name, tx=[(2.4, 4.3, SAID[1][2])])
    )
    before = path.read_bytes()
    refuses("transcribe", path, saying="--output-dir")
    run("transcribe", path, "--output-dir", folder, "--overwrite")
    assert run("transcribe", path, "--output-dir", folder / "new").status == 0
    shutil.copy(EXAMPLE, folder / "new/talk.wav")
    first, second = spans(folder / "new" / name)
    assert (first[2][:18], second[2], path.read_bytes()) == (OPENING[:18], SAID[1][2], before)
