import json
import signal

import pytest
import soxr
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.helpers import OPENING, RATE, pcm, repeated


def opened(address, path=""):
    return connect(address.replace("http", "ws") + path, proxy=None)


def send(socket, data, size=8000):
    """As Vosk's clients do: wait for a reply to each message."""
    replies = []
    for i in range(0, len(data), size):
        socket.send(data[i : i + size])
        replies.append(json.loads(socket.recv(60)))
    return replies


def test_a_session_at_the_default_8_khz(server, speech):
    with opened(server) as socket:
        replies = send(socket, pcm(soxr.resample(repeated(speech, 1, pause=2), RATE, 8000)))
        (final,) = [reply for reply in replies if "partial" not in reply]
        assert "river" in final["text"]
        assert [word["word"] for word in final["result"]] == final["text"].split()
        assert set(final["result"][0]) == {"word", "start", "end", "conf"}
        assert any("river" in reply.get("partial", "") for reply in replies)
        assert send(socket, '{"eof" : 1}') == [{"text": ""}]
        with pytest.raises(ConnectionClosed, match="1000"):
            socket.recv(60)


def final_text(address, audio, **config):
    with opened(address) as socket:
        socket.send(json.dumps({"config": {"sample_rate": RATE, **config}}))
        replies = [*send(socket, pcm(audio)), *send(socket, '{"eof" : 1}')]
    return " ".join(filter(None, (reply.get("text") for reply in replies)))


def test_text_stays_lower_case_unless_written_is_set(writing_server, speech):
    assert final_text(writing_server, speech).startswith(OPENING)
    assert final_text(writing_server, speech, written=True).startswith("The old man")


def test_a_phrase_list_is_closed(writing_server, speech, recognizer):
    assert final_text(writing_server, speech, phrase_list=["stop", "turn left"]) == ""
    assert set(final_text(writing_server, speech, phrase_list=["stop", "[unk]"]).split()) == {"[unk]"}
    said = recognizer.transcribe(speech).text
    assert final_text(writing_server, speech, phrase_list=[" ".join(sorted(said.split())), "[unk]"]) == said


def test_config_and_reset(server, speech):
    config = {
        "sample_rate": 16000.0,
        "words": 0,
        "max_alternatives": 3,
        "model": "x",
    }
    with opened(server, "/asr") as socket:
        socket.send(json.dumps({"config": config}))
        for _ in range(2):
            send(socket, pcm(speech[: 3 * RATE]))
            choices = send(socket, '{"reset" : 1}')[0]["alternatives"]
            assert OPENING in choices[0]["text"]
            assert len({choice["text"] for choice in choices}) == 3
            assert set(choices[0]) == {"text", "confidence"}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "JSON object"),
        ('{"config": {"sample_rate": "fast"}}', "sample_rate"),
        ('{"config": {"max_alternatives": 1e9}}', "max_alternatives"),
        ('{"config": {"phrase_list": 7}}', "phrase_list"),
    ],
)
def test_bad_messages_close_with_their_cause(server, message, cause):
    with opened(server) as socket, pytest.raises(ConnectionClosed, match=f"1008.*{cause}"):
        socket.send(message)
        send(socket, bytes(2))


def test_the_key_and_the_limit(strict_server):
    with pytest.raises(InvalidStatus, match="401"):
        opened(strict_server).__enter__()
    with opened(strict_server, "/?api_key=sesame"), pytest.raises(InvalidStatus, match="429"):
        opened(strict_server, "/?api_key=sesame").__enter__()


def test_a_shutdown_sends_the_last_words(start_server, speech):
    with start_server("--spoken") as (process, address), opened(address) as socket:
        socket.send('{"config": {"sample_rate": 16000}}')
        assert "partial" in send(socket, pcm(speech[: 3 * RATE]))[-1]
        process.send_signal(signal.SIGTERM)
        assert json.loads(socket.recv(60))["text"].startswith(OPENING)
        assert process.wait(60) == 0
