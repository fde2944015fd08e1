import numpy as np
import torch

from deepspeech.folder.tagger import EDGE
from deepspeech.text.marks import Mark
from deepspeech.training.punctuation.corpus import UNKNOWN, TextReader
from deepspeech.training.punctuation.training import with_edges
from deepspeech.transcript.tagger import Tagger


def test_text_becomes_spoken_words_with_their_labels(tmp_path):
    (tmp_path / "a.txt").write_text(
        '"Is it $5?" Mr. O\'Neil asked -- a well-known NASA man; I left\n\nthe end', "utf-8"
    )
    reader = TextReader("en")
    words, marks, cases = reader.read(tmp_path / "a.txt")
    shown = [list(reader.words)[word] + " ,.?"[mark].strip() for word, mark in zip(words, marks, strict=True)]
    assert " ".join(shown) == "is it five dollars? mr o'neil asked, a well known nasa man. i left. the end"
    assert cases.tolist() == [UNKNOWN, 0, 0, 0, UNKNOWN, 1, 0, 0, 0, 0, 2, 0, UNKNOWN, 0, 0, 0]


def test_edges_fall_only_at_the_ends_of_sentences():
    torch.manual_seed(0)
    targets = torch.eye(7)[torch.tensor([0, 0, Mark.PERIOD, 1, 0, Mark.QUESTION, 0, 0])][:, None].repeat(1, 300, 1)
    words, kept = with_edges(torch.arange(1, 9)[:, None].repeat(1, 300), targets)
    assert {tuple(row[row != EDGE][[0, -1]].tolist()) for row in words.T} == {(1, 8), (4, 8), (1, 3), (1, 6), (4, 6)}
    assert torch.equal(kept, targets * (words != EDGE)[..., None])


def test_a_teacher_marks_words_that_only_unpunctuated_text_has(run, tmp_path, monkeypatch):
    import transformers

    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "it", "ra", "po", "##ins", "##urs", "##s", "##y"]
    transformers.BertTokenizer({piece: i for i, piece in enumerate(vocabulary)}).save_pretrained(tmp_path / "bert")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 32}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(
        tmp_path / "bert"
    )
    monkeypatch.setattr("deepspeech.training.punctuation.training.TEACHER_RATE", 1e-2)
    rng = np.random.default_rng(0)
    (tmp_path / "marked.txt").write_text(" ".join(rng.choice(["it", "rains.", "pours,"], 15_000)))
    (tmp_path / "plain.txt").write_text(" ".join(rng.choice(["it", "poins", "raurs"], 5_000)))
    options = ["--teacher", tmp_path / "bert", "--unpunctuated", tmp_path / "plain.txt", "--output", tmp_path / "out"]
    options += ["--width", 32, "--depth", 1, "--epochs", 4, "--device", "cpu"]
    assert run("punctuate", "train", tmp_path / "marked.txt", *options).status == 0
    assert Tagger(tmp_path / "out").punctuate("it poins it raurs it it").lower() == "it poins. it raurs, it it."
