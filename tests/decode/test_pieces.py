import itertools
from collections import defaultdict

import numpy as np
import pytest

from deepspeech import lm
from deepspeech.decode import BeamDecoder, align, align_partly, greedy
from deepspeech.decode.phrases import PhraseDecoder
from tests.helpers import spoken

PIECES = ["", "▁the", "▁c", "at", "▁s", "▁", "▁m", "▁on", "ot", "▁cat", *"thecasmon"]
SAID = ["▁the", "▁c", "at", "▁s", "at", "▁", "o", "n"]


def test_pieces_join_into_timed_words():
    scores = spoken(SAID, PIECES)
    (best,) = BeamDecoder(PIECES).decode(scores)
    assert best.text == greedy(scores, PIECES) == "the cat sat on"
    assert [(word.text, word.start, word.end) for word in best.words[:3]] == [
        ("the", 0, 1),
        ("cat", 2, 5),
        ("sat", 6, 9),
    ]


@pytest.mark.parametrize("labels", [PIECES, [x for x in PIECES if x != "▁"]])
def test_the_word_model_and_hot_words_decide(pets_arpa, labels):
    scores = spoken(["▁the", "▁c", {"ot": 0.55, "at": 0.44}, "▁s", "at"], labels)
    assert BeamDecoder(labels).decode(scores)[0].text == "the cot sat"
    assert BeamDecoder(labels, hotwords=["cat sat"]).decode(scores)[0].text == "the cat sat"
    (best,) = BeamDecoder(labels, pets_arpa).decode(scores)
    assert (best.text, best.lm_score) == (
        "the cat sat",
        pytest.approx(lm.load(pets_arpa).log_probs(best.text.split()).sum()),
    )


@pytest.mark.parametrize("labels", [["", "▁a", "b", "▁ab", "▁"], ["", "▁a", "b", "▁ab"]])
def test_a_texts_score_sums_all_its_splits(labels):
    scores, totals = np.log(np.random.default_rng(0).dirichlet(np.ones(len(labels)), 5)), defaultdict(float)
    for path in itertools.product(range(len(labels)), repeat=len(scores)):
        text = "".join(labels[x] for x, _ in itertools.groupby(path)).replace("▁", " ")
        totals[" ".join(text.split())] += np.exp(scores[range(len(scores)), path].sum())
    found = BeamDecoder(labels, beam=1, nbest=2000, beam_threshold=40).decode(scores)
    assert {x.text: np.exp(x.score) for x in found} == pytest.approx(totals, rel=1e-4)


def test_alignment_and_phrases_spell_in_pieces():
    scores = spoken(["▁the", "▁cat", "▁s", "at"], PIECES)
    assert [(word.text, word.start) for word in align(scores, PIECES, "The cat sat")] == [
        ("the", 0),
        ("cat", 2),
        ("sat", 4),
    ]
    assert [word.end for word in align_partly(scores, PIECES, ["the", "cat", "sat"]).words] == [1, 3, 7]
    assert [x.text for x in PhraseDecoder(PIECES, ["the cat sat", "on"], 0.08).decode(scores)[0]] == [
        "the",
        "cat",
        "sat",
    ]
