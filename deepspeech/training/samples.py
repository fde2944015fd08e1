"""Writing a few training clips before and after augmentation."""

import io
import logging
from pathlib import Path

import numpy as np
import soundfile
import torch

from deepspeech.audio import SAMPLE_RATE
from deepspeech.augment import Clips
from deepspeech.augment.preview import audible
from deepspeech.data.sounds import FULL_SCALE, decode
from deepspeech.data.sources import sample_data
from deepspeech.errors import InputError
from deepspeech.files import new_folder
from deepspeech.model.front_end import HOP
from deepspeech.training.config import Config

COUNT = 12
log = logging.getLogger(__name__)


def write_samples(config: Config) -> None:
    rng, rows = np.random.default_rng(config.trainer.seed), sample_data(*config.data.train)
    config.augment.prepare(torch.device("cpu"))
    with new_folder(Path(config.out)) as folder:
        decoded = decode([rows[i] for i in rng.permutation(len(rows))[: 2 * COUNT]], config.data.max_seconds)
        clean = [
            np.frombuffer(data, "<i2") / np.float32(FULL_SCALE)
            for _, sound, data in decoded
            if data and sound.seconds > 0.5
        ]
        if not (clean := clean[:COUNT]):
            raise InputError("none of the rows tried is usable; `deepspeech data check` says why")
        lengths = np.array([len(clip) for clip in clean])
        samples = torch.nn.utils.rnn.pad_sequence([torch.from_numpy(clip) for clip in clean], batch_first=True)
        frames = config.augment.speed.draw(lengths // HOP, np.zeros_like(lengths), rng)
        augmented = audible(config.augment, Clips(samples, lengths, lengths > 0), frames, rng)
        for i, pair in enumerate(zip(clean, augmented, strict=True)):
            for name, sound in zip(("clean", "augmented"), pair, strict=True):
                soundfile.write(wav := io.BytesIO(), sound, SAMPLE_RATE, format="WAV")
                (folder / f"{i:02}-{name}.wav").write_bytes(wav.getvalue())  # libsndfile hides why a write failed
    log.info("Wrote %d pairs of clips to %s", len(clean), config.out)
