from deepspeech.evaluation.scoring import Errors, confidence_interval, count_errors


def test_errors_by_kind():
    assert count_errors("abcdefg", "axcdfgh") == Errors(substitutions=1, insertions=1, deletions=1, length=7)


def test_the_interval_matches_the_binomials():
    low, high = confidence_interval([Errors(i % 2, 0, 0, 1) for i in range(400)])
    assert abs(low - 0.451) < 0.01
    assert abs(high - 0.549) < 0.01
