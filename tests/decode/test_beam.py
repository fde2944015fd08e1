import math
from collections import defaultdict
from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import InputError, lm
from deepspeech.decode import BeamDecoder, greedy
from deepspeech.decode.beam import UNKNOWN_LETTER, unknown_word
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.formats import from_arrays
from deepspeech.lm.ngrams import LN10, UNKNOWN
from tests.helpers import LABELS, SENTENCES, spoken

SMALL = ["a", " ", "", "b"]
SMALL_LM = from_arrays(lm.estimate(tokenize(["a ab b\nab ab a\nb aab\na a b\nba"]), 3))
UNPRUNED = {"beam": 1, "nbest": 5000, "beam_threshold": math.inf, "label_threshold": math.inf}


def random_output(seed, frames, labels):
    logits = np.random.default_rng(seed).normal(0, 2.5, (frames, labels))
    return (logits - np.log(np.exp(logits).sum(1, keepdims=True))).astype(np.float32)


def enumerate_texts(log_probs):
    masses = defaultdict(float)
    for path in product(range(len(SMALL)), repeat=len(log_probs)):
        text = " ".join("".join(SMALL[label] for label, _ in groupby(path)).split())
        masses[text] += math.exp(sum(float(row[label]) for row, label in zip(log_probs, path, strict=True)))
    return {text: math.log(mass) for text, mass in masses.items()}


def lm_score(text):
    unknown = [word for word in text.split() if word not in SMALL_LM]
    spelling = sum(
        unknown_word(SMALL_LM) + UNKNOWN_LETTER * len(word) - SMALL_LM.tables.logprob[UNKNOWN] for word in unknown
    )
    return SMALL_LM.score(text) * LN10 + spelling


@given(st.integers(0, 10**6), st.integers(0, 6), st.floats(0, 2), st.floats(-2, 3), st.booleans())
def test_without_pruning_the_search_is_exact(seed, frames, alpha, beta, with_lm):
    log_probs = random_output(seed, frames, len(SMALL))
    expected = enumerate_texts(log_probs)
    found = BeamDecoder(SMALL, SMALL_LM if with_lm else None, alpha=alpha, beta=beta, **UNPRUNED).decode(log_probs)
    assert sorted(hypothesis.text for hypothesis in found) == sorted(expected)
    assert all(better.score >= worse.score for better, worse in pairwise(found))
    for hypothesis in found:
        acoustic, language = expected[hypothesis.text], with_lm * lm_score(hypothesis.text)
        total = acoustic + alpha * language + beta * len(hypothesis.text.split())
        scores = (hypothesis.acoustic_score, hypothesis.lm_score, hypothesis.score)
        assert scores == pytest.approx((acoustic, language, total), abs=1e-3)


@given(st.integers(0, 10**6))
def test_only_whole_hot_phrases_change_a_score(seed):
    log_probs = random_output(seed, 6, len(SMALL))
    expected = enumerate_texts(log_probs)
    for found in BeamDecoder(SMALL, hotwords=["ab", "b a"], hotword_boost=1.5, **UNPRUNED).decode(log_probs):
        words = found.text.split()
        matches = words.count("ab") + list(pairwise(words)).count(("b", "a"))
        assert found.score == pytest.approx(expected[found.text] + 2 * 1.5 * matches, abs=1e-3)


@given(st.integers(0, 10**6), st.lists(st.integers(0, 80), max_size=5))
def test_chunks_give_the_result_of_the_whole(seed, cuts):
    log_probs, decoder = random_output(seed, 80, len(SMALL)), BeamDecoder(SMALL, SMALL_LM, beam=5, nbest=3)
    stream = decoder.stream()
    for chunk in np.split(log_probs, sorted(cuts)):
        stream.feed(chunk)
        stream.hypotheses()
    assert stream.hypotheses() == decoder.decode(log_probs)


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_word_times_never_run_backwards(seed, beam):
    best = BeamDecoder(SMALL, SMALL_LM, beam=beam).decode(random_output(seed, 120, len(SMALL)))[0]
    times = [0, *(time for word in best.words for time in (word.start, word.end)), 120]
    assert times == sorted(times)
    assert " ".join(word.text for word in best.words) == best.text


def test_times_and_confidence(pets_arpa):
    words = BeamDecoder(LABELS, pets_arpa).decode(spoken([*"a ", {"c": 0.4, "r": 0.5}, *"at sat"]))[0].words
    assert [(word.start, word.end) for word in words] == [(0, 1), (4, 9), (12, 17)]
    assert 0 < words[1].confidence < words[0].confidence <= 1


def test_the_language_model_mends_a_letter(pets_arpa):
    log_probs = spoken([*"the ", {"c": 0.2, "k": 0.7}, *"at"])
    assert greedy(log_probs, LABELS) == BeamDecoder(LABELS).decode(log_probs)[0].text == "the kat"
    assert BeamDecoder(LABELS, pets_arpa).decode(log_probs)[0].text == "the cat"


def test_unknown_words_are_spelled_and_kept_apart(pets_arpa):
    log_probs = spoken([*"the zyx", {" ": 0.7, "": 0.3}, *"quib sat"], sure=0.99999)
    assert BeamDecoder(LABELS, pets_arpa).decode(log_probs)[0].text == "the zyx quib sat"


def test_a_hot_word_that_the_language_model_lacks(pets_arpa):
    log_probs = spoken([*"the ", {"c": 0.012, "k": 0.98}, "a", {"t": 0.012, "z": 0.98}, *" sat"])
    assert BeamDecoder(LABELS, pets_arpa).decode(log_probs)[0].text == "the cat sat"
    assert BeamDecoder(LABELS, pets_arpa, hotwords=["Kaz!"]).decode(log_probs)[0].text == "the kaz sat"


def test_no_boost_puts_a_word_in_silence(pets_arpa):
    decoder = BeamDecoder(LABELS, pets_arpa, hotwords=["cat", "hello world"], hotword_boost=10)
    assert decoder.decode(spoken([""] * 100, sure=0.99))[0].text == ""


def test_letter_case_need_not_match(tmp_path, pets_arpa):
    (tmp_path / "upper.arpa").write_text(pets_arpa.read_text().replace("cat", "CAT").replace("the", "The"))
    log_probs = spoken([*"the ", {"c": 0.2, "k": 0.7}, *"at"])
    expected = BeamDecoder(LABELS, pets_arpa).decode(log_probs)[0]
    assert BeamDecoder(LABELS, tmp_path / "upper.arpa").decode(log_probs)[0] == expected
    assert BeamDecoder([label.upper() for label in LABELS], pets_arpa).decode(log_probs)[0].text == "THE CAT"


def test_a_character_model_for_a_large_alphabet_with_no_space():
    labels = ["", *(chr(0x4E00 + i) for i in range(5000))]
    a, b, c, d = labels[1], labels[2], labels[4000], labels[4001]
    model = from_arrays(lm.estimate(tokenize([f"{a}{b}{c}\n{a}{b}{c}\n{d}{a}"], characters=True), 3))
    best = BeamDecoder(labels, model).decode(spoken([a, b, {c: 0.3, d: 0.6}], labels))[0]
    assert [word.text for word in best.words] == [a, b, c]
    assert best.lm_score == pytest.approx(model.score(f"{a} {b} {c}") * LN10, abs=1e-4)


def test_long_input_wide_beams_and_batches(pets_arpa):
    text = " ".join(SENTENCES * 100)
    assert BeamDecoder(LABELS, pets_arpa).decode(spoken(text))[0].text == text
    batch = BeamDecoder(LABELS, pets_arpa, beam=8000).decode_batch([spoken(s, sure=0.9) for s in SENTENCES], threads=2)
    assert [hypotheses[0].text for hypotheses in batch] == SENTENCES


def test_logits_one_hot_scores_and_no_frames(pets_arpa):
    decoder, log_probs = BeamDecoder(LABELS, pets_arpa), spoken("a dog")
    assert decoder.decode(log_probs + 7)[0].score == pytest.approx(decoder.decode(log_probs)[0].score, abs=1e-3)
    assert decoder.decode(np.where(log_probs > -1, 0, -np.inf))[0].text == "a dog"
    assert decoder.decode(log_probs[:0])[0].text == ""


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        (np.full((3, 29), np.nan), "NaN"),
        (np.zeros((3, 28)), "column for each label"),
        (np.zeros((1, 3, 29)), "column for each label"),
        (np.full((3, 29), -np.inf), "probability of zero"),
        (np.full((3, 29), 1 / 29), "are probabilities"),
    ],
)
def test_bad_scores(scores, cause):
    with pytest.raises(InputError, match=cause):
        BeamDecoder(LABELS).decode(scores)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (["", " ", *"абв"], {}, "shares no words"),
        (["", *"catdog"], {}, "--characters"),
        (LABELS[1:], {}, "exactly one"),
        (LABELS, {"hotwords": ["naïve"]}, "no 'ï'"),
        (LABELS, {"beam": 0}, "1 or more"),
        (LABELS, {"alpha": math.nan}, "alpha"),
    ],
)
def test_bad_settings(pets_arpa, labels, options, cause):
    with pytest.raises(InputError, match=cause):
        BeamDecoder(labels, pets_arpa, **options)


@given(st.integers(0, 10**6))
def test_a_beam_of_one_with_no_language_model_is_greedy(seed):
    log_probs = random_output(seed, 60, len(SMALL))
    assert BeamDecoder(SMALL, beam=1).decode(log_probs)[0].text == greedy(log_probs, SMALL)


def test_letters_are_words_unless_the_model_has_one_for_the_space():
    text = "a b c d e f g h i j k l m n o p q r s t u v w x y z"
    for characters, scored in ((False, "a b"), (True, "a | b")):
        model = from_arrays(lm.estimate(tokenize([text], characters), 2))
        best = BeamDecoder(LABELS, model).decode(spoken("a b"))[0]
        assert best.lm_score == pytest.approx(model.score(scored) * LN10, abs=1e-4)


def test_a_long_hot_phrase_that_fails_loses_no_text():
    text = "the quick brown fox jumps over the lazy dog and runs home"
    decoder = BeamDecoder(LABELS, hotwords=["the quick brown fox jumps over the lazy cat"])
    assert decoder.decode(spoken(text, sure=0.9999))[0].text == text
