import pytest

from deepspeech.errors import InputError
from deepspeech.hybrid.dictionary import as_text, normalized, read_dictionary
from deepspeech.text import normalize

READ = {"read": [("R", "IY1", "D"), ("R", "EH1", "D")], "it's": [("IH1", "T", "S")]}


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "words.dict").write_bytes(text.encode(encoding))
    return normalized(read_dictionary(path), normalize)


@pytest.mark.parametrize(
    "text",
    [
        ";;; # CMUdict 0.7b\nREAD  R IY1 D\nREAD(1)  R EH1 D\nIT'S  IH1 T S\n",
        "read R IY1 D\nread(2) R EH1 D # past\n\nit's IH1 T S",
        "read\tR IY1 D\r\nread\tR EH1 D\r\nread\tR EH1 D\r\nit’s\tIH1 T S\r\n<unk>\tspn\r\n",
        "read\t0.99\t0.06\t1.0\t1\tR IY1 D\nread\t1\tR EH1 D\nit's\t5E-01\tIH1 T S\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_format_gives_the_same_words(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == READ


def test_what_is_written_reads_back(tmp_path):
    dictionary = {"même": [("m", "ɛ", "m")], "deux": [("d", "2")], "y": [("1",), ("1", "j")], **READ}
    assert read(tmp_path, as_text(dictionary | {"a,b": [("a", ",", "b")]})) == dictionary


def test_an_entry_with_marks_yields_to_the_plain_word(tmp_path):
    assert read(tmp_path, "in. IH1 N CH\nin IH0 N\nmr. M IH1 S\n") == {"in": [("IH0", "N")], "mr": [("M", "IH1", "S")]}


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("dog", "'dog' has no phones"),
        ("dog\t0.5", "'dog' has no phones"),
        ("hot dog\tHH AA T D AO G", "'hot dog' is not one word"),
        ("dog D AO G, D AA G", "'G,' is not a phone"),
        ("dog\tn/a\t0.5\tD AO G", "'0.5' is not a phone"),
        ("dog,D AO G", "this looks like CSV"),
        ('"dog"\t"D AO G"', "this looks like CSV"),
        ("dog" + " D" * 101, "'dog' has over 100 phones"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, saying):
    with pytest.raises(InputError, match=f"words.dict, line 3: {saying}"):
        read(tmp_path, f"cat K AE T\n\n{line}\n")


def test_an_empty_dictionary_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no words"):
        read(tmp_path, ";;; nothing\n")
