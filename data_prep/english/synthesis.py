"""Synthesized speech of what read corpora lack: digits, letters, numbers, lone words and rare words."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import av
import numpy as np
import soxr

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import Utterance
from deepspeech.files import replacing
from deepspeech.progress import progress_bar
from deepspeech.text import ENGLISH, normalize

from .language_model import DIGITS

VOICES_REPOSITORY, VOICES_REVISION = "rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413"
# Each was trained from scratch on public-domain recordings. The shares are of the clips; the last voice is slow.
VOICES = {
    "en/en_US/john/medium/en_US-john-medium.onnx": 0.5,
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx": 0.4,
    "en/en_GB/cori/high/en_GB-cori-high.onnx": 0.1,
}
FUNCTION_WORDS, VOCABULARY = 150, 110_000  # ranks by frequency: the first stay in a sentence, the rest fill it
PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy])(?!.*(.)\1\1)[a-z]{4,18}('s)?")
BIT_RATES = (14_000, 14_000, 32_000, 64_000)


def synthesize(sentences: Sequence[str], hours: float, folder: Path) -> Iterator[Utterance]:
    """Clips in `folder`, made from normalized `sentences`. Those that an earlier call left there are kept."""
    voices, seconds = {name: _open_voice(name) for name in VOICES}, 0.0
    with progress_bar("Synthesizing") as report:
        for number, prompt in enumerate(prompts(sentences, np.random.default_rng(0))):
            rng, path = np.random.default_rng(number), folder / f"{number // 1000:03}/{number:06}.opus"
            name = str(rng.choice(list(VOICES), p=list(VOICES.values())))
            if not path.exists():
                speech = _speak(voices[name], prompt, rng)
                _write_opus(speech, path, BIT_RATES[number % len(BIT_RATES)])
            with av.open(path) as container:
                duration = (container.duration or 0) / av.time_base
            yield Utterance(str(path), normalize(prompt, ENGLISH), str(folder), number, Path(name).stem)
            report((seconds := seconds + duration) / 3600 / hours)
            if seconds >= 3600 * hours:
                return


def prompts(sentences: Sequence[str], rng: np.random.Generator) -> Iterator[str]:
    """The longer ones are real sentences with their content words replaced by words not heard before."""
    import wordfreq

    ranked = wordfreq.top_n_list("en", VOCABULARY, "large")
    kept, rare = set(ranked[:FUNCTION_WORDS]), list(filter(PRONOUNCEABLE.fullmatch, ranked[FUNCTION_WORDS:]))
    # Each pass has every word once, the commoner ones first.
    passes = (np.argsort(np.arange(1, len(words) + 1) * rng.exponential(size=len(words))) for words in repeat(rare))
    unheard = (rare[i] for i in chain.from_iterable(passes))
    carriers = [words for words in map(str.split, sentences) if 5 <= len(words) <= 18]
    while True:
        kind = rng.random()
        if kind < 0.4:
            words = list(rng.choice(DIGITS, rng.choice([1, 1, 1, 2, 3, 4, 7, 10])))
        elif kind < 0.43:
            words = [f"{chr(letter)}," for letter in rng.integers(ord("B"), ord("Z") + 1, rng.integers(2, 7))]
        elif kind < 0.48:
            words = normalize(str(rng.integers(10 ** rng.integers(2, 6))), ENGLISH).split()
        elif kind < 0.8:
            words = [ranked[rng.integers(3000)] if rng.random() < 0.5 else next(unheard)]
        else:
            carrier = carriers[rng.integers(len(carriers))]
            words = [word if word in kept and rng.random() < 0.75 else next(unheard) for word in carrier]
        yield " ".join(words) + str(rng.choice([".", ".", ".", "?", ","]))


def _open_voice(name: str) -> Any:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper_tts import PiperConfig, PiperVoice

    model, config = (hf_hub_download(VOICES_REPOSITORY, x, revision=VOICES_REVISION) for x in (name, f"{name}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    settings = PiperConfig.from_dict(json.loads(Path(config).read_text("utf-8")))
    return PiperVoice(onnxruntime.InferenceSession(model, options), settings)


def _speak(voice: Any, prompt: str, rng: np.random.Generator) -> np.ndarray:
    """Playing the clip at another rate moves its pitch and formants, which makes many speakers of one."""
    from piper_tts import SynthesisConfig

    pitch = rng.uniform(0.84, 1.16)
    style = SynthesisConfig(length_scale=pitch * rng.uniform(0.72, 1.05), noise_scale=rng.uniform(0.4, 0.8))
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(prompt, style)])
    samples = soxr.resample(0.7 * samples, voice.config.sample_rate * pitch, SAMPLE_RATE)
    return np.pad(samples, (rng.integers(SAMPLE_RATE // 3, size=2) * (rng.random() < 0.6)).tolist())


def _write_opus(samples: np.ndarray, path: Path, bit_rate: int) -> None:
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with replacing(path) as file, av.open(file, "w", "ogg") as container:
        options = {"compression_level": "3", "b": str(bit_rate)}
        stream = container.add_stream("libopus", SAMPLE_RATE, options, layout="mono")
        container.mux(stream.encode(frame) + stream.encode(None))
