"""Greedy CER in a new language: `experiment=fine_tune`, against Whisper as it is and fully fine-tuned.

Usage: python benchmarks/languages.py TEST [--model MODEL] [--whisper base --language cs [--train TRAIN --minutes 8]]

Whisper as it is runs under faster-whisper. With --train, all its weights are first fine-tuned with transformers, as
its documentation does it: 30 s windows, AdamW at 1e-5, bf16 where the processor has it. Spaces count only in
languages that are written with them.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
import transformers
from common import print_header, print_row
from peers import Peer, faster_whisper

from deepspeech import Recognizer
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.checks import Rules, language_of
from deepspeech.data.clips import ClipReader
from deepspeech.evaluation.scoring import character_errors
from deepspeech.kernels.devices import has_fast_bfloat16, keep_freed_memory

BATCH, LEARNING_RATE = 4, 1e-5


def fine_tuned(size: str, language: str, data: Path, minutes: float) -> Peer:
    keep_freed_memory()
    name, rows, reader = f"openai/whisper-{size}", read_data(data), ClipReader()
    processor = transformers.WhisperProcessor.from_pretrained(name, language=language, task="transcribe")
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name).train()
    optimizer, rng = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True), np.random.default_rng(0)
    autocast = torch.autocast("cpu", torch.bfloat16, has_fast_bfloat16(torch.device("cpu")))

    def features(clips: list[np.ndarray]) -> torch.Tensor:
        return processor(clips, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features

    started, steps = time.perf_counter(), 0
    while time.perf_counter() - started < 60 * minutes:
        batch = [rows[i] for i in rng.choice(len(rows), BATCH, replace=False)]
        tokens = processor.tokenizer([row.text for row in batch], padding=True, return_tensors="pt")
        labels = tokens.input_ids.masked_fill(tokens.attention_mask == 0, -100)[:, 1:]
        with autocast:
            loss = model(features(list(map(reader.read, batch))), labels=labels).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        steps += 1
    print(f"{steps} steps of {BATCH} clips\n")

    def transcribe(samples: np.ndarray) -> str:
        with autocast:
            tokens = model.eval().generate(
                features([samples]), language=language, task="transcribe", max_new_tokens=128
            )
        return processor.batch_decode(tokens, skip_special_tokens=True)[0]

    return transcribe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("--model", nargs="*", default=[])
    parser.add_argument("--whisper", help="Its size, such as base.")
    parser.add_argument("--language", help="Whisper's code for it.")
    parser.add_argument("--train", type=Path)
    parser.add_argument("--minutes", type=float, default=8)
    parser.add_argument("--every", type=int, default=1, help="Score every Nth clip, since Whisper is slow.")
    arguments = parser.parse_args()
    rows, systems = read_data(arguments.test)[:: arguments.every], {}
    rules, clips = Rules(language_of(rows, "auto")), list(map(ClipReader().read, rows))
    for name in arguments.model:
        recognizer = Recognizer(name, None, beam=1, spoken=True)
        systems[name] = lambda samples, recognizer=recognizer: recognizer.transcribe(samples).text
    if arguments.train:
        systems["Fully fine-tuned"] = fine_tuned(
            arguments.whisper, arguments.language, arguments.train, arguments.minutes
        )
    elif arguments.whisper:
        systems[f"whisper-{arguments.whisper}"] = faster_whisper(arguments.whisper, language=arguments.language)
    print_header(f"{len(rows)} clips", "CER, %")
    for name, system in systems.items():
        pairs = [(rules.clean(row.text), rules.clean(system(clip))) for row, clip in zip(rows, clips, strict=True)]
        print_row(name, f"{100 * character_errors(pairs).rate:.1f}")


if __name__ == "__main__":
    main()
