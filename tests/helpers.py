"""Builders for test data."""

import json
import os
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import soundfile

from deepspeech.files import ASSETS

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/river.wav"
OPENING = "the old man walked down to the river"
DEMO_TRAIN, DEMO_VALID = ASSETS / "demo/train.jsonl", ASSETS / "demo/valid.jsonl"
LABELS = ["", " ", "'", *"abcdefghijklmnopqrstuvwxyz"]
RATE = 16_000
TINY = ["model.width=32", "model.depth=1", "model.units=32", "trainer.batch_seconds=8", "trainer.validations=2"]
SENTENCES = ["the cat sat on the mat", "the dog sat on the log", "a cat and a dog", "the cat ate the rat", "a dog ate"]


def tone(seconds, hertz=440, rate=RATE):
    return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def write_wav(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def encode(path, samples, codec, rate=RATE, container=None):
    """Write 16 kHz samples in any codec, at `rate`."""
    frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
    frame.sample_rate = RATE
    with av.open(str(path), "w", container) as file:
        stream = file.add_stream(codec, rate, layout="mono")
        file.mux(stream.encode(frame) + stream.encode(None))
    return path


def write_manifest(path, rows):
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return path


def spoken(text, labels=LABELS, sure=0.99):
    """Log-probabilities that say `text`: a frame for each character and a blank after it.

    An item that is not a single character gives a frame's probabilities itself, as {label: probability}.
    """
    frames = []
    for item in text:
        for shares in (item if isinstance(item, dict) else {item: sure}, {"": sure}):
            row = np.full(len(labels), (1 - sum(shares.values())) / (len(labels) - len(shares)) + 1e-12)
            row[[labels.index(label) for label in shares]] = list(shares.values())
            frames.append(row)
    return np.log(np.array(frames, np.float32))


def repeated(samples, times, pause):
    """With `pause` seconds of faint hiss after each."""
    hiss = np.random.default_rng(0).normal(0, 1e-4, round(pause * RATE)).astype(np.float32)
    return np.tile(np.concatenate([samples, hiss]), times)


def pcm(samples):
    return (32767 * samples.clip(-1, 1)).astype("<i2").tobytes()


def torchrun(processes, *arguments):
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [*command, *rendezvous, *arguments], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done
