import numpy as np
import pytest
import torch

from deepspeech import InputError
from deepspeech.augment import Augment, Babble, Clips, Gain, Lombard, Masks, Noise, Reverb, Speed, Telephone, Warp
from deepspeech.data.noise import read_noise
from deepspeech.model.features import Features
from tests.helpers import RATE, tone, write_wav

LENGTHS = np.array([RATE, 12000, 8000])


def tones():
    rows = [np.pad(tone(length / RATE, 500 * (i + 1)), (0, RATE - length)) for i, length in enumerate(LENGTHS)]
    return Clips(torch.tensor(np.stack(rows)), LENGTHS.copy(), np.array([3, 3, 3]))


def applied(transform, clips=None, seed=0):
    clips = clips or tones()
    transform.prepare(torch.device("cpu"))
    transform.apply(clips, np.arange(len(clips.x)), np.random.default_rng(seed))
    return clips


def spectrum_after(transform, power):
    hertz = torch.linspace(0, 8000, 161)
    return applied(transform, Clips(power[None, None].clone(), np.array([1]), np.array([1]), hertz=hertz)).x[0, 0]


@pytest.mark.parametrize("kind", [Noise, Babble])
def test_noise_is_fresh_and_at_its_ratio(kind):
    clean, transform = tones().x, kind(1, snr=(10, 10))
    added = applied(transform).x - clean
    assert (10 * (clean.square().sum(1) / added.square().sum(1)).log10()).tolist() == pytest.approx([10] * 3, abs=0.01)
    assert not added[2, 8000:].any()
    assert torch.equal(applied(transform).x - clean, added)
    assert not torch.equal(applied(transform, seed=1).x - clean, added)


def test_babble_is_made_of_other_clips():
    added = torch.fft.rfft(applied(Babble(1)).x[0] - tones().x[0]).abs()
    assert added[500] < 0.02 * max(added[1000], added[1500])


def test_noise_alone_has_no_speech_and_no_transcript():
    clips = applied(Noise(1, alone=1))
    assert not clips.has_speech.any()
    assert torch.fft.rfft(clips.x[0]).abs()[500] < 0.05 * torch.fft.rfft(tones().x[0]).abs()[500]


def test_silent_short_and_broken_noise_clips_do_no_harm(tmp_path):
    write_wav(tmp_path / "silent.wav", np.zeros(RATE))
    write_wav(tmp_path / "click.wav", tone(0.001))
    (tmp_path / "broken.wav").write_text("x")
    with pytest.raises(InputError, match="holds no recording"):
        read_noise(tmp_path)
    write_wav(tmp_path / "short.wav", np.pad(tone(0.15, 3000), RATE))
    added = applied(Noise(1, path=str(tmp_path))).x - tones().x
    assert torch.fft.rfft(added[0]).abs().argmax() == pytest.approx(3000, abs=20)


def test_noise_unlike_the_target_is_rejected(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.1, (2, RATE))
    write_wav(tmp_path / "noise/hiss.wav", hiss[0])
    write_wav(tmp_path / "noise/hum.wav", tone(3, 100))
    assert len(read_noise(tmp_path / "noise", write_wav(tmp_path / "room.wav", hiss[1] / 9), 6)) == RATE


def test_reverb_is_a_convolution_that_adds_no_delay(tmp_path):
    response = np.zeros(3000)
    response[[100, 2100]] = 0.8, 0.6
    x = torch.randn(1, 40000)
    wet = applied(
        Reverb(1, str(write_wav(tmp_path / "a.wav", response))), Clips(x.clone(), np.array([40000]), np.array([1]))
    ).x
    torch.testing.assert_close(wet, 0.8 * x + 0.6 * torch.nn.functional.pad(x, (2000, -2000)), atol=1e-3, rtol=0)


def test_simulated_rooms_decay_at_their_rate():
    impulse = Clips(torch.eye(1, RATE), np.array([RATE]), np.array([1]))
    tail = applied(Reverb(1, rt60=(0.5, 0.5)), impulse).x[0].square()
    assert 10 * (tail[4000:5000].sum() / tail[8000:9000].sum()).log10() == pytest.approx(30, abs=2)


def test_gain_clips():
    assert applied(Gain(1, (12, 12))).x.abs().max() == 1


def test_spectral_transforms_move_and_shape_the_spectrum():
    peak, flat = torch.eye(161)[10], torch.ones(161)  # bins are 50 Hz apart
    assert spectrum_after(Warp(1, (1.2, 1.2)), peak).argmax() == 12
    assert spectrum_after(Lombard(1, (1.25, 1.25)), peak).argmax() == 12
    tilted = spectrum_after(Lombard(1, tilt=(3, 3)), flat)
    assert tilted[40] / tilted[20] == pytest.approx(2, abs=0.01)


def test_a_telephone_keeps_only_its_band_and_codes_as_mu_law_does():
    voice, outside = tone(1, 1003), tone(1, 5) + tone(1, 5000)

    def signal_to_error(coded):
        clips = Clips(torch.tensor(voice + outside)[None], np.array([RATE]), np.array([1]))
        error = applied(Telephone(1, (300, 300), coded=coded), clips).x[0].numpy() - voice
        return 10 * np.log10(voice.var() / error[2000:-2000].var())

    assert signal_to_error(0) > 50
    assert signal_to_error(1) == pytest.approx(38, abs=3)  # dB: G.711's for a loud tone


def test_speed_stretches_time_and_leaves_room_for_the_text():
    ramp = torch.arange(10.0).expand(2, 10)[..., None]
    assert Speed.stretch(ramp, np.array([10, 4]), np.array([5, 8]), 8)[:, :5, 0].tolist() == [
        [0, 2, 4, 6, 8],
        [0, 0.5, 1, 1.5, 2],
    ]
    drawn = Speed(0.2).draw(np.full(500, 100), np.full(500, 90), np.random.default_rng(0))
    assert (drawn.min(), drawn.max()) == (90, 120)


def test_masks_zero_whole_bands_and_gaps():
    x = applied(Masks(1), Clips(torch.ones(1, 600, 80), np.array([600]), np.array([1]))).x[0]
    assert 0 < (x.sum(0) == 0).sum() <= 28
    assert 0 < (x.sum(1) == 0).sum() <= 80
    assert torch.equal(x, x.amax(1, keepdim=True) * x.amax(0))


def test_the_whole_chain_is_seeded_and_keeps_padding_zero():
    kinds = (Reverb, Babble, Noise, Gain, Warp, Lombard, Telephone, Masks)
    augment = Augment(**{kind.__name__.lower(): kind(1) for kind in kinds})
    augment.prepare(torch.device("cpu"))

    def features(seed):
        clips, front_end = tones(), Features(400, 512, 80)
        hooks = augment.draw(clips, np.array([90, 80, 55]), 96, front_end.hertz, np.random.default_rng(seed))
        return front_end(clips.x, clips.tensor(clips.lengths), hooks)[0]

    first, again, other = map(features, (0, 0, 1))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert first.isfinite().all()
    assert not first[2, 55:].any()
