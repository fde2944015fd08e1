import sys
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech.decode import align_partly
from deepspeech.decode.align import IN_GARBAGE, Skipping, best_path
from tests.helpers import LABELS, spoken

FIRST, SECOND = "the quick brown fox jumps over the lazy dog", "pack my box with five dozen liquor jugs"
THIRD, OTHER = "how vexingly daft zebras run at night", "we promptly judged antique ivory buckles"


def best_score(scores, target, skipping):
    """By a matrix of all transitions. The states are the gaps, then the letters, then the garbage states."""
    n, (boundaries, garbage, entry, reward) = len(target), skipping
    moves = np.full((2 * n + 1 + len(boundaries),) * 2, -np.inf)
    places = np.array([*range(n + 1), *range(1, n + 1), *boundaries])
    for state, at in enumerate(places):
        is_letter, is_garbage = n < state <= 2 * n, state > 2 * n
        moves[state, [state, at]] = 0
        if at < n and not (is_letter and target[at] == target[at - 1]):
            moves[state, n + 1 + at] = reward
        if at in boundaries:
            moves[state, 2 * n + 1 + boundaries.index(at) :] = 0 if is_garbage else -entry
    best = np.r_[0, np.full(len(moves) - 1, -np.inf)]
    for row, cost in zip(scores, garbage, strict=True):
        best = (best[:, None] + moves).max(0) + np.r_[[row[0]] * (n + 1), row[target], [cost] * len(boundaries)]
    return best[places == n].max()


@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 150), st.sampled_from([1, 200, 10**6]))
def test_the_path_is_the_likeliest_in_any_memory(seed, letters, frames, table):
    rng = np.random.default_rng(seed)
    target, scores = rng.integers(1, 4, letters).astype(np.uint32), -rng.exponential(3, (frames, 4)).astype(np.float32)
    skipping = Skipping([*range(0, letters, 3), letters], -rng.exponential(2, frames), 3.0, 1.0)
    with patch.object(sys.modules[best_path.__module__], "MAX_TABLE", table):
        letter = best_path(scores, target, 0, skipping)
    skipped = letter == IN_GARBAGE
    score = np.where(
        skipped, skipping.garbage, scores[np.arange(frames), np.where(letter < 0, 0, target[letter.clip(0)])]
    ).sum()
    score += len(set(letter[letter >= 0])) - 3 * np.count_nonzero(np.diff(skipped, prepend=False) & skipped)
    assert score == pytest.approx(best_score(scores, target, skipping), abs=1e-2)


@pytest.mark.parametrize("sure", [0.9, 0.9999])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_audio_text_or_both_are_skipped_anywhere(place, sure):
    def with_part(part):
        parts = [FIRST, SECOND]
        return " ".join([*parts[:place], part, *parts[place:]]).strip().replace("  ", " ")

    start = 2 + 2 * with_part(THIRD).index(THIRD)
    for said, written in ((THIRD, ""), ("", OTHER), (THIRD, OTHER), ("", "")):
        words, skipped = align_partly(spoken(f" {with_part(said)} ", sure=sure), LABELS, with_part(written).split())
        assert [word.text for word in words if word] == with_part("").split()
        assert min(word.confidence for word in words if word) > 0.8
        assert skipped == ([(start, start + 2 * len(THIRD) - 1)] if said else [])


def test_a_misheard_word_stays():
    words, skipped = align_partly(spoken(FIRST), LABELS, FIRST.replace("brown", "white").split())
    assert (words[2].text, skipped) == ("white", [])
    assert words[2].confidence < 0.3


@pytest.mark.parametrize(("sure", "is_kept"), [(0.99, True), (0.6, False)])
def test_a_match_amid_unrelated_text_and_audio_must_be_a_good_one(sure, is_kept):
    text = f"{OTHER} {FIRST} {OTHER}".split()
    words, skipped = align_partly(spoken(f" {THIRD} {FIRST} {THIRD} ", sure=sure), LABELS, text)
    assert ([word.text for word in words if word], len(skipped)) == ((FIRST.split(), 2) if is_kept else ([], 1))


def test_far_more_text_than_audio():
    words, _ = align_partly(spoken(FIRST + " "), LABELS, " ".join([OTHER] * 3000 + [FIRST] + [THIRD] * 3000).split())
    assert [word.text for word in words if word] == FIRST.split()
    assert align_partly(spoken("a")[:0], LABELS, ["a"]) == ([None], [])
