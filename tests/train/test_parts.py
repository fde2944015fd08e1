from collections import Counter

import numpy as np
import torch

from deepspeech import audio
from deepspeech.augment import Augment, Speed
from deepspeech.data import Utterance
from deepspeech.model import build_network
from deepspeech.text.alphabet import Alphabet
from deepspeech.training.cache import AudioCache
from deepspeech.training.config import Trainer
from deepspeech.training.corpus import Corpus
from deepspeech.training.optimizers import BatchedMuon, Nesterov
from deepspeech.training.parallel.world import World
from deepspeech.training.sources.audio import AudioSource
from tests.helpers import RATE, tone, write_wav


def test_audio_is_decoded_once_until_its_file_changes(tmp_path, monkeypatch):
    path, cache, decoded = write_wav(tmp_path / "a.wav", tone(1)), AudioCache(tmp_path / "cache"), []
    reader = audio.Reader
    monkeypatch.setattr("deepspeech.data.shards.members.Reader", lambda *a, **k: decoded.append(a) or reader(*a, **k))

    def samples():
        _, spans = cache.store([Utterance(str(path), "a", "")], 40)
        return cache.read(spans, RATE)[0] / 32767 / 2

    for _ in range(2):
        np.testing.assert_allclose(samples(), tone(1), atol=1e-3)
    assert len(decoded) == 1
    write_wav(path, tone(1, 300))
    np.testing.assert_allclose(samples(), tone(1, 300), atol=1e-3)
    cache.samples_path.unlink()
    np.testing.assert_allclose(samples(), tone(1, 300), atol=1e-3)


def test_an_epoch_follows_the_weights_with_little_padding():
    lengths, weights = np.random.default_rng(0).integers(RATE, 20 * RATE, 3000), np.repeat([1, 2, 0.5], 1000)
    corpus = Corpus(None, np.stack([0 * lengths, 2 * lengths], 1), ["a"] * 3000, [], None, weights, "")
    network, settings = build_network({"kind": "compact"}, 2), (Augment(speed=Speed(0.1)), Trainer(batch_seconds=100))
    source = AudioSource(corpus, [Alphabet(["", "a"])], network, *settings, World(torch.device("cpu")))
    first, second = map(source.plan_epoch, (0, 1))
    heard = Counter(i for plan in first for i in plan.indices)
    assert [heard[i] for i in range(2000)] == [1] * 1000 + [2] * 1000
    assert 450 < sum(heard[i] for i in range(2000, 3000)) < 550
    assert all(plan.frames.max() <= plan.size <= 10_000 / len(plan.frames) for plan in first)
    assert sum(plan.frames.sum() for plan in first) > 0.95 * sum(plan.size * len(plan.frames) for plan in first)
    assert set(first[0].indices) != set(second[0].indices)


def test_batched_muon_matches_pytorchs():
    torch.manual_seed(0)
    starts = [torch.randn(shape) for shape in ((24, 40), (24, 40), (40, 24))]
    ours, theirs = ([start.clone().requires_grad_() for start in starts] for _ in range(2))
    settings = {"lr": 0.02, "momentum": 0.95, "weight_decay": 0.1}
    optimizers = BatchedMuon(ours, settings), torch.optim.Muon(theirs, adjust_lr_fn="match_rms_adamw", **settings)
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for a, b, start in zip(ours, theirs, starts, strict=True):
        assert (a - b).norm() < 0.05 * (b - start).norm()


def test_the_published_rate_falls_by_a_factor_each_epoch():
    assert [Nesterov(1.0, anneal=0.5).learning_rate(999, 0.5, epoch) for epoch in range(3)] == [1, 0.5, 0.25]
