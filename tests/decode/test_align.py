import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import InputError
from deepspeech.decode import align
from deepspeech.decode.align import best_path
from tests.helpers import LABELS, spoken


def viterbi_score(scores, target):
    states = np.array([0, *(label for letter in target for label in (letter, 0))])
    may_skip = np.r_[False, False, states[2:] != states[:-2]]
    best = np.r_[0, np.full(len(states) - 1, -np.inf)]
    for row in scores:
        skipped = np.where(may_skip, np.roll(best, 2), -np.inf)
        best = np.max([best, np.r_[-np.inf, best[:-1]], skipped], 0) + row[states]
    return best[-2:].max()


@given(st.integers(0, 10**6), st.integers(1, 150), st.integers(0, 200))
def test_the_path_is_the_likeliest(seed, letters, spare):
    rng = np.random.default_rng(seed)
    target = rng.integers(1, 4, letters).astype(np.uint32)
    scores = rng.normal(-3, 2, (letters + (np.diff(target) == 0).sum() + spare, 4)).astype(np.float32)
    letter = best_path(scores, target, 0)
    path = np.where(letter < 0, 0, target[letter])
    assert [label for label in path[np.diff(path, prepend=0) != 0] if label] == target.tolist()
    assert scores[np.arange(len(path)), path].sum() == pytest.approx(viterbi_score(scores, target), abs=1e-2)


def test_words_get_their_frames_and_a_wrong_one_stands_out():
    words = align(spoken("the cat sat"), LABELS, "The dog, sat.")
    assert [(word.text, word.start, word.end) for word in words[::2]] == [("the", 0, 5), ("sat", 16, 21)]
    assert words[1].confidence < 0.01 < 0.98 < words[0].confidence


def test_too_much_text():
    with pytest.raises(InputError, match="needs 11 frames"):
        align(spoken("cat"), LABELS, "the cat sat")
