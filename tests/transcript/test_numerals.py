import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import Segment, Word
from deepspeech.text import normalize
from deepspeech.text.numerals import COUNTING, STARTS
from deepspeech.transcript.numerals import with_numerals


def segment_of(text):
    words = tuple(Word(word, i, i + 0.5, 1 - i / 100) for i, word in enumerate(text.split()))
    return Segment(text, 0, len(words), words)


def written(text):
    return with_numerals(segment_of(text)).text


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("twenty three percent", "23%"),
        ("four point two billion dollars.", "$4.2 billion."),
        ("nine oh five", "9:05"),
        ("room nine oh five", "room 905"),
        ("the twenty first", "the 21st"),
        ("In nineteen eighty four, we", "In 1984, we"),
        ("the nineteen eighties", "the 1980s"),
        ("twenty twenty results", "2020 results"),
        ("two thousand and five", "2005"),
        ("two thousand ten people", "2,010 people"),
        ("call five five five, oh one, double two.", "call 5550122."),
        ("a hundred and five dollars and fifty cents", "$105.50"),
        ("between two hundred and three hundred", "between 200 and 300"),
        ("at eleven thirty p m.", "at 11:30 p.m."),
        ("minus five degrees Celsius", "-5°C"),
        ("It was twenty. Five came.", "It was 20. Five came."),
        ("a thirty second delay", "a 30 second delay"),
        ("two dollars fifty", "$2.50"),
        ("a four oh four error", "a 404 error"),
        ("on June fifth twenty twenty", "on June 5th 2020"),
        ("at that point two percent left", "at that point 2% left"),
        ("between two thousand and five thousand", "between 2,000 and 5,000"),
        ("May first", "May 1st"),
    ],
)
def test_numbers_come_out_as_people_write_them(spoken, expected):
    assert written(spoken) == expected


@pytest.mark.parametrize(
    "text",
    [
        "one of them",
        "no one",
        "one second",
        "two thirds",
        "one tenth of it",
        "we may first go",
        "at one point two men",
        "a hundred times",
        "oh oh oh",
        "One, two, three.",
        "nine ninety nine",
        "ten fifteen minutes",
        "I counted one, two, three. Four people came",
        "it costs twelve fifty",
        "half a million dollars",
        "twenty thirty years ago",
        "nineteen ninety nine dollars",
        "two or three hundred dollars",
        "twenty to thirty thousand",
        "five four three two one",
        "one eight hundred five five five one two one two",
        "twenty four seven",
        "several hundred and fifty",
        "five pounds one day",
        "two thousand five hundred million",
    ],
)
def test_other_words_stay(text):
    assert written(text) == text


def test_a_joined_word_has_the_span_and_the_lowest_confidence_of_its_parts():
    assert with_numerals(segment_of("about twenty three percent more")).words[1] == Word("23%", 1, 3.5, 0.97)


counts = st.integers(10, 10**14).filter(lambda n: n % 10**6 >= 100 or n < 100)
decimals = st.builds("{}.{}".format, st.integers(0, 999), st.text("0123456789", min_size=1, max_size=3))
ordinals = st.integers(1, 99).flatmap(lambda n: st.sampled_from([f"{n}1st", f"{n}2nd", f"{n}3rd", f"{n}7th"]))
WRITTEN = st.one_of(
    counts.map("{:,} cats".format),
    st.integers(1100, 2039).filter(lambda n: n % 1000).map("in {}".format),
    st.integers(111, 202).map("the {}0s".format),
    ordinals.filter(lambda x: x[-4] != "1").map("the {}".format),
    st.builds("{}{}%".format, st.sampled_from(["", "-"]), decimals | st.integers(0, 999)),
    st.builds("{}{:,}".format, st.sampled_from("$€¥₹"), counts | st.integers(1, 9)),
    st.builds("{}{}.{:02}".format, st.sampled_from("$€£"), st.integers(1, 999), st.integers(10, 99)),
    st.builds("${} {}".format, decimals | st.integers(1, 999), st.sampled_from(["million", "billion"])),
    st.builds("at {}:{:02}".format, st.integers(1, 23), st.integers(1, 59)),
    st.integers(-60, 60).map("{}°C".format),
    st.text("0123456789", min_size=7, max_size=16).filter(lambda x: x not in COUNTING),
    decimals,
)


@given(WRITTEN)
def test_it_is_the_inverse_of_the_normalizer(text):
    assert written(normalize(f"see {text} now", "en")) == f"see {text} now"


@given(st.lists(st.sampled_from([*sorted(STARTS), "hundred", "million", "and", "dollars", "pounds", "cat,", "one."])))
def test_any_words_are_covered_once_and_in_order(words):
    result = with_numerals(segment_of(" ".join(words))).words
    assert [i for word in result for i in range(int(word.start), int(word.end) + 1)] == list(range(len(words)))
