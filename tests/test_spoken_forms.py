import pytest

from deepspeech.text import normalize, normalize_lines, symbols_in
from deepspeech.text.markup import without_speaker_labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$4.2B", "four point two billion dollars"),
        ("£3m or $10K, €1.25 bn", "three million pounds or ten thousand dollars one point two five billion euros"),
        ("5M users in room 4B, 100m away", "five million users in room four b one hundred m away"),
        ("$2 thousand and $5 t-shirts", "two thousand dollars and five dollars t shirts"),
        ("$0.50, $.01, £0.20, 5¢", "fifty cents one cent twenty pence five cents"),
        ("$1.00, £3.50, $0.00, -$2", "one dollar three pounds fifty zero dollars minus two dollars"),
        ("5 € or ¥200 or $1000000", "five euros or two hundred yen or one million dollars"),
        ("6s and 7’s, 20s, 100s, 1.5s", "sixes and sevens twenties hundreds one point five seconds"),
        ("1234 people", "one thousand two hundred thirty four people"),
        ("of 1850 new homes", "of one thousand eight hundred fifty new homes"),
        ("1999 miles, 1250%", "one thousand nine hundred ninety nine miles one thousand two hundred fifty percent"),
        ("In 1845 settlers came", "in eighteen forty five settlers came"),
        ("the 2016 elections; 1812 was cold", "the twenty sixteen elections eighteen twelve was cold"),
        ("May 4, 1776 brings news", "may four seventeen seventy six brings news"),
        ("1/2, 2½, 3/4 and 24/7", "one half two and a half three quarters and twenty four seven"),
        ("#1 at 20°C, 1.2.3", "number one at twenty degrees celsius one point two point three"),
        ("call 555-1234", "call five five five one two three four"),
    ],
)
def test_numbers(text, expected):
    assert normalize(text, "en") == expected


@pytest.mark.parametrize(
    "text",
    [
        "[background noise] it's me",
        "it's <door slams> me {breath} (Laughter) *sighs* (inaudible 00:12)",
        '<font color="red">it</font>\'s<br/>m<i>e</i>',
        "it&#39;s&nbsp;me",
        "it&amp;#x27;s &quot;me&quot;",
        "MARY: it's me",
        ">> DR. O'NEIL (on phone): It's. JOSÉ: Me.",
        "[00:01:02] Speaker 2: it's me",
    ],
)
def test_markup_is_not_spoken(text):
    assert normalize(text, "en") == normalize(text) == "it's me"


@pytest.mark.parametrize(
    "text",
    [
        "HE SAID: GO",
        "WARNING: it is hot",
        "Paris: a city",
        "DNA: a code",
        "a < b or c > d",
        "he (the music man) left",
        "<<a b>>",
    ],
)
def test_speech_that_looks_like_markup_stays(text):
    assert normalize(text).split() == "".join(c if c.isalpha() else " " for c in text.lower()).split()


def test_markup_never_joins_lines():
    assert normalize_lines("a [b\nc] d&#10;e\nMARY:\nf").count("\n") == 3


def test_names_that_open_line_after_line_are_labels():
    assert without_speaker_labels(["Mary: Hi. Tom Lee: Yes", "Tom Lee: NO", "李明：你好"]) == ["Hi.  Yes", "NO", "你好"]
    prose = ["Paris: a city", "DNA: a code", "He said: go", "Rome: another", "and so on"]
    assert without_speaker_labels(prose) == prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Col·lecció, coŀlegi, il•lús · fi", "col·lecció col·legi il·lús fi"),
        ('צה״ל צה"ל צ׳יפס ״כן״', "צה״ל צה״ל צ׳יפס כן"),
        ("ինչո՞ւ", "ինչու"),
        ("བོད་སྐད་།", "བོད་སྐད"),
        ("ta˥ ka꞉ta ၏", "ta˥ ka꞉ta ၏"),
        ("马克·吐温 か゛", "马克 吐温 が"),
    ],
)
def test_marks_inside_words(text, expected):
    assert normalize(text) == normalize(expected) == expected


def test_finnish_endings_stay_with_their_word():
    assert normalize("EU:n laki: hyvä", "fi") == "eu:n laki hyvä"


def test_declared_symbols_stay():
    assert normalize("Ka:ta, n!a ka’ ta˥.", None, symbols_in(frozenset("katn :!'˥"))) == "ka:ta n!a ka' ta˥"
    assert normalize("<in {a} b>", None, symbols_in(frozenset("<>{}"))) == "<in {a} b>"
    assert normalize("'well-known' 21", "en", symbols_in(frozenset("a'-"), "en")) == "well-known twenty one"
