import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepspeech import InputError, Recognizer, Segment, Word
from deepspeech.folder.tagger import ENGLISH_TAGGER, SETTINGS
from deepspeech.recognize.writing import packaged_tagger
from deepspeech.text import normalize
from deepspeech.transcript.punctuation import Punctuation
from deepspeech.transcript.stages import Staging
from deepspeech.transcript.tagger import Tagger
from tests.helpers import DEMO_VALID, EXAMPLE, OPENING, pcm, repeated, write_wav


@pytest.fixture
def punctuate(run, monkeypatch, written):
    def punctuate(data, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return run("punctuate", *options)

    return punctuate


def segment_of(text, start=0.0, channel=None):
    words = tuple(Word(x, start + 0.3 * i, start + 0.3 * i + 0.25, 0.9) for i, x in enumerate(text.split()))
    return Segment(text, start, words[-1].end, words, channel)


def test_plain_words_get_marks_and_capitals(punctuate):
    words = b"\xef\xbb\xbfwell i think that mary lives\r\nin london\r\n\r\nwhere do you live\r\n"
    assert punctuate(words) == (0, "Well, I think that Mary lives\r\nin London.\r\n\r\nWhere do you live?\r\n", "")


def test_punctuate_takes_no_words_and_refuses_other_encodings(punctuate):
    assert punctuate(b" \n") == (0, " \n", "")
    assert "standard input: not UTF-8" in punctuate("hello".encode("utf-16")).err


@given(st.lists(st.sampled_from(["straße", "i'm", "NASA", "1984", "so,", "—", "\n", "ǆ", "iphone", "(us)", "what"])))
def test_no_word_is_changed_added_or_dropped(words):
    marked = packaged_tagger().punctuate(text := " ".join(words))
    assert len(marked.split()) == len(text.split())
    assert normalize(marked) == normalize(text)
    assert marked.count("NASA") == text.count("NASA")


def test_a_long_text_is_tagged_as_in_one_piece(monkeypatch):
    words = [word for line in DEMO_VALID.read_text().splitlines() for word in json.loads(line)["text"].split()] * 9
    in_blocks = packaged_tagger().logits(words)
    monkeypatch.setattr("deepspeech.transcript.tagger.BLOCK", 10_000)
    assert len(words) > 800
    assert (in_blocks[:, :4].argmax(1) == packaged_tagger().logits(words)[:, :4].argmax(1)).mean() > 0.99


def test_a_sentence_goes_on_across_segments_but_not_across_channels():
    staging = Staging([Punctuation(packaged_tagger())])
    parts = [segment_of("we went to the", 0, 1), segment_of("station", 1.2, 1), segment_of("thank you", 0, 2), None]
    texts = [ready.text for ready in map(staging.push, parts) if ready]
    assert texts == ["We went to the", "station.", "Thank you."]


def test_a_pause_makes_a_mark():
    def first_part(pause):
        first = segment_of("we went home")
        return Punctuation(packaged_tagger()).begin()(first, segment_of("and had dinner", first.end + pause)).text

    assert (first_part(0.02)[-1], first_part(1.0)[-1] in ",.") == ("e", True)


def test_hot_words_keep_their_capitals():
    rewrite = Punctuation(packaged_tagger(), ["deLuca", "New Leaf"]).begin()
    assert "a new shop from deLuca called New Leaf" in rewrite(
        segment_of("it is a new shop from deluca called new leaf"), None
    ).text.replace(",", "")


@pytest.mark.usefixtures("written")
def test_transcripts_are_written_unless_spoken_is_asked_for(run, recognizer, speech):
    plain, marked = recognizer.transcribe(speech), Recognizer("bundled").transcribe(speech)
    assert marked.text.startswith("The old man")
    assert marked.text.endswith(".")
    assert [replace(word, text=normalize(word.text)) for word in marked.words] == plain.words
    assert run("transcribe", EXAMPLE).out == marked.text + "\n"
    assert run("transcribe", EXAMPLE, "--spoken").out == plain.text + "\n"


@pytest.mark.usefixtures("written")
def test_paragraphs_are_printed_as_they_are_saved_and_a_named_file_has_one_line(run, speech, tmp_path):
    path = write_wav(tmp_path / "a.wav", repeated(speech, 8, 3.0))
    printed = run("transcribe", path).out
    run("transcribe", path, "--output-dir", tmp_path)
    assert (printed, printed.count("\n\n")) == ((tmp_path / "a.txt").read_text(), 7)
    status, out, _ = run("transcribe", path, tmp_path / "a.txt", EXAMPLE)
    assert status == 1
    assert [line.split("\t")[1][:7] for line in out.splitlines()] == ["The old"] * 2


@pytest.mark.usefixtures("written")
def test_a_stream_writes_its_final_text(speech):
    stream = Recognizer("bundled").stream()
    segments = stream.feed(pcm(speech[:48_000]))
    assert OPENING[:11] in stream.partial
    segments += [*stream.feed(pcm(speech[48_000:])), *stream.finish()]
    assert (segments[0].text[:7], segments[-1].text[-1]) == ("The old", ".")


@pytest.mark.usefixtures("written")
def test_scoring_and_labelling_use_the_spoken_form(run, recognizer, tmp_path):
    from deepspeech.data import read_data
    from deepspeech.evaluation.run import evaluate

    rows = read_data(DEMO_VALID)[:5]
    assert evaluate(Recognizer("bundled"), rows).summary["words"] == evaluate(recognizer, rows).summary["words"]
    run("data", "label", EXAMPLE, "--output", tmp_path / "a.jsonl", "--min-confidence", 0)
    assert read_data(tmp_path / "a.jsonl")[0].text.startswith(OPENING)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 2}, "newer"), ({"signs": []}, "damaged"), ({"words": ["a"] * 90_000}, "damaged")],
)
def test_a_damaged_tagger_is_named(tmp_path, change, cause):
    folder = shutil.copytree(ENGLISH_TAGGER, tmp_path / "tagger")
    (folder / SETTINGS).write_text(json.dumps(json.loads((folder / SETTINGS).read_text("utf-8")) | change))
    with pytest.raises(InputError, match=cause):
        Tagger(folder)


def test_a_tagger_is_trained_for_another_language_and_stays_with_its_model(run, punctuate, tmp_path):
    rng = np.random.default_rng(0)
    sentences = ["Kde je Praha؟", "Vím، že Petr spí.", "Pes má iPad a kost.", "Žena čte knihu."]
    (tmp_path / "text.txt").write_text(" ".join(rng.choice(sentences, 3000)), "utf-8")
    model = tmp_path / "model"
    run("export", "--model", "bundled", "--lm", "none", "--output", model)
    options = ["--output", model / "punctuation", "--width", 32, "--depth", 1, "--epochs", 8, "--language", "und"]
    status, _, err = run("punctuate", "train", tmp_path / "text.txt", *options, "--device", "cpu")
    assert (status, "held-out" in err) == (0, True)
    words = "žena čte knihu vím že petr spí kde je praha pes má ipad a kost"
    expected = "Žena čte knihu. Vím، že Petr spí. Kde je Praha؟ Pes má iPad a kost."
    assert punctuate(words.encode(), "--model", model).out == expected
    (model / "model.json").write_text((model / "model.json").read_text().replace('"en"', '"cs"'))
    assert Recognizer(model).transcribe(EXAMPLE).text[0].isupper()


def test_training_refuses_text_with_nothing_to_learn(refuses, tmp_path):
    (tmp_path / "short.txt").write_text("Hello, you.")
    (tmp_path / "bare.txt").write_text("no marks here " * 500)
    for name, cause in (("short.txt", "needs 1,000"), ("bare.txt", "no full stops"), ("absent.txt", "No such file")):
        refuses("punctuate", "train", tmp_path / name, "--output", tmp_path / "out", saying=cause)
    assert not (tmp_path / "out").exists()
