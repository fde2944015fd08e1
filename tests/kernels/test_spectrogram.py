import pytest
import torch

from deepspeech.kernels.spectrogram import spectrogram, spectrogram_reference


@pytest.mark.parametrize(("length", "window", "fft"), [(400, 400, 512), (16001, 400, 512), (9000, 255, 256)])
def test_it_matches_the_reference(length, window, fft):
    torch.manual_seed(0)
    filters = torch.rand(fft // 2 + 1, 9) * (torch.rand(fft // 2 + 1, 9) < 0.1)
    filters[[0, -1], [0, 8]] = 1
    samples, taper = torch.randn(3, length), torch.hann_window(window)
    expected = spectrogram_reference(samples.double(), taper.double(), 160, fft, filters.double())
    torch.testing.assert_close(spectrogram(samples, taper, 160, fft, filters), expected.float(), rtol=1e-5, atol=0)
