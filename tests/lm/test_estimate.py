import random
from collections import Counter, defaultdict

import numba
import numpy as np
import pytest

from deepspeech import InputError, lm
from deepspeech.lm.corpus import read_corpus, tokenize
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import START
from deepspeech.lm.tables import follow


@numba.njit
def query(tables, state, word):
    return follow(tables, state, word)


def zipf_sentences(count):
    rng, words = random.Random(0), [a + b + c for a in "abcdefgh" for b in "abcdefgh" for c in "abcdefghijklmnop"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=rng.randint(1, 9))) for _ in range(count)]


def textbook_kneser_ney(sentences, order):
    """Chen and Goodman's equations on dictionaries."""
    rows = [("<s>", *sentence.split(), "</s>") for sentence in sentences]
    raw = Counter(row[i : i + n] for row in rows for n in range(1, order + 1) for i in range(len(row) - n + 1))
    before = Counter(gram[1:] for gram in raw)
    counts = {gram: raw[gram] if len(gram) == order or gram[0] == "<s>" else before[gram] for gram in raw}
    del counts["<s>",]
    having, following = Counter((len(gram), count) for gram, count in counts.items()), defaultdict(dict)
    for gram, count in counts.items():
        n, k = len(gram), min(count, 3)
        y = having[n, 1] / (having[n, 1] + 2 * having[n, 2])
        following[gram[:-1]][gram[-1]] = count, k - (k + 1) * y * having[n, k + 1] / having[n, k]

    def probability(context, word):
        lower = probability(context[1:], word) if context else 1 / (len(following[()]) + 1)
        if not following[context]:
            return lower
        total, spare = map(sum, zip(*following[context].values(), strict=True))
        count, discount = following[context].get(word, (0, 0))
        return (count - discount + spare * lower) / total

    return probability


def test_probabilities_follow_the_equations():
    sentences = zipf_sentences(1600)
    model = from_arrays(lm.estimate(tokenize(["\n".join(sentences[:1500])]), 3))
    probability = textbook_kneser_ney(sentences[:1500], 3)
    for sentence in [*sentences[1450:], "unheard aaa"]:
        row = ("<s>", *sentence.split(), "</s>")
        expected = sum(np.log10(probability(row[max(i - 2, 0) : i], row[i])) for i in range(1, len(row)))
        assert model.score(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("order", "prune"), [(1, [0]), (4, [0]), (4, [0, 0, 1]), (3, [1, 2]), (6, [0, 1])])
def test_every_context_sums_to_one(order, prune):
    model = from_arrays(lm.estimate(tokenize(["\n".join(zipf_sentences(400))]), order, prune))
    for state in np.linspace(0, len(model.tables.suffix) - 1, 12).astype(int).tolist():
        logs = [query(model.tables, state, word)[0] for word in range(len(model.words)) if word != START]
        assert np.exp(logs).sum() == pytest.approx(1, abs=1e-5)


def test_sentences_shorter_than_the_order():
    model = from_arrays(lm.estimate(tokenize(["yes\nno\nyes"]), 5))
    assert model.score("yes") > model.score("no") > model.score("no no")


def test_text_is_normalized_and_blank_lines_are_ignored():
    messy, clean = tokenize(["<s> The  Cat! </s>\n\n--\n", "a DOG"]), tokenize(["the cat\na dog\n"])
    assert (messy.words, messy.tokens.tolist()) == (clean.words, clean.tokens.tolist())


@pytest.mark.parametrize(("order", "prune"), [(0, [0]), (2, [0, 0, 1]), (3, [1, 0]), (2, [9])])
def test_impossible_settings(order, prune):
    with pytest.raises(InputError):
        lm.estimate(tokenize(["a b c"]), order, prune)


def test_a_size_keeps_the_most_useful_and_still_sums_to_one():
    phrase, sentences = "aaz abz acz", zipf_sentences(3000)
    corpus = tokenize(["\n".join([*sentences, *[phrase] * 8])])
    ngrams = lm.estimate(corpus, 3, size=1500)
    assert 1400 < sum(len(level.word) for level in ngrams.levels) <= 1500
    model, whole = from_arrays(ngrams), from_arrays(lm.estimate(corpus, 3))
    assert model.score(phrase) == pytest.approx(whole.score(phrase), abs=0.3)
    for state in range(0, len(model.tables.suffix), 20):
        total = sum(np.exp(query(model.tables, state, word)[0]) for word in range(len(model.words)) if word != START)
        assert total == pytest.approx(1, abs=1e-4)
    with pytest.raises(InputError, match="cannot hold"):
        lm.estimate(corpus, 3, size=10)


def test_all_files_follow_one_languages_rules(tmp_path):
    (tmp_path / "terms.txt").write_text("fiat 500\n")
    (tmp_path / "prose.txt").write_text("the cat and the dog\n" * 50)
    words = read_corpus([tmp_path / "terms.txt", tmp_path / "prose.txt"]).words
    assert ("hundred" in words, "500" in words) == (True, False)
