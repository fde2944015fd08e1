import pytest

from deepspeech.data.alphabet import read_alphabet
from deepspeech.lm.corpus import tokenize
from deepspeech.training.config import Data
from deepspeech.training.corpus import load_corpora
from tests.helpers import write_manifest

SAID = "ka:ta n!a ka' ta˥"


@pytest.mark.parametrize(
    "layout", ["a\nb\nc\n:\n'\n", "A, B, C, :, ’", "abc:'", "a-c : ʼ", '["_", "<unk>", "a", "b", "c", ":", "\'", " "]']
)
def test_layouts(tmp_path, layout):
    (tmp_path / "a.txt").write_text(layout, "utf-8")
    assert read_alphabet(tmp_path / "a.txt") == ["", " ", "'", ":", "a", "b", "c"]


def test_declared_characters_reach_the_sets_the_targets_and_the_language_model(run, tmp_path, clips):
    (alphabet := tmp_path / "a.txt").write_text("a k n t : ! ' ˥", "utf-8")
    data = write_manifest(tmp_path / "a.jsonl", [clip | {"text": f"{SAID}. [a dog]"} for clip in clips[:10]])
    removed = run("data", "check", data).out.partition("Removed")[2]
    assert all(piece in removed for piece in (": COLON: 10 time", "! EXCL", "' APOS", "[a dog]: 10 time"))
    assert "COLON" not in run("data", "check", data, "--alphabet", alphabet).out
    assert run("data", "split", data, "--output-dir", tmp_path, "--alphabet", alphabet).status == 0
    sets = Data(train=[str(tmp_path / "train.jsonl")], valid=[str(tmp_path / "valid.jsonl")], alphabet=str(alphabet))
    corpora = load_corpora(sets, tmp_path, [], 0.02, None)
    assert {*corpora.train.texts, *corpora.valid.texts} == {SAID}
    assert set(SAID.split()) <= set(tokenize([SAID], False, "und", corpora.languages[0].symbols).words)


def test_a_click_on_a_line_of_its_own_is_a_letter(run, tmp_path):
    (tmp_path / "letters.txt").write_text("a\nk\n|\n||\n:\n")
    (tmp_path / "text.txt").write_text("ka:ka ||a\n")
    options = ["--alphabet", tmp_path / "letters.txt", "--output", tmp_path / "a.arpa"]
    assert run("lm", "build", tmp_path / "text.txt", *options).status == 0
    assert "ka:ka ||a" in (tmp_path / "a.arpa").read_text()
