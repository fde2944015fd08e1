from itertools import product

import numpy as np
import pytest

from deepspeech import InputError, Recognizer
from deepspeech.decode import phrases
from deepspeech.decode.align import best_path
from deepspeech.decode.phrases import PhraseDecoder
from tests.helpers import EXAMPLE, LABELS, pcm, spoken, write_wav

COMMANDS = ["go", "go left", "stop", "all off"]
PAUSE = [{"": 0.999}] * 20


def heard(text, commands=COMMANDS, labels=LABELS):
    phrases = PhraseDecoder(labels, commands, 0.02).decode(spoken(text, labels))
    return [word.text for words in phrases for word in words]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("go left stop stop", "go left stop stop"),
        (["s", "t", {"a": 0.8, "o": 0.15}, "p"], "stop"),
        ("left", ""),
        ("shot", ""),
        ("we had to stop for the night", ""),
        ([*"we had to", *PAUSE, *"all off", *PAUSE, *"for the night"], "all off"),
        ([*"go", *PAUSE, *" left"], "go left"),
        (PAUSE, ""),
    ],
)
def test_only_whole_utterances_of_listed_phrases_are_written(text, words):
    assert heard(text) == words.split()


def test_a_long_phrase_with_one_wrong_word_is_not_written():
    assert heard("please turn on the garden light", ["please turn on the kitchen light"]) == []


def test_an_alphabet_with_no_space():
    assert heard("ababc", ["ab", "c"], ["", "a", "b", "c"]) == list("ababc")


def test_words_keep_their_frames():
    (words,) = PhraseDecoder(LABELS, COMMANDS, 0.02).decode(spoken([*"hello", *PAUSE, *"go left"]))
    assert [(word.start, word.end) for word in words] == [(50, 53), (56, 63)]


@pytest.mark.parametrize("seed", range(10))
def test_the_search_finds_the_best_of_all_sequences(seed, monkeypatch):
    monkeypatch.setattr(phrases, "TOLERANCE", 1e3)
    monkeypatch.setattr(phrases, "STRETCH_TOLERANCE", 1e3)
    labels, listed = ["", "a", "b", "c"], ["abb", "ca"]
    scores = 8 * np.random.default_rng(seed).normal(size=(9, 4)).astype(np.float32)
    scores = np.maximum(scores - np.logaddexp.reduce(scores, 1, keepdims=True), -30)
    scores = np.column_stack([scores, scores[:, 0]])  # a label that stands for the pause between phrases

    def score(sequence):
        if not sequence:
            return scores[:, 0].sum()
        target = np.array(["_abc|".index(x) for x in "|".join(sequence)], np.uint32)
        if len(target) + sequence.count("abb") > len(scores):
            return -np.inf
        letter = best_path(scores, target, 0)
        return scores[range(9), np.where(letter < 0, 0, target[letter])].sum() - phrases.PHRASE_COST * len(sequence)

    best = max((sequence for count in range(4) for sequence in product(listed, repeat=count)), key=score)
    found = PhraseDecoder(labels, listed, 0.02).decode(scores[:, :4])
    assert tuple("".join(word.text for word in words) for words in found) == best


def test_a_file_of_phrases_in_a_command_and_a_stream(run, recognizer, speech, tmp_path):
    end = next(word.end for word in recognizer.transcribe(EXAMPLE).words if word.text == "river")
    opening, lines = speech[: round(16000 * (end + 0.05))], ["The old man", "", "walked down to the river!", "Gate 7"]
    (tmp_path / "list.txt").write_text("\r\n".join(lines), "utf-8-sig")
    clip = write_wav(tmp_path / "a.wav", opening)
    text = "the old man walked down to the river"
    assert run("transcribe", clip, "--phrases", tmp_path / "list.txt").out == f"{text}\n"
    for listed, texts in ((lines, [text]), (COMMANDS, [])):
        stream = Recognizer("bundled", phrases=listed).stream()
        assert [segment.text for segment in stream.feed(pcm(opening)) + stream.finish()] == texts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"phrases": [" "]}, "is empty"),
        ({"phrases": ["go", "?!"]}, "'\\?!' has no letters"),
        ({"phrases": ["да"]}, "alphabet has no 'д'"),
        ({"phrases": ["go"], "hotwords": ["left"]}, "replaces the search"),
    ],
)
def test_bad_lists_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer("bundled", **options)
