import gzip
import itertools
import random

import numpy as np
import pytest

from deepspeech import InputError, lm
from deepspeech.decode import BeamDecoder
from deepspeech.lm.corpus import tokenize
from tests.helpers import LABELS, SENTENCES, spoken

QUERIES = [*SENTENCES, "the the mat dog", "a zebra sat on the log", ""]


def scores(path):
    return [lm.load(path).score(sentence) for sentence in QUERIES]


@pytest.mark.parametrize("order", [2, 3, 4, 6])
def test_scores_equal_kenlms(tmp_path, order):
    kenlm, rng = pytest.importorskip("kenlm"), random.Random(order)
    sentences = [" ".join(rng.choices("abcdef", k=rng.randint(1, 9))) for _ in range(700)]
    lm.save(lm.estimate(tokenize(["\n".join(sentences[:500])]), order, [0, 1]), tmp_path / "a.arpa")
    ours, theirs = lm.load(tmp_path / "a.arpa"), kenlm.Model(str(tmp_path / "a.arpa"))
    for sentence in [*sentences[400:], "a z b"]:
        assert ours.score(sentence) == pytest.approx(theirs.score(sentence), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "bits"), [("a.lm", 32), ("a.lm", 16), ("a.lm", 8), ("a.arpa.gz", 32), ("a.arpa.xz", 32)]
)
def test_every_form_keeps_the_scores(tmp_path, pets_arpa, name, bits):
    lm.save(lm.estimate(tokenize(["\n".join(SENTENCES)]), 3), tmp_path / name, bits)
    assert scores(tmp_path / name) == pytest.approx(scores(pets_arpa), rel={32: 1e-6, 16: 1e-3, 8: 5e-3}[bits])


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Beginning of data mark: \\data\\\n\\1-grams:\np_1 wd_1\n\n" + text.replace("\t", "  "),
        lambda text: text.replace("\t0\n", "\n").replace("0\t<s>\t", "-99\t<s>\t").rstrip(),
        lambda text: text.replace("<unk>", "<UNK>").replace("0\t<s>\t", "-inf\t<s>\t"),
    ],
    ids=["windows", "cmu", "srilm", "markers"],
)
def test_dialects_of_arpa(tmp_path, pets_arpa, rewrite):
    (tmp_path / "a.lm.gz").write_bytes(gzip.compress(rewrite(pets_arpa.read_text()).encode()))
    assert scores(tmp_path / "a.lm.gz") == scores(pets_arpa)


def test_chunks_may_end_anywhere(pets_arpa, monkeypatch):
    expected = scores(pets_arpa)
    monkeypatch.setattr("deepspeech.lm.arpa.CHUNK", 7)
    assert scores(pets_arpa) == expected


def test_unigrams_with_no_markers(tmp_path):
    (tmp_path / "a.arpa").write_text("\\data\\\nngram 1=2\n\\1-grams:\n-3e-1 yes\n-.5 no\n\\end\\\n")
    assert lm.load(tmp_path / "a.arpa").score("yes no maybe") == pytest.approx(-100.8)


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda text: text[: len(text) // 2], "truncated"),
        (lambda text: text.replace("ngram 2=", "ngram 2=9999999999"), "of its"),
        (lambda text: text.replace("\tthe cat\t", "\tthe yak\t"), "unigrams lack"),
        (lambda text: text.replace("\tthe cat\t", "\tcat cat\t"), "'the cat' is not"),
        (lambda text: text.replace("\tthe cat\t", "\tthe dog\t"), "twice"),
        (lambda text: text.replace("\n-0.", "\nnan", 1), "not a 1-gram"),
        (lambda text: "the cat sat", "not a language model"),
    ],
)
def test_damaged_arpa(tmp_path, pets_arpa, rewrite, cause):
    (tmp_path / "a.arpa").write_text(rewrite(pets_arpa.read_text()))
    with pytest.raises(InputError, match=cause):
        lm.load(tmp_path / "a.arpa")


@pytest.mark.parametrize("name", ["a.lm", "a.arpa"])
def test_random_damage_is_refused_or_harmless(tmp_path, name):
    lm.save(lm.estimate(tokenize(["\n".join(SENTENCES)]), 3), tmp_path / name)
    whole, rng, refused = np.fromfile(tmp_path / name, np.uint8), np.random.default_rng(0), 0
    for trial in range(400):
        data = whole.copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        data.tofile(path := tmp_path / f"{trial}-{name}")
        try:
            assert BeamDecoder(LABELS, path).decode(spoken("the cat sat"))
        except InputError:
            refused += 1
    assert refused > 100


def test_a_newer_format_says_so(tmp_path):
    lm.save(lm.estimate(tokenize(["a b"]), 2), path := tmp_path / "a.lm")
    path.write_bytes(path.read_bytes().replace(b'version": 2', b'version": 9'))
    with pytest.raises(InputError, match="newer deepspeech"):
        lm.load(path)


def test_packing_keeps_numbers_over_16_bits(tmp_path):
    words = [a + b + c + d for a, b, c, d in itertools.product("abcdefghijklmnopq", repeat=4)]
    ngrams = lm.estimate(tokenize([" ".join(words)]), 4)
    for bits in (8, 32):
        lm.save(ngrams, tmp_path / f"{bits}.lm", bits)
    small, exact = (lm.load(tmp_path / f"{bits}.lm").tables for bits in (8, 32))
    for ours, theirs in zip(small, exact, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.05)
    assert (tmp_path / "8.lm").stat().st_size < 0.55 * (tmp_path / "32.lm").stat().st_size


def test_arpa_numbers_are_written_in_full(tmp_path):
    ngrams = lm.estimate(tokenize(["één twee drie vier vijf"]), 2)
    values = [0, -1e-9, -0.0000123, -0.5, -1, -1.234567, -10.0625, -999]
    ngrams.levels[0].logprob[:], ngrams.levels[0].backoff[:] = values, -np.array(values) / 2
    lm.save(ngrams, tmp_path / "a.arpa")
    lines = [line.split("\t") for line in (tmp_path / "a.arpa").read_text("utf-8").splitlines()[5:13]]
    assert [line[0] for line in lines] == ["0", "0", "-0.0000123", "-0.5", "-1", "-1.234567", "-10.0625", "-999"]
    assert lines[-1][1:] == ["één", "499.5"]
