"""No client keeps the server from the others."""

import asyncio
import http.client
import io
import json
import signal
from contextlib import ExitStack, aclosing, closing
from types import SimpleNamespace

import pytest
from starlette.datastructures import UploadFile
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from deepspeech import Recognizer
from deepspeech.serve import Limits, Service, places, uploads
from deepspeech.serve.service import Refusal
from deepspeech.serve.subtitles import written
from tests.helpers import EXAMPLE, OPENING, repeated, write_wav

PATH, FORM = "/v1/audio/transcriptions", {"Content-Type": "multipart/form-data; boundary=b"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
BODY = FILE_PART + EXAMPLE.read_bytes() + b"\r\n--b--\r\n"


def begin(stack, address, sent):
    client = stack.enter_context(closing(http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)))
    client.request("POST", PATH, BODY[:sent], FORM | {"Content-Length": str(len(BODY))})
    return client


def test_a_short_upload_does_not_wait_for_long_ones(speech, tmp_path):
    service = Service(Recognizer(threads=1), Limits(100, 1, 64, 64))
    long = write_wav(tmp_path / "long.wav", repeated(speech, 30, pause=2))
    request = SimpleNamespace(is_disconnected=lambda: asyncio.sleep(0, False))

    def steps(path):
        upload = UploadFile(io.BytesIO(path.read_bytes()))
        return aclosing(uploads.transcribe(service, service.recognizer_for([]), upload, request))

    async def main():
        async with asyncio.timeout(60), steps(long) as first, steps(long) as second, steps(EXAMPLE) as short:
            await anext(first), await anext(second)
            async with service.turn(is_long=True):  # every turn that long uploads can have
                return [update.transcript async for update in short][-1]

    assert asyncio.run(main()).text.startswith(OPENING)


def test_headers_alone_take_no_place_and_delay_no_shutdown(start_server):
    with start_server("--max-queue", "1", "--spoken") as (process, address), ExitStack() as stack:
        for _ in range(5):
            begin(stack, address, 0)
        assert OPENING in begin(stack, address, None).getresponse().read().decode()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


def test_stalled_clients_give_way_in_a_full_server(start_server):
    with start_server("--max-queue", "1", "--max-streams", "1") as (_, address), ExitStack() as stack:
        silent = stack.enter_context(connect(address.replace("http", "ws"), proxy=None))
        stalled = begin(stack, address, 1)
        with pytest.raises(ConnectionClosed, match="1001"):
            while True:
                try:
                    with connect(address.replace("http", "ws"), proxy=None):
                        assert json.loads(silent.recv(60)) == {"text": ""}
                        silent.recv(60)
                except InvalidStatus:
                    pass
        while (status := begin(stack, address, None).getresponse().status) == 429:
            pass
        assert (status, stalled.getresponse().status) == (200, 408)


@pytest.mark.parametrize(("size", "gives_way"), [(1, True), (16_000, False)])
def test_a_trickle_earns_no_place(monkeypatch, size, gives_way):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(places, "time", SimpleNamespace(monotonic=lambda: clock.now))
    room, taken = places.Places(1, 300), []

    async def main():
        with room.claim() as first, room.claim() as second:

            async def receive():
                clock.now += 1
                taken.append(second.take())
                return {"body": bytes(size)}

            first.take()
            for _ in range(10):
                await first.receive(receive)

    asyncio.run(main())
    assert (taken[0], taken[-1]) == (False, gives_way)


@pytest.mark.parametrize("times", ['2, 3], ["b", 1, 4', "2, 1", "-1, 1", "NaN, 1", "0, Infinity"])
def test_subtitles_refuse_times_that_run_backward(times):
    with pytest.raises(Refusal, match="backward"):
        written(f'[[["a", {times}]]]'.encode(), "srt", " ")


def test_a_cue_ends_before_the_next_begins():
    assert written(b'[[["a", 0, 9], ["b", 8, 9]]]', "srt", " ").decode().split("\n")[1].endswith("00:00:07,916")
