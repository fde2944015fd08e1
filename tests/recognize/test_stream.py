import io
import json
import subprocess
import sys

import numpy as np
import pytest
import soxr

from deepspeech import InputError
from deepspeech.audio.live import read_live
from tests.helpers import OPENING, RATE, pcm, repeated, write_wav


def chunks(data, size):
    return [data[i : i + size] for i in range(0, len(data), size)]


def test_partials_follow_the_speech_and_a_pause_closes_it(recognizer, speech):
    offline, stream, events = recognizer.transcribe(speech), recognizer.stream(), []
    for i, chunk in enumerate(chunks(repeated(speech, 1, pause=2), RATE // 10), 1):
        events.append((i / 10, stream.feed(chunk), stream.partial))
    river = next(word for word in offline.words if word.text == "river")
    assert next(time for time, _, partial in events if "river" in partial) < river.end + 0.5
    ((closed_at, (segment,)),) = [(time, finals) for time, finals, _ in events if finals]
    assert segment.text.startswith(OPENING)
    assert closed_at < offline.words[-1].end + 1.1
    assert (stream.partial, stream.finish()) == ("", [])


@pytest.mark.parametrize(("rate", "size"), [(16000, 3201), (8000, 8000), (48000, 10**9)])
def test_bytes_at_any_rate_and_in_any_chunks_keep_their_times(recognizer, speech, rate, size):
    samples, stream = repeated(speech, 3, pause=2), recognizer.stream(rate)
    segments = [x for chunk in chunks(pcm(soxr.resample(samples, RATE, rate)), size) for x in stream.feed(chunk)]
    starts = np.array([w.start for segment in segments + stream.finish() for w in segment.words if w.text == "river"])
    first = next(word.start for word in recognizer.transcribe(speech).words if word.text == "river")
    assert starts == pytest.approx(first + np.arange(3) * len(samples) / 3 / RATE, abs=0.1)


def test_speech_with_no_pause_is_closed_and_memory_stays_flat(recognizer, speech):
    words = recognizer.transcribe(speech).words
    breathless, stream = (
        np.tile(speech[int(words[0].start * RATE) - 1600 : int(words[-1].end * RATE)], 11),
        recognizer.stream(),
    )
    segments, held = [], 0
    for chunk in chunks(np.concatenate([breathless, np.zeros(40 * RATE, np.float32)]), RATE):
        segments += stream.feed(chunk)
        held = max(held, len(stream._samples))
    assert len(segments) > 1
    assert sum(segment.text.count("river") for segment in segments) == 11
    assert held < 27 * RATE
    assert len(stream._samples) < 8 * RATE


def test_finishing_twice_repeats_nothing(recognizer, speech):
    stream = recognizer.stream()
    assert stream.finish() == []
    for _ in range(2):
        segments = stream.feed(speech) + stream.finish() + stream.finish()
        assert " ".join(segment.text for segment in segments).count("river") == 1


def test_the_command_answers_before_its_input_ends(speech, tmp_path):
    wav = write_wav(tmp_path / "a.wav", np.stack([np.repeat(repeated(speech, 1, pause=2), 2)] * 2, 1), 2 * RATE)
    command = [sys.executable, "-m", "deepspeech", "stream", "--json", "--spoken"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(wav.read_bytes())
        process.stdin.flush()
        final = next(line for line in map(json.loads, process.stdout) if "text" in line)
        process.terminate()
        process.wait(60)
    assert final["text"].startswith(OPENING)
    assert process.returncode == 0


@pytest.mark.parametrize(("data", "cause"), [(b"OggS....", "not raw audio"), (b"RIFF....", "16-bit PCM")])
def test_what_is_not_raw_audio_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_live(io.BufferedReader(io.BytesIO(data)), None)
