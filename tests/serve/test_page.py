import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from deepspeech.recognize.formats import FORMATS
from tests.helpers import EXAMPLE, OPENING, repeated, write_wav

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory, speech):
    voice = write_wav(tmp_path_factory.mktemp("microphone") / "a.wav", repeated(speech, 1, pause=1.5))
    fakes = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=BROWSER, args=[*fakes, f"--use-file-for-fake-audio-capture={voice}"]
        )


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: server in request.url or faults.append(request.url))
    page.goto(server, wait_until="networkidle")
    yield page
    assert not faults


def test_a_file_gives_words_to_click_and_subtitles(page, recognizer):
    page.set_input_files("#file", EXAMPLE)
    expect(page.locator("#words")).to_contain_text(OPENING)
    expected = recognizer.transcribe(EXAMPLE)
    page.get_by_text("river", exact=True).click()
    expect(page.locator("#player")).to_have_js_property("paused", False)
    river = next(word for word in expected.words if word.text == "river")
    assert page.locator("#player").evaluate("player => player.currentTime") > river.start - 0.2
    with page.expect_download() as download:
        page.get_by_role("button", name="SRT").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == (
        "river.srt",
        FORMATS["srt"](expected),
    )


def test_a_bad_file_is_named_as_text(page):
    page.set_input_files("#file", {"name": "<b>x.mp3", "mimeType": "audio/mpeg", "buffer": b"junk"})
    expect(page.locator("#status")).to_contain_text("<b>x.mp3: not an audio")


def test_the_microphone_gives_live_words(page):
    page.click("#speak")
    expect(page.locator("#partial")).not_to_be_empty()
    expect(page.locator("#words")).to_contain_text("river")
    page.click("#speak")
    expect(page.locator("#status")).to_contain_text("microphone:")
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
