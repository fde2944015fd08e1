import base64
import http.client
import io
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import openai
import pytest

from deepspeech.recognize.formats import FORMATS
from tests.helpers import EXAMPLE, OPENING, RATE, encode, repeated, write_wav

PATH = "/v1/audio/transcriptions"
FORM = {"Content-Type": "multipart/form-data; boundary=b", "Authorization": "Bearer sesame"}
FILE_PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'


def transcribe(address, file=EXAMPLE, key="sesame", **options):
    with openai.OpenAI(base_url=f"{address}/v1", api_key=key, max_retries=0) as client:
        result = client.audio.transcriptions.create(model="whisper-1", file=file, **options)
        return list(result) if options.get("stream") else result


def connection(address):
    return closing(http.client.HTTPConnection(address.removeprefix("http://"), timeout=60))


def ask(address, method, path, body=None, headers=FORM):
    with connection(address) as client:
        client.request(method, path, body, headers)
        response = client.getresponse()
        return response.status, response.read().decode()


def test_text_is_written_by_default(writing_server):
    text = transcribe(writing_server).text
    assert (text[:11], text[-1]) == ("The old man", ".")
    assert "".join(event.delta for event in transcribe(writing_server, stream=True)[:-1]) == text


def test_long_prompts_foreign_keywords_and_logprobs(server):
    result = transcribe(server, prompt="so " * 20_000, include=["logprobs"], extra_body={"keywords": ["café", "日本"]})
    assert "".join(entry.token for entry in result.logprobs) == result.text
    assert all(-7 < entry.logprob <= 0 for entry in result.logprobs)


def test_every_format_matches_the_library(server, recognizer):
    expected = recognizer.transcribe(EXAMPLE)
    assert transcribe(server, language="en").text == expected.text
    for kind, own in (("text", "txt"), ("srt", "srt"), ("vtt", "vtt")):
        assert transcribe(server, response_format=kind) == FORMATS[own](expected)
    verbose = transcribe(server, response_format="verbose_json", timestamp_granularities=["word", "segment"])
    type(verbose).model_validate(verbose.to_dict())
    assert [(w.word, w.start, w.end) for w in verbose.words] == [(w.text, w.start, w.end) for w in expected.words]
    assert (verbose.duration, verbose.segments[0].text) == (expected.duration, expected.text)


def test_streamed_deltas_add_up_to_the_text(server, speech, tmp_path):
    *deltas, done = transcribe(server, write_wav(tmp_path / "a.wav", repeated(speech, 3, pause=3)), stream=True)
    assert len(deltas) == 3
    assert "".join(event.delta for event in deltas) == done.text


@pytest.mark.parametrize("scale", [1, 30_000])
def test_a_stream_can_include_the_audio(server, speech, tmp_path, scale):
    path = write_wav(tmp_path / "a.wav", scale * speech, subtype="FLOAT")
    *events, done = transcribe(server, path, stream=True, include=["audio"])
    audio = b"".join(base64.b64decode(event.audio) for event in events if event.type == "transcript.audio.delta")
    expected = speech if scale == 1 else speech / np.abs(speech).max()
    assert np.abs(np.frombuffer(audio, "<i2") / 32767 - expected).max() < 1e-4
    assert "".join(event.delta for event in events if event.type == "transcript.text.delta") == done.text


def test_subtitles_end_with_the_recording(server):
    words = json.dumps([[["yes", 0, 0.2]]])
    assert "--> 00:00:00,500" in ask(server, "POST", "/subtitles/srt?duration=0.5", words)[1]
    assert ask(server, "POST", "/subtitles/srt?duration=nan", words)[0] == 400


def test_keywords_hold_for_one_request(server):
    assert "down too the" in transcribe(server, keywords=["the old man walked down too the river"]).text
    assert transcribe(server).text.startswith(OPENING)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"file": ("notes.mp3", b"not a recording")}, "notes.mp3: not an audio"),
        ({"file": ("a.wav", b""), "stream": True}, "empty"),
        ({"file": ("a.txt", f"ffconcat version 1.0\nfile {EXAMPLE}\n".encode())}, "not an audio"),
        ({"response_format": "diarized_json"}, "response_format must be"),
        ({"timestamp_granularities": ["word"]}, "verbose_json"),
        ({"language": "de"}, "knows only"),
    ],
)
def test_bad_requests_name_their_cause(server, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        transcribe(server, **options)


@pytest.mark.parametrize("body", [b"", b"junk", FILE_PART + b"cut short"])
def test_a_broken_form(server, body):
    assert ask(server, "POST", PATH, body)[0] == 400


def test_damage_is_reported(server):
    *_, done = transcribe(server, ("a.wav", EXAMPLE.read_bytes()[:100_000]), stream=True)
    assert done.text.startswith(OPENING)
    assert "missing" in done.damage


def test_the_key_guards_all_but_health_and_the_page(strict_server):
    with pytest.raises(openai.AuthenticationError):
        transcribe(strict_server, key="wrong")
    statuses = [ask(strict_server, "GET", path, headers={})[0] for path in ("/", "/health", "/metrics", "/v1/models")]
    assert statuses == [200, 200, 401, 401]
    assert ask(strict_server, "POST", "/ready", headers={})[0] == 401
    assert 'deepspeech_requests_total{kind="upload",status="401"} 1.0' in ask(strict_server, "GET", "/metrics")[1]


def test_limits_on_size_and_length(strict_server, tmp_path):
    assert ask(strict_server, "POST", PATH, None, FORM | {"Content-Length": str(10**12)})[0] == 413
    assert ask(strict_server, "POST", PATH, iter([FILE_PART, bytes(1_001_000)]))[0] == 413
    long = encode(tmp_path / "a.flac", np.zeros(60 * RATE, np.float32), "flac")
    with pytest.raises(openai.APIStatusError, match=r"413.*0\.01 hours"):
        transcribe(strict_server, long)


def test_many_clients_get_their_own_answer_or_a_refusal(strict_server, speech, tmp_path):
    def outcome(i):
        wav = write_wav(tmp_path / f"{i}.wav", np.pad(speech, (0, 160 * i))).read_bytes()
        try:
            result = transcribe(strict_server, io.BytesIO(wav), response_format="verbose_json")
        except openai.RateLimitError:
            return "refused"
        assert result.duration == (len(speech) + 160 * i) / RATE
        return result.text[: len(OPENING)]

    with ThreadPoolExecutor(50) as pool:
        assert set(pool.map(outcome, range(50))) - {"refused"} == {OPENING}


def test_a_full_queue_refuses_and_a_shutdown_finishes_what_was_accepted(start_server):
    body = FILE_PART + EXAMPLE.read_bytes() + b"\r\n--b--\r\n"
    with start_server("--max-queue", "1", "--spoken") as (process, address), connection(address) as client:
        client.request("POST", PATH, body[:100_000], FORM | {"Content-Length": str(len(body))})
        while 'deepspeech_open{kind="upload"} 1.0' not in ask(address, "GET", "/metrics")[1]:
            pass
        assert ask(address, "POST", PATH)[0] == 429
        process.send_signal(signal.SIGTERM)
        with pytest.raises(ConnectionError):
            while True:
                ask(address, "GET", "/health")
        client.send(body[100_000:])
        assert OPENING in client.getresponse().read().decode()
        assert process.wait(60) == 0
