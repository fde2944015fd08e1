import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech.text import alphabet_of, as_cell, choose_language, normalize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don’t,” she said—‘well-known’.", "don't she said well known"),
        ("Cafe\u0301  STRAẞE", "café straße"),
        ("हिन्दी भाषा। ภาษาไทยน้ำ", "हिन्दी भाषा ภาษาไทยน้ำ"),
        ("\ufeffco\u00adoperate\u00a0now", "cooperate now"),
        ("hi 👩\u200d🎨 ❤\ufe0f می\u200cروم", "hi می\u200cروم"),
        ("[noise] ten <unk> of (two words)", "ten of two words"),
        ("İstanbul, 42", "istanbul 42"),
    ],
)
def test_normalize(text, expected):
    assert normalize(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,250 men", "one thousand two hundred fifty men"),
        ("the 21st, in 1984", "the twenty first in nineteen eighty four"),
        ("$3.50 or 2.5%", "three dollars fifty cents or two point five percent"),
        ("R&D at -5 or .25, pages 3 -4", "r and d at minus five or point two five pages three four"),
        ("$2 million", "two million dollars"),
        ("at 9:05, agent 007", "at nine oh five agent zero zero seven"),
        ("9:00am to 9:05pm", "nine o'clock am to nine oh five pm"),
        ("the 1960s", "the nineteen sixties"),
    ],
)
def test_english_numbers(text, expected):
    assert normalize(text, "en") == expected


@given(st.text("aÉß' ’-.1$%:,", max_size=12))
def test_normalizing_twice_changes_nothing(text):
    assert normalize(once := normalize(text, "en"), "en") == once


def test_only_english_is_taken_for_english():
    assert choose_language("auto", ["She bought 3 of the apples"]) == "en"
    assert choose_language("auto", ["Sie hat 3 Äpfel in die Tasche gelegt"]) is None
    assert choose_language("auto", ["12 34"]) is None
    assert [choose_language(code, []) for code in ("mdw", "ENG", "tha-TH")] == ["mdw", "en", "th"]


def test_scripts_with_rules_of_their_own():
    assert [choose_language("auto", [text]) for text in ("你好，世界", "日本語を話します", "ภาษาไทย")] == [
        "zh",
        "ja",
        "th",
    ]
    assert normalize("Işık İyi", choose_language("auto", ["ışık açık"])) == "ışık iyi"


def test_single_words_get_a_space_and_chinese_does_not():
    assert alphabet_of(["no", "on"], None) == ["", " ", "n", "o"]
    assert alphabet_of(["好"], "zh") == ["", "好"]


def test_cells_are_never_formulas():
    assert as_cell("=cmd\t|x") == "'=cmd |x"
