import json
import signal

import numpy as np
import openai
import pytest
import soxr
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.helpers import EXAMPLE, OPENING, RATE, pcm, repeated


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


def test_a_stream_takes_keywords(server, speech):
    assert "down too the" in final_text(server, speech, keywords=["the old man walked down too the river"])


def test_a_phrase_list_is_closed(writing_server, speech, recognizer):
    assert final_text(writing_server, speech, phrase_list=["stop", "turn left"]) == ""
    assert set(final_text(writing_server, speech, phrase_list=["stop", "[unk]"]).split()) == {"[unk]"}
    said = recognizer.transcribe(speech).text
    assert final_text(writing_server, speech, phrase_list=[" ".join(sorted(said.split())), "[unk]"]) == said


def test_what_vosks_server_takes_is_taken(server, speech):
    with opened(server) as socket:
        socket.send('{"config": {"sample_rate": "16000", "max_alternatives": "30", "phrase_list": ["café", "日本"]}}')
        send(socket, pcm(speech))
        assert "alternatives" in send(socket, '{"reset" : 1}')[0]
        socket.send('{"config": {"sample_rate": 8000, "max_alternatives": 0, "phrase_list": []}}')
        send(socket, pcm(soxr.resample(speech, RATE, 8000)))
        words = send(socket, '{"eof" : 1}')[0]["result"]
    assert "river" in [word["word"] for word in words]
    assert words[0]["start"] > len(speech) / RATE


def test_five_seconds_of_silence_give_an_empty_result(server):
    with opened(server) as socket:
        assert send(socket, bytes(16_000 * 11), 16_000) == ([{"partial": ""}] * 4 + [{"text": ""}]) * 2 + [
            {"partial": ""}
        ]


def test_several_models_and_a_default_rate(start_server, speech, run, tmp_path):
    run("export", "--model", "bundled", "--lm", "none", "--output", tmp_path / "mine")
    options = ["--spoken", "--model", str(tmp_path / "mine"), "--sample-rate", "16000"]
    with start_server(*options) as (_, address), openai.OpenAI(base_url=f"{address}/v1", api_key="x") as client:
        names = [model.id for model in client.models.list()]
        assert (names[:2], client.models.retrieve(names[2]).id) == (["deepspeech", "bundled"], names[2])
        with pytest.raises(openai.NotFoundError):
            client.models.retrieve("absent")
        for asked, used in ((names[2], names[2]), ("whisper-1", "bundled")):
            assert (
                client.audio.transcriptions.create(model=asked, file=EXAMPLE, response_format="verbose_json").model
                == used
            )
        with opened(address) as socket:
            send(socket, pcm(speech))
            assert send(socket, '{"eof" : 1}')[0]["text"].startswith(OPENING)
        noisy = speech + np.random.default_rng(0).normal(0, 0.03, len(speech))  # where a language model matters
        first = final_text(address, noisy)
        assert final_text(address, noisy, model=names[2]) == first != final_text(address, noisy, model_name=names[2])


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
        ('{"config": {"max_alternatives": "many"}}', "max_alternatives"),
        ('{"config": {"phrase_list": 7}}', "phrase_list"),
        ('{"config": {"keywords": "one"}}', "keywords"),
        ('{"config": {"model_name": []}}', "model_name"),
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
