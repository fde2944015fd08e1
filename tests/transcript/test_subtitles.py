from itertools import pairwise
from xml.etree import ElementTree

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import InputError, Segment, Transcript, Word
from deepspeech.recognize.formats import FORMATS
from deepspeech.text.alphabet import Alphabet
from deepspeech.transcript.cues import GAP, LONGEST, SHORTEST, Layout, cues_of
from tests.helpers import LABELS

STORY = (
    "The old man walked down to the river in the morning, and he looked at the water for a long time. "
    "Nothing moved. Was the ferry ever going to come, or had the pilot forgotten about the people on the bank?"
)


def transcript_of(timed, labels=LABELS, duration=0):
    words = [Word(text, start, start + 0.2, 1.0) for text, start in timed]
    return Transcript.of([Segment.of(words, Alphabet(labels))], Alphabet(labels), duration)


def read_aloud(text, step=0.36):
    return transcript_of((word, step * i) for i, word in enumerate(text.split()))


def test_cues_break_at_sentences_and_clauses_with_even_lines():
    cues = cues_of(read_aloud(STORY), Layout())
    assert all(cue.text[-1] in ",.?" for cue in cues)
    assert cues[0].text == "The old man walked down\nto the river in the morning,"


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["the cat", "it.", "so,", "and", "extraordinary", "on"]),
            st.sampled_from([0.2, 0.25, 0.4, 1.0, 3.0]),
        ),
        min_size=1,
        max_size=60,
    ),
    st.integers(20, 50),
    st.integers(1, 3),
)
def test_cues_keep_the_words_and_the_rules(phrases, length, lines):
    timed, time = [], 0.0
    for phrase, step in phrases:
        for word in phrase.split():
            timed.append((word, time := time + step))
    transcript = transcript_of(timed)
    cues = cues_of(transcript, Layout(length, lines))
    assert " ".join(cue.text for cue in cues).split() == transcript.text.split()
    for cue in cues:
        assert 0 <= cue.start < cue.end <= cue.start + LONGEST + 1e-6
        assert cue.text.count("\n") < lines
        assert all(len(line) <= length and not f" {line}".endswith(" the") for line in cue.text.split("\n"))
    assert all(after.start - before.end >= GAP - 1e-6 for before, after in pairwise(cues))


def test_a_cue_stays_for_as_long_as_it_takes_to_read():
    transcript = transcript_of([("Yes.", 1), ("Unquestionably", 10), ("extraordinary.", 10.2)], duration=60)
    short, long = cues_of(transcript, Layout(reading_speed=10))
    assert (short.end - short.start, long.end - long.start) == pytest.approx((SHORTEST, 2.9))


def test_a_language_without_spaces_gets_none():
    transcript = transcript_of([("猫", 0.2 * i) for i in range(30)], ["", "猫"])
    assert [cue.text for cue in cues_of(transcript, Layout(16))] == ["猫" * 15 + "\n" + "猫" * 15]


def test_words_stay_text_in_every_format():
    transcript = transcript_of([("a<b", 3661.5), ("{\\i1}&", 3661.7), ("c\\Nd", 3661.9)])
    assert FORMATS["srt"](transcript) == "1\n01:01:01,500 --> 01:01:02,500\na<b {\\i1}& c\\Nd\n\n"
    assert FORMATS["vtt"](transcript).endswith("01:01:02.500\na&lt;b {\\i1}&amp; c\\Nd\n\n")
    assert ElementTree.fromstring(FORMATS["ttml"](transcript)).find(".//{*}p").text == transcript.text
    (event,) = pysubs2.SSAFile.from_string(FORMATS["ass"](transcript))
    assert event.text.replace("\u2060", "") == "a<b \\{\\i1\\}& c\\Nd"
    assert "\\N" not in event.text


def test_times_that_a_format_cannot_hold_are_refused():
    with pytest.raises(InputError, match="10 hours"):
        FORMATS["ass"](transcript_of([("late", 37_000)]))


def test_plain_text_has_paragraphs_where_a_sentence_ends_in_a_long_pause():
    timed = [("One.", 0), ("Two", 1), ("more.", 5), ("Three.", 9)]
    assert FORMATS["txt"](transcript_of(timed)) == "One. Two more.\n\nThree.\n"
