import json
import shutil
from base64 import b64encode

import numpy as np
import pytest
from playwright.sync_api import expect

from deepspeech import audio
from deepspeech.folder import ModelFolder
from tests.helpers import EXAMPLE, OPENING, RATE, encode, write_wav
from tests.serve.page.relay import BAD_GATEWAY
from tests.serve.page.user import save, saved_json, select, stored_records, texts, transcribe, until, visit

FIRST_SEGMENT = b"transcript.text.delta"
DROP = """async files => {
    const dataTransfer = new DataTransfer();
    for (const [name, base64] of files) dataTransfer.items.add(new File([Uint8Array.fromBase64(base64)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def drop(page, files):
    page.evaluate(DROP, [[name, b64encode(content).decode()] for name, content in files.items()])


def test_files_queue_and_bad_ones_cost_nothing(page, network, thrice, tmp_path):
    network.stall(after=FIRST_SEGMENT)
    page.set_input_files("#file", thrice)
    expect(page.locator(".text")).to_have_count(1)
    silence = write_wav(tmp_path / "a.wav", np.zeros(RATE)).read_bytes()
    drop(page, {"<b>x.mp3": b"junk", "silent.wav": silence, "good.wav": EXAMPLE.read_bytes()})
    expect(page.locator(".job")).to_have_count(4)
    select(page, "river")
    page.keyboard.type("sea")
    network.restore()

    expect(page.locator(".kept .name")).to_have_text(["good.wav", "thrice.wav"])
    expect(page.locator(".job .note")).to_contain_text(["not an audio", "No speech was found"])
    expect(page.locator(".job .name")).to_have_text(["<b>x.mp3", "silent.wav"])
    assert ["sea" in text for text in texts(page)] == [True, False, False]
    page.get_by_role("button", name="good.wav", exact=True).click()
    expect(page.locator(".text")).to_have_count(1)


def test_a_format_that_browsers_cannot_play_is_played_as_it_was_heard(page, speech, tmp_path):
    transcribe(page, path := encode(tmp_path / "a.aiff", speech, "pcm_s16be", 44_100))
    assert audio.read(save(page, "audio")[1]) == pytest.approx(audio.read(path), abs=1e-4)
    page.click("#play")
    until(page, "player.currentTime > 0")


def test_work_outlives_a_reload_and_can_be_deleted(page, context, network):
    transcribe(page)
    other = visit(context.new_page(), network.address)
    page.bring_to_front()  # a tab behind another draws only once a second
    select(page, "river")
    page.keyboard.type("sea")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+Enter")
    expect(other.locator(".paragraph input").last).to_be_checked()
    assert texts(other) == texts(page)
    other.bring_to_front()
    select(other, "old")
    other.keyboard.type("young")
    other.keyboard.press("Control+Enter")
    page.bring_to_front()
    expect(page.locator("#size")).to_contain_text("2 of 2")
    before = saved_json(page), save(page, "audio")
    assert before[0]["segments"][0]["text"] == "the young man walked down to the sea"

    page.reload()
    assert (saved_json(page), save(page, "audio")) == before
    page.goto(f"{network.address}/health")
    page.go_back()
    assert saved_json(page) == before[0]

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.click(".delete")
    assert stored_records(page) > 0
    page.once("dialog", lambda dialog: dialog.accept())
    page.click(".delete")
    expect(other.locator("#result")).to_be_hidden()
    assert stored_records(page) == 0


def test_storage_of_a_later_version_is_left_alone_and_the_page_still_works(context, network):
    page = context.new_page()
    page.goto(f"{network.address}/health")
    page.evaluate("new Promise(resolve => { indexedDB.open('deepspeech', 99).onsuccess = resolve; })")
    transcribe(visit(page, network.address))
    expect(page.locator("#notices")).to_contain_text("cannot keep your work. Its storage belongs to a later version")
    assert save(page, "text")[1].decode().startswith(OPENING)


def test_full_storage_is_reported_until_the_work_is_kept(page, context, network, thrice):
    browser = context.new_cdp_session(page)
    browser.send("Storage.overrideQuotaForOrigin", {"origin": network.address, "quotaSize": 1})
    transcribe(page)
    expect(page.locator("#notices")).to_contain_text("Its storage is full")
    before = saved_json(page)
    browser.send("Storage.overrideQuotaForOrigin", {"origin": network.address})
    transcribe(page, thrice)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Delete thrice.wav").click()
    expect(page.locator("#notices")).to_be_empty()
    page.reload()
    assert saved_json(page) == before


def test_a_cut_upload_is_partial_and_saves_with_no_server(page, network, thrice):
    network.stall(after=FIRST_SEGMENT)
    page.set_input_files("#file", thrice)
    expect(page.locator(".text")).to_have_count(1)
    network.cut()
    expect(page.locator("#warning")).to_contain_text("partial. The connection to the server was cut.")
    expect(page.locator("#notices")).to_contain_text("The server cannot be reached")
    assert save(page, "text") == ("thrice.partial.txt", f"{texts(page)[0]}\n".encode())
    assert "cut" in saved_json(page)["partial"]
    page.get_by_role("button", name="Save SRT").click()
    expect(page.locator("#notices")).to_contain_text("subtitles were not saved")

    network.cut(answer=BAD_GATEWAY)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#notices")).to_contain_text("A proxy answered 502")
    network.restore()
    expect(page.locator(".text")).to_have_count(3)
    expect(page.locator("#notices")).to_be_empty()
    expect(page.locator("#warning")).to_be_empty()


def test_a_stalled_upload_can_be_stopped(page, network, thrice):
    network.stall(after=FIRST_SEGMENT)
    page.set_input_files("#file", thrice)
    expect(page.locator(".text")).to_have_count(1)
    page.dblclick(".job .stop")
    expect(page.locator("#warning")).to_contain_text("partial. You stopped it.")
    network.restore()
    page.reload()
    expect(page.locator("#warning")).to_contain_text("partial. You stopped it.")


def test_the_key_the_limit_the_models_and_hot_words(context, start_server, tmp_path):
    shutil.copytree(ModelFolder.open("bundled").path, tmp_path / "second")
    options = ["--model", str(tmp_path / "second"), "--spoken", "--max-upload-mb", "1"]
    with start_server(*options, key="sesame") as (_, address):
        page = visit(context.new_page(), address)
        expect(page.locator("#notices")).to_contain_text("needs an API key")
        page.fill("#key", "clé")
        expect(page.locator("#notices")).to_contain_text("key is wrong")
        page.fill("#key", "sesame")
        expect(page.locator("#notices")).to_be_empty()
        (second,) = page.select_option("#model", index=1)
        page.fill("#hot-words", "Zoë, the old man walked down too the river")
        transcribe(page)
        result = saved_json(page)
        assert (result["model"], "down too the" in result["text"]) == (second, True)
        page.set_input_files("#file", write_wav(tmp_path / "large.wav", np.zeros(40 * RATE)))
        expect(page.locator(".job")).to_contain_text("over the server's limit of 1 MB")

        page.reload()
        page.fill("#key", "sesame")
        expect(page.locator("#model")).to_have_value(second)
        assert page.input_value("#hot-words").startswith("Zoë")
        sent = []
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
        page.click("#speak")
        expect(page.locator(".draft")).to_be_visible()
        config = json.loads(sent[0])["config"]
        assert (config["model_name"], config["keywords"][0]) == (second, "Zoë")
        page.close()
