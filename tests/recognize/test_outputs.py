from deepspeech import Segment, Transcript, Word
from deepspeech.evaluate.scoring import Errors, confidence_interval, count_errors
from deepspeech.recognize.formats import as_srt, as_vtt


def transcript_of(*timed):
    words = tuple(Word(text, start, start + 0.2, 1.0) for text, start in timed)
    text = " ".join(word.text for word in words)
    return Transcript(text, (Segment(text, words[0].start, words[-1].end, words),), 4000.0)


def test_cues_break_at_pauses():
    transcript = transcript_of(("one", 1), ("two", 1.3), ("a<b", 3661.5))
    assert (
        as_srt(transcript) == "1\n00:00:01,000 --> 00:00:01,500\none two\n\n2\n01:01:01,500 --> 01:01:01,700\na<b\n\n"
    )
    assert as_vtt(transcript).endswith("01:01:01.500 --> 01:01:01.700\na&lt;b\n\n")


def test_cues_have_two_short_lines_at_most():
    transcript = transcript_of(*(("x" * (1 + i % 11), 0.25 * i) for i in range(200)))
    cues = [cue.split("\n")[2:] for cue in as_srt(transcript).strip().split("\n\n")]
    assert max(map(len, cues)) == 2
    assert max(len(line) for cue in cues for line in cue) <= 42
    assert " ".join(line for cue in cues for line in cue) == transcript.text


def test_errors_by_kind():
    assert count_errors("abcdefg", "axcdfgh") == Errors(substitutions=1, insertions=1, deletions=1, length=7)


def test_the_interval_matches_the_binomials():
    low, high = confidence_interval([Errors(i % 2, 0, 0, 1) for i in range(400)])
    assert abs(low - 0.451) < 0.01
    assert abs(high - 0.549) < 0.01
