import io
import json
import tarfile

import numpy as np
import pytest
from playwright.sync_api import expect

from deepspeech import audio
from deepspeech.recognize import Transcript
from deepspeech.recognize.formats import FORMATS
from tests.helpers import EXAMPLE, OPENING, RATE, repeated, write_wav
from tests.serve.page.user import (
    centre_of,
    expect_marked,
    save,
    saved_json,
    saved_words,
    select,
    texts,
    transcribe,
    until,
)


def test_edits_keep_their_times_and_reach_every_download(page, recognizer):
    transcribe(page)
    expected = recognizer.transcribe(EXAMPLE)
    assert save(page, "SRT") == ("river.srt", FORMATS["srt"](expected).encode())
    times = {word.text: (word.start, word.end) for word in expected.words}

    select(page, "old ")
    page.keyboard.press("Delete")
    select(page, "river")
    page.keyboard.press("Backspace")
    page.keyboard.type("<b>Nile</b>,")
    select(page, "walked")
    page.keyboard.press("ArrowRight")
    page.keyboard.type(" on")
    edited = expected.text.replace("old ", "").replace("river", "<b>Nile</b>,").replace("walked", "walked on")
    assert texts(page) == [edited]

    now = {text: (start, end) for text, start, end in saved_words(page)}
    assert now.pop("<b>Nile</b>,") == times["river"]
    assert now.pop("on") == (times["walked"][1], times["down"][0])
    assert now == {text: span for text, span in times.items() if text not in ("old", "river")}
    assert save(page, "text") == ("river.txt", f"{edited}\n".encode())
    result = Transcript.from_json(save(page, "JSON")[1].decode())
    assert (result.text, result.duration) == (edited, expected.duration)
    assert "&lt;b&gt;Nile" in save(page, "VTT")[1].decode()


def test_splitting_joining_undoing_and_redoing(page):
    transcribe(page)
    (whole,), words = texts(page), saved_words(page)
    select(page, "down")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    halves = ["the old man walked", whole.removeprefix("the old man walked ")]
    assert (texts(page), saved_words(page)) == (halves, words)

    select(page, "old")
    page.keyboard.press("ArrowLeft")
    page.click("#split")
    assert texts(page) == ["the", "old man walked", halves[1]]
    page.keyboard.press("Backspace")
    assert texts(page) == halves
    page.keyboard.press("ArrowDown")
    page.click("#join")
    assert (texts(page), saved_words(page)) == ([whole], words)

    page.keyboard.press("Control+z")
    assert texts(page) == halves
    for _ in range(3):
        page.click("#undo")
    assert texts(page) == [whole]
    expect(page.locator("#undo")).to_be_disabled()
    page.keyboard.press("Control+Shift+z")
    assert texts(page) == halves


def test_a_paragraph_that_is_emptied_and_pasted_over(page):
    transcribe(page)
    words = saved_words(page)
    select(page, "old")
    page.keyboard.press("Control+a")
    page.keyboard.press("Backspace")
    assert texts(page) == [""]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('An old\\nman ran')")
    page.keyboard.press("Control+v")
    page.keyboard.type(".")
    assert texts(page) == ["An old man ran."]
    assert saved_words(page)[1:3] == words[1:3]


def test_find_and_replace(page, thrice):
    transcribe(page, thrice)
    before, words = texts(page), saved_words(page)
    page.keyboard.press("Control+f")
    page.keyboard.type("(")
    expect(page.locator("#find-count")).to_have_text("0 matches")
    page.fill("#find-text", "RIVE")
    page.keyboard.press("Enter")
    expect(page.locator("#find-count")).to_have_text("2 of 3 matches")
    page.check("#whole-words")
    expect(page.locator("#find-count")).to_have_text("0 matches")
    page.fill("#find-text", "RIVER")
    expect_marked(page, "match", ["river"] * 3)
    page.fill("#replacement", "$&sea")
    page.click("#replace")
    assert ["$&sea" in text for text in texts(page)] == [False, True, False]
    page.click("#replace-all")
    assert saved_words(page) == [(text.replace("river", "$&sea"), *span) for text, *span in words]
    page.click("#undo")
    page.click("#undo")
    assert texts(page) == before


def test_doubtful_words_are_counted_and_reached_by_tab(page, speech, tmp_path):
    noisy = speech + np.random.default_rng(0).normal(0, 0.03, len(speech))
    transcribe(page, write_wav(tmp_path / "noisy.wav", repeated(noisy, 2, pause=3)))
    words = [word for segment in saved_json(page)["segments"] for word in segment["words"]]
    doubtful = [word["text"] for word in words if word["confidence"] < 0.5]
    assert 2 < len(doubtful) < len(words)
    expect(page.locator("#doubt-count")).to_have_text(f"{len(doubtful)} doubtful words")
    expect_marked(page, "doubtful", doubtful)

    page.click("#next-doubt")
    reached = []
    for _ in doubtful:
        reached.append(page.evaluate("String(getSelection())"))
        page.keyboard.press("Tab")
    assert reached == doubtful
    expect(page.locator(":focus")).to_have_attribute("type", "checkbox")
    page.click("#next-doubt")
    page.keyboard.type("xyz")
    expect(page.locator("#doubts-left")).to_have_text(str(len(doubtful) - 1))
    for box in page.locator(".paragraph input").all():
        box.check()
    expect(page.locator("#doubt-count")).to_have_text("0 doubtful words")


def test_the_keys_play_while_typing_and_the_word_stays_in_view(page, thrice):
    page.set_viewport_size({"width": 360, "height": 480})
    transcribe(page, thrice)
    before, player = texts(page), page.locator("#player")
    start = next(start for text, start, _ in saved_words(page) if text == "river")
    page.locator(".text").first.evaluate("text => text.scrollIntoView({ block: 'center' })")
    player.evaluate("player => { player.play = async () => delete player.play; }")  # stay put, this once
    page.mouse.click(*centre_of(page, "river"))
    expect_marked(page, "playing", ["river"])
    assert player.evaluate("player => player.currentTime") == pytest.approx(start - 0.15, abs=0.001)

    for key in ("Control+.", "Control+.", "Control+,", "Escape"):
        page.keyboard.press(key)
    expect(player).to_have_js_property("playbackRate", 1.25)
    until(page, f"player.currentTime > {start}")
    page.keyboard.press("Escape")
    expect(player).to_have_js_property("paused", True)
    page.evaluate("scrollTo(0, 0)")
    page.locator("#position").fill("18")
    expect(page.locator(".text").last).to_be_in_viewport()
    page.keyboard.press("Control+j")
    expect(player).to_have_js_property("currentTime", 15)
    assert texts(page) == before
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_checked_paragraphs_train_a_model_as_they_are(page, thrice, run, tmp_path, recognizer, no_export):
    transcribe(page, thrice)
    page.get_by_role("button", name="Save training data").click()
    expect(page.locator("#notices")).to_contain_text("No paragraph is checked")
    select(page, "river")
    page.keyboard.type("Rhine,")
    page.keyboard.press("Control+Enter")
    page.locator(".paragraph input").last.check()
    expect(page.locator("#notices")).to_be_empty()
    name, content = save(page, "training data")
    (shard := tmp_path / name).write_bytes(content)

    with tarfile.open(shard) as archive:
        members = [archive.extractfile(member).read() for member in archive]
    assert [text.decode().strip() for text in members[1::2]] == texts(page)[::2]
    assert [recognizer.transcribe(clip).text.count(OPENING) for clip in members[::2]] == [1, 1]
    assert "2 rows: 2 usable" in run("data", "check", shard).out
    options = ["init=bundled", f"data.train={shard}", f"out={tmp_path}/run", "trainer.steps=1", "lm.build=false"]
    trained = run("train", "experiment=fine_tune", *options)
    assert (trained.status, "Training on 2 utterances" in trained.err) == (0, True)


def test_a_long_paragraph_becomes_clips_that_training_takes(page, speech, tmp_path):
    transcribe(page, write_wav(tmp_path / "long.wav", repeated(speech, 3, pause=20)))
    for _ in texts(page)[1:]:
        select(page, "river", 1)
        page.click("#join")
    page.check(".paragraph input")
    with tarfile.open(fileobj=io.BytesIO(save(page, "training data")[1])) as archive:
        members = [archive.extractfile(member).read() for member in archive]
    assert max(len(audio.read(clip)) for clip in members[::2]) <= 31 * RATE
    assert [" ".join(text.decode().strip() for text in members[1::2])] == texts(page)


def test_written_paragraphs_end_with_their_sentences(page):
    def event(text, start):
        words = [{"text": x, "start": start + i, "end": start + i + 1, "confidence": 1} for i, x in enumerate(text)]
        return {"type": "transcript.text.delta", "segment": {"text": " ".join(text), "words": words}}

    events = [event(["Yes.", "It", "cost"], 0), event(["$5 million.", "Then"], 3), {"type": "transcript.text.done"}]
    page.route(
        "**/transcriptions", lambda route: route.fulfill(body="".join(f"data: {json.dumps(x)}\n\n" for x in events))
    )
    transcribe(page)
    assert texts(page) == ["Yes.", "It cost $5 million.", "Then"]
    assert saved_words(page)[3:5] == [("$5", 3, 3.2), ("million.", 3.2, 4)]
