import io

import av
import numpy as np
import pytest

from deepspeech import InputError, audio
from tests.helpers import RATE, encode, tone, write_wav


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mp3", "mp3", 44100), ("a.m4a", "aac", 48000), ("a.webm", "libopus", 48000), ("é: 1.flac", "flac", 8000)],
)
def test_formats_come_out_at_16_khz(tmp_path, name, codec, rate):
    samples = audio.read(encode(tmp_path / name, tone(2), codec, rate))
    assert len(samples) == pytest.approx(2 * RATE, abs=800)
    assert pitch(samples) == pytest.approx(440, abs=2)


def test_big_endian_wav_is_not_read_as_noise(tmp_path):
    assert audio.read(write_wav(tmp_path / "a.wav", tone(1), endian="BIG")) == pytest.approx(tone(1), abs=1e-4)


@pytest.mark.parametrize(("second", "level"), [(1, 1), (-1, 1), (0, 0.5)])
def test_stereo_never_cancels(tmp_path, second, level):
    path = write_wav(tmp_path / "a.wav", np.stack([tone(1), second * tone(1)], 1))
    assert np.abs(audio.read(path)) == pytest.approx(level * np.abs(tone(1)), abs=1e-3)


def test_a_change_of_rate_midway_is_resampled(tmp_path):
    parts = [encode(tmp_path / f"{rate}.aac", tone(2), "aac", rate, "adts").read_bytes() for rate in (16000, 44100)]
    samples = audio.read(io.BytesIO(b"".join(parts)))
    assert len(samples) == pytest.approx(4 * RATE, abs=4000)
    assert pitch(samples[-RATE:]) == pytest.approx(440, abs=2)


def test_damage_loses_only_itself(tmp_path):
    path = encode(tmp_path / "a.m4a", tone(6), "aac")
    data = path.read_bytes()
    path.write_bytes(data[:10000] + b"\xff" * 600 + data[10600:])
    assert len(audio.read(path)) > 5.5 * RATE
    with pytest.raises(InputError, match="damaged"):
        audio.read(path, strict=True)


def test_a_wav_that_is_cut_short_is_noticed(tmp_path):
    with pytest.raises(InputError, match="missing"):
        audio.read(io.BytesIO(write_wav(tmp_path / "a.wav", tone(2)).read_bytes()[:30000]), strict=True)


def test_tags_in_latin_1(tmp_path):
    data = write_wav(tmp_path / "a.wav", tone(1)).read_bytes()
    tags = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    assert len(audio.read(io.BytesIO(data[:36] + tags + data[36:]))) == RATE


def test_a_playlist_cannot_open_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "secret.wav", tone(1))
    with pytest.raises(InputError, match="not an audio"):
        audio.read(io.BytesIO(b"ffconcat version 1.0\nfile secret.wav\n"))


def test_arrays_are_scaled_and_resampled():
    samples = np.concatenate(list(audio.read_blocks((tone(11, rate=8000) * 32768).astype(np.int16), 8000)))
    assert samples[100:-100] == pytest.approx(tone(11)[100:-100], abs=2e-3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [(np.array([np.nan]), "NaN"), (np.zeros((99, 999)), "channels"), (b"x", "not an audio"), (3, "must be a path")],
)
def test_bad_sources(source, cause):
    with pytest.raises(InputError, match=cause):
        audio.read(source)


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.ogg", "libopus"), ("a.flac", "flac")])
def test_what_is_lost_is_named_and_later_times_hold(tmp_path, name, codec):
    data = bytearray(encode(tmp_path / name, hiss_then_tone(), codec).read_bytes())
    data[len(data) // 3 : len(data) // 3 + 9000] = b"\xff" * 9000
    start, lost = tone_start_and_loss(io.BytesIO(data))
    assert start == pytest.approx(10, abs=0.1)
    assert 2.5 < lost[0][0] < lost[-1][1] < 7


def test_bad_samples_in_a_file_lose_only_themselves(tmp_path):
    samples = tone(2)
    samples[RATE] = np.nan
    assert audio.read(write_wav(tmp_path / "a.wav", samples, subtype="FLOAT")) == pytest.approx(np.nan_to_num(samples))


def hiss_then_tone():
    return np.random.default_rng(0).normal(0, 0.01, 12 * RATE).astype(np.float32) + np.pad(tone(1), (10 * RATE, RATE))


def tone_start_and_loss(source):
    reader = audio.Reader(source)
    samples = np.concatenate([block for track in reader.tracks() for block in track])
    return 7 + np.argmax(samples[7 * RATE :] > 0.3) / RATE, reader.lost


def test_a_hole_in_an_mp3_is_measured_by_its_bytes(tmp_path):
    data = bytearray(encode(tmp_path / "a.mp3", hiss_then_tone(), "mp3", 44100).read_bytes())
    data[len(data) // 4 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 4)
    start, ((first, last),) = tone_start_and_loss(io.BytesIO(data))
    assert (start, first, last) == pytest.approx((10, 3, 6), abs=0.2)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.mkv", "libopus"), ("a.flac", "flac")])
def test_an_interrupted_download_is_noticed(tmp_path, name, codec):
    data = encode(tmp_path / name, hiss_then_tone(), codec, 48000).read_bytes()
    assert tone_start_and_loss(io.BytesIO(data))[1] == []
    assert tone_start_and_loss(io.BytesIO(data[: len(data) * 3 // 4]))[1][-1][1] == pytest.approx(12, abs=0.2)


def remuxed(path, output, keep=lambda seconds: True, delay=None):
    with av.open(str(path)) as source, av.open(str(output), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.audio[0])
        if delay:
            video = copy.add_stream("mpeg4", 1, width=16, height=16)
            copy.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")) + video.encode(None))
        for packet in source.demux():
            if packet.size and keep(packet.pts * packet.time_base):
                packet.pts = packet.dts = packet.pts + round((delay or 0) / packet.time_base)
                packet.stream = stream
                copy.mux(packet)
    return output


def test_silences_that_a_recorder_left_out_are_no_damage(tmp_path):
    path = remuxed(
        encode(tmp_path / "a.webm", hiss_then_tone(), "libopus"), tmp_path / "b.webm", lambda at: not 2 < at < 4
    )
    assert len(audio.read(path, strict=True)) == pytest.approx(12 * RATE, abs=1600)


def test_times_count_from_a_videos_start(tmp_path):
    path = remuxed(encode(tmp_path / "a.mkv", hiss_then_tone(), "libopus"), tmp_path / "b.mkv", delay=5)
    assert tone_start_and_loss(path) == (pytest.approx(15, abs=0.1), [])


def test_a_change_of_layout_midway(tmp_path):
    file = io.BytesIO()
    for layout in ("3.0", "2.1"):
        frame = av.AudioFrame.from_ndarray(np.tile(tone(1, rate=48000), (3, 1)), format="fltp", layout=layout)
        frame.sample_rate = 48000
        with av.open(file, "w", "ac3") as container:
            stream = container.add_stream("ac3", 48000, layout=layout)
            container.mux(stream.encode(frame) + stream.encode(None))
    assert len(audio.read(io.BytesIO(file.getvalue()))) == pytest.approx(2 * RATE, abs=2000)


def test_linked_folders_are_searched_once(tmp_path):
    inside, outside = (write_wav(tmp_path / name, tone(0.1)).parent for name in ("in/sub/a.wav", "out/b.wav"))
    for link, target in (("in/again", inside), ("in/far", outside), ("in/up", tmp_path), ("out/back", inside)):
        (tmp_path / link).symlink_to(target)
    assert audio.find_recordings(tmp_path / "in") == [tmp_path / "in/far/b.wav", tmp_path / "in/sub/a.wav"]
