"""Speak the example and the demo corpus with Piper's public-domain voice en_US-ljspeech-medium.

Usage: pip install piper-tts soundfile soxr; python examples/synthesize.py VOICE.onnx
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from piper import PiperVoice, SynthesisConfig

RATE = 16_000  # Hz
ROOT = Path(__file__).parents[1]
EXAMPLE = "The old man walked down to the river in the morning, and looked at the water."
COMMANDS = ["go to room", "call number", "open door", "play track", "stop at floor", "wake me at", "read page"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def speak(voice: PiperVoice, text: str, slowness: float = 1.0) -> np.ndarray:
    chunks = voice.synthesize(text, SynthesisConfig(length_scale=slowness))
    speech = soxr.resample(
        np.concatenate([chunk.audio_float_array for chunk in chunks]), voice.config.sample_rate, RATE
    )
    return np.pad(0.7 * speech, (RATE // 10, RATE // 10 + -len(speech) % (RATE // 100)))


def main() -> None:
    voice, rng = PiperVoice.load(sys.argv[1]), random.Random(0)
    soundfile.write(ROOT / "examples/river.wav", speak(voice, EXAMPLE), RATE)
    texts = rng.sample([f"{command} {a} {b}" for command in COMMANDS for a in DIGITS for b in DIGITS], 240)
    folder = ROOT / "deepspeech/assets/demo"
    folder.mkdir(exist_ok=True)
    for name, part in (("train", texts[:210]), ("valid", texts[210:])):
        clips = [speak(voice, f"{text}.", rng.uniform(0.85, 1.1)) for text in part]
        soundfile.write(
            folder / f"{name}.opus", np.concatenate(clips), RATE, "OPUS", format="OGG", compression_level=0.95
        )
        starts = np.cumsum([0, *map(len, clips)])
        rows = (
            {"audio_filepath": f"{name}.opus", "offset": start / RATE, "duration": len(clip) / RATE, "text": text}
            for start, clip, text in zip(starts, clips, part, strict=False)
        )
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main()
