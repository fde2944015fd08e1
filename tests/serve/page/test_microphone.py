import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from deepspeech import audio
from tests.helpers import RATE
from tests.serve.page.relay import Relay
from tests.serve.page.user import save, saved_json, saved_words, stored_records, texts, transcribe, until, visit

# Lets a test see the browser's own tracks, and hold back the answer to the request for permission.
WATCH_DEVICE = """() => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async constraints => {
        await window.answer?.promise;
        const stream = await ask(constraints);
        [window.track] = stream.getTracks();
        return stream;
    };
}"""
RESAMPLE = """async ([rate, hertz]) => {
    const context = new OfflineAudioContext(1, rate, rate), chunks = [], enough = Promise.withResolvers();
    await context.audioWorklet.addModule("capture.js");
    const node = new AudioWorkletNode(context, "capture", { processorOptions: { rate: 16000 } });
    const tone = new OscillatorNode(context, { frequency: hertz });
    node.port.onmessage = ({ data }) => chunks.push(...data) >= 8000 && enough.resolve();
    tone.connect(node).connect(context.destination);
    tone.start();
    await Promise.all([context.startRendering(), enough.promise]);
    return chunks.slice(0, 8000);
}"""


def record(page):
    page.evaluate(WATCH_DEVICE)
    page.click("#speak")
    expect(page.locator("#notices")).to_contain_text("Listening…")


def is_off(page):
    return page.evaluate("track.readyState") == "ended"


def test_recording_goes_on_after_a_double_click_on_stop(page):
    page.set_viewport_size({"width": 360, "height": 480})
    record(page)
    expect(page.locator(".draft")).to_be_in_viewport()
    expect(page.locator("#speak")).to_be_in_viewport(ratio=1)
    expect(page.locator(".paragraph:not(.draft)").first).to_be_attached()
    page.click("#speak")
    expect(page.locator("#speak")).to_have_text("Record more")
    page.dispatch_event("#speak", "click", {"detail": 2})
    assert (page.text_content("#speak"), is_off(page)) == ("Record more", True)
    first, heard = saved_words(page), audio.read(save(page, "audio")[1])

    record(page)
    expect(page.locator(".draft")).to_contain_text(" ")
    page.click("#speak")
    expect(page.locator("#speak")).to_have_text("Record more")
    both, longer = saved_words(page), audio.read(save(page, "audio")[1])
    assert both[: len(first)] == first
    assert len(heard) / RATE <= both[len(first)][1] <= both[-1][2] <= len(longer) / RATE + 0.001
    assert np.array_equal(longer[: len(heard)], heard)
    expect(page.locator("#warning")).to_be_empty()
    expect(page.locator(".kept")).to_have_count(1)


def test_a_refused_microphone_leaves_the_transcript(page, context):
    transcribe(page)
    before = texts(page)
    context.clear_permissions()
    page.click("#speak")
    expect(page.locator("#notices")).to_contain_text("The microphone is not allowed. Allow it")
    assert texts(page) == before
    context.grant_permissions(["microphone"])
    expect(page.locator("#notices")).to_be_empty()


def test_listening_is_said_only_while_it_is_true(page):
    page.evaluate(WATCH_DEVICE)
    page.evaluate("() => { window.answer = Promise.withResolvers(); }")
    page.click("#speak")
    expect(page.locator("#notices")).to_have_text("Waiting for permission to use the microphone…")
    page.click("#speak")
    expect(page.locator("#notices")).to_be_empty()
    page.evaluate("answer.resolve()")
    until(page, "window.track?.readyState === 'ended'")
    assert stored_records(page) == 0

    record(page)
    expect(page.locator(".draft")).to_be_visible()
    page.evaluate("track.dispatchEvent(new Event('ended'))")
    expect(page.locator("#notices")).to_contain_text("unplugged")
    expect(page.locator("#notices")).not_to_contain_text("Listening")


def test_speech_from_before_the_socket_opens_is_recognized(page, network):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.evaluate("() => { window.answer = Promise.withResolvers(); }")
    page.evaluate(WATCH_DEVICE)
    page.click("#speak")
    expect(page.locator("#notices")).to_contain_text("permission")
    network.stall()
    page.evaluate("answer.resolve()")
    until(page, "position.max >= 2")
    page.click("#speak")
    assert (sent, is_off(page)) == ([], True)
    network.restore()
    expect(page.locator("#speak")).to_have_text("Record more")
    assert b"".join(frame for frame in sent if isinstance(frame, bytes)) == save(page, "audio")[1][44:]
    assert saved_words(page)[0][1] < 2


def test_a_cut_keeps_the_grey_words(page, network):
    record(page)
    expect(page.locator(".draft .text")).to_contain_text(" ")
    network.cut()
    expect(page.locator("#warning")).to_contain_text("partial. The connection to the server was cut.")
    shown = texts(page)
    assert (bool(shown), is_off(page)) == (True, True)
    assert [segment["text"] for segment in saved_json(page)["segments"]] == shown
    expect(page.locator(".text").last).to_be_editable()
    network.restore()
    page.reload()
    expect(page.locator(".text")).to_have_text(shown)


def test_a_reload_in_mid_sentence_keeps_the_words_and_says_so(page):
    record(page)
    expect(page.locator(".draft .text")).to_contain_text(" ")
    page.once("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#warning")).to_contain_text("partial. The page was left")
    expect(page.locator(".text").first).not_to_be_empty()


def test_stop_works_on_a_stalled_connection(context, network):
    context.clock.install()
    record(page := visit(context.new_page(), network.address))
    expect(page.locator(".draft")).to_be_visible()
    network.stall()
    for _ in range(600):  # until a message is waiting for its reply, there is no timer to hurry
        context.clock.fast_forward(5000)
        if "The server is not answering" in page.text_content("#notices"):
            break
    expect(page.locator("#notices")).to_contain_text("The server is not answering")
    page.click("#speak")
    assert is_off(page)
    context.clock.fast_forward(10_000)
    expect(page.locator("#warning")).to_contain_text("partial. The server stopped answering.")


def test_a_full_server_and_a_server_that_is_down_are_told_apart(context, strict_server):
    with Relay(strict_server) as network:
        page = visit(context.new_page(), network.address)
        page.fill("#key", "sesame")
        with connect(f"ws{strict_server[4:]}/?api_key=sesame", proxy=None) as other:
            other.send(bytes(100_000))  # which earns it the place for a while
            other.recv(60)
            page.click("#speak")
            expect(page.locator("#notices")).to_contain_text("as many live streams as it allows")
        network.cut()
        page.click("#speak")
        expect(page.locator("#notices")).to_contain_text("The server cannot be reached")


@pytest.mark.parametrize("rate", [8000, 44_100])
def test_capture_resamples_without_aliasing(page, rate):
    samples = np.array(page.evaluate(RESAMPLE, [rate, 1000])) / 32767
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples))))
    assert (spectrum.argmax() * RATE / len(samples), samples.std()) == (1000, pytest.approx(0.5**0.5, abs=0.01))
    if rate > RATE:
        assert np.std(page.evaluate(RESAMPLE, [rate, 10_000])) < 0.01 * 32767
