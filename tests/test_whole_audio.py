"""All of a file's audio is read, at its own time, and `lost` says what is not."""

import io
import struct

import av
import numpy as np
import pytest
import soundfile

from deepspeech import InputError, audio
from deepspeech.audio import decoding
from deepspeech.audio.live import read_live
from tests.helpers import OPENING, RATE, encode, pcm, tone, write_wav
from tests.test_audio import pitch, remuxed


def read(source, **options):
    reader = audio.Reader(io.BytesIO(source) if isinstance(source, bytes) else source, **options)
    return np.concatenate([block for track in reader.tracks() for block in track]), reader.lost


@pytest.mark.parametrize(
    "kind",
    [
        "ogg:libopus",
        "wav:pcm_s16le",
        "flac:flac",
        "mp3:mp3",
        "m4a:aac",
        "aiff:pcm_s16be",
        "au:pcm_s16be",
        "caf:pcm_s16le",
        "w64:pcm_s16le",
        "flv:aac",
        "wv:wavpack",
        "webm:libopus",
    ],
)
def test_joined_files_are_read_to_the_end(tmp_path, kind):
    suffix, codec = kind.split(":")
    first, second = (
        encode(tmp_path / f"a.{suffix}", tone(2, hertz), codec, rate).read_bytes()
        for hertz, rate in ((440, 16000), (880, 48000))
    )
    samples, lost = read(first + second)
    assert (len(samples) / RATE, pitch(samples[-RATE:]), lost) == (pytest.approx(4, abs=0.2), pytest.approx(880), [])


def test_a_chain_of_mono_vorbis_and_stereo_opus(tmp_path):
    first = write_wav(tmp_path / "a.ogg", tone(2)).read_bytes()
    second = write_wav(tmp_path / "a.ogg", np.stack([tone(3, rate=48000)] * 2, 1), 48000, subtype="OPUS").read_bytes()
    (tmp_path / "a.ogg").write_bytes(first + second)
    samples, lost = read(tmp_path / "a.ogg")
    assert ([len(samples) / RATE, audio.stated_seconds(tmp_path / "a.ogg")], lost) == (pytest.approx([5, 5], 0.02), [])


@pytest.mark.parametrize("stated", [0, 3200, 3201])
@pytest.mark.parametrize("riff_is_right", [False, True])
def test_a_wav_that_goes_on_past_its_stated_length(tmp_path, stated, riff_is_right):
    data = bytearray(write_wav(tmp_path / "a.wav", tone(2)).read_bytes())
    struct.pack_into("<I", data, 40, stated)
    struct.pack_into("<I", data, 4, len(data) - 8 if riff_is_right else 36 + stated)
    assert read(bytes(data)) == (pytest.approx(tone(2), abs=1e-4), [])


TAILS = [b"LIST" + struct.pack("<I", 4000) + b"x" * 4000, b"ID3\3\0\0\0\0\x10\0" + bytes(2048), b"TAG" + b"x" * 125]


@pytest.mark.parametrize("tail", TAILS, ids=["LIST", "ID3", "TAG"])
@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "mp3"), ("a.flac", "flac")])
def test_tags_at_the_end_are_neither_audio_nor_loss(tmp_path, name, codec, tail):
    data = encode(tmp_path / name, tone(2), codec).read_bytes()
    samples, lost = read(data + tail)
    assert (len(samples), lost) == (pytest.approx(2 * RATE, abs=1000), [])


@pytest.mark.parametrize("kind", ["aiff:pcm_s16be", "au:pcm_s16be", "w64:pcm_s16le", "flv:aac", "wv:wavpack"])
def test_half_a_file_loses_the_other_half(tmp_path, kind):
    data = encode(tmp_path / f"a.{kind.split(':')[0]}", tone(8), kind.split(":")[1]).read_bytes()
    assert read(data)[1] == []
    samples, ((start, end),) = read(data[: len(data) // 2])
    assert (start, end) == pytest.approx((len(samples) / RATE, 8), abs=0.2)


def test_an_ogg_that_ends_within_a_page_is_cut_short(tmp_path):
    data = encode(tmp_path / "a.ogg", tone(8), "libopus").read_bytes()
    samples, ((start, end),) = read(data[: data.rfind(b"OggS", 0, len(data) // 2) + 999])
    assert len(samples) / RATE == pytest.approx(start, abs=0.01) != end


@pytest.mark.parametrize("law", ["ULAW", "ALAW"])
def test_a_call_with_no_header(tmp_path, law):
    path = tmp_path / f"call.{law.lower()}"
    soundfile.write(path, np.pad(tone(1, rate=8000), (8000, 0)), 8000, law, format="RAW")
    assert audio.find_recordings(tmp_path) == [path]
    assert audio.read(path)[RATE + 200 : -200] == pytest.approx(tone(1)[200:-200], abs=0.03)
    assert audio.read(write_wav(path, tone(1), format="WAV")) == pytest.approx(tone(1), abs=1e-4)


@pytest.mark.parametrize("name", ["a.raw", "a.pcm", "a.sln16", "a.wav", "a"])
def test_other_raw_audio_is_named_as_such(tmp_path, speech, name):
    (tmp_path / name).write_bytes(pcm(speech))
    with pytest.raises(InputError, match="raw audio"):
        audio.read(tmp_path / name)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT"])
def test_a_live_extensible_wav(tmp_path, subtype):
    samples = np.stack([tone(1), tone(1, 880)], 1)
    with write_wav(tmp_path / "a.wav", samples, 48000, format="WAVEX", subtype=subtype).open("rb") as pipe:
        rate, chunks = read_live(pipe, None)
        heard = np.concatenate(list(chunks)) / (2**15 if subtype == "PCM_16" else 1)
    assert (rate, heard) == (48000, pytest.approx(samples, abs=1e-4))


def with_tracks(path, *tracks):
    with av.open(str(path), "w") as file:
        streams = [file.add_stream("pcm_s16le", RATE, layout="mono") for _ in tracks]
        streams[0].disposition = av.stream.Disposition.default
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate = RATE
            file.mux(stream.encode(frame) + stream.encode(None))
    return path


def test_speech_on_a_second_track(run, refuses, tmp_path, speech):
    path = with_tracks(tmp_path / "a.mkv", tone(4), speech)
    assert "of audio tracks 1, 2, only 1 was read; --track" in run("transcribe", path).err
    _, out, err = run("transcribe", path, "--track", 2)
    assert (out.startswith(OPENING), err) == (True, "")
    refuses("transcribe", path, "--track", 3, saying="no audio track 3: the file has 2")
    assert run("transcribe", with_tracks(path, 0 * speech, speech)).out == out


def test_one_channel(tmp_path):
    samples = np.stack([tone(1), tone(1, 880)], 1)
    for source in (samples, write_wav(tmp_path / "a.wav", samples)):
        assert read(source, channel=2)[0] == pytest.approx(samples[:, 1], abs=1e-4)
        for channel in (0, 3):
            with pytest.raises(InputError, match=f"no channel {channel}"):
                read(source, channel=channel)


def test_channels_apart_cost_one_decoding(tmp_path, monkeypatch):
    opened, open_container = [], decoding.open_container
    monkeypatch.setattr(decoding, "open_container", lambda *given: opened.append(given) or open_container(*given))
    mono = write_wav(tmp_path / "a.wav", tone(1)).read_bytes()
    three = np.stack([tone(12, hertz, 8000) for hertz in (300, 500, 700)], 1)
    reader = audio.Reader(io.BytesIO(mono + write_wav(tmp_path / "a.wav", three, 8000).read_bytes()))
    tracks = [np.concatenate(list(track)) for track in reader.tracks(apart=True)]
    assert [(len(x), pitch(x[-RATE:])) for x in tracks] == [(13 * RATE, hertz) for hertz in (300, 500, 700)]
    assert len(opened) == 2  # once for each of the joined files


@pytest.mark.parametrize(("name", "delay"), [("a.mkv", 900), ("a.mp4", 900), ("a.mkv", 20 * 3600)])
def test_audio_that_starts_late_in_a_video(recognizer, tmp_path, speech, name, delay):
    path = remuxed(encode(tmp_path / "a.m4a", speech, "aac"), tmp_path / name, delay=delay)
    transcript, alone = recognizer.transcribe(path), recognizer.transcribe(speech)
    assert (transcript.text.startswith(OPENING), transcript.lost) == (True, ())
    assert transcript.words[1].start == pytest.approx(delay + alone.words[1].start, abs=0.2)


@pytest.mark.parametrize(
    ("name", "pictures", "after", "gap"),
    [("a.mkv", 1, 32, 900), ("a.ts", 910, 32, 900), ("a.ts", 910, 0, 900), ("a.ts", 1, 32, 0)],
)
def test_a_long_gap(tmp_path, name, pictures, after, gap):
    """In a broadcast, only the picture tells a gap from a new clock."""
    with av.open(str(encode(tmp_path / "in.ts", tone(4), "aac"))) as source, av.open(str(tmp_path / name), "w") as copy:
        sound, video = copy.add_stream("aac", RATE, layout="mono"), copy.add_stream("mpeg4", 1, width=16, height=16)
        packets = [packet for _ in range(pictures) for packet in video.encode(av.VideoFrame(16, 16, "yuv420p"))]
        for i, frame in enumerate(source.decode(audio=0)):
            frame.pts, frame.time_base = 1024 * i + 900 * RATE * (i >= after), sound.codec_context.time_base
            packets += sound.encode(frame)
        copy.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    assert sum(map(len, audio.read_blocks(tmp_path / name))) / RATE == pytest.approx(4 + gap, abs=0.5)


def test_gaps_of_over_a_day_are_refused(tmp_path):
    path = remuxed(encode(tmp_path / "a.mkv", tone(1), "libopus"), tmp_path / "b.mkv", delay=30 * 3600)
    with pytest.raises(InputError, match="over 24 hours"):
        audio.read(path)


@pytest.mark.parametrize(
    ("name", "codec", "box", "at", "numbers"),
    [
        ("a.m4a", "aac", b"stsz", 8, (1, 40_000_000)),
        ("a.mov", "pcm_s16le", b"stsc", 16, (4_000_000_000,)),
        ("a.ismv", "aac", b"trun", 4, (0, 40_000_000)),
    ],
)
def test_an_mp4_that_claims_too_many_samples_is_never_opened(tmp_path, monkeypatch, name, codec, box, at, numbers):
    data = bytearray(encode(tmp_path / name, tone(2), codec).read_bytes())
    assert len(read(bytes(data))[0]) >= 2 * RATE
    struct.pack_into(f">{len(numbers)}I", data, data.rindex(box) + at, *numbers)
    monkeypatch.delattr(av, "open")
    with pytest.raises(InputError, match="more samples than it could hold"):
        read(bytes(data))
