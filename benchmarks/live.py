"""Streams at the pace of speech, through the server's WebSocket: how far the text is behind the audio.

Usage: python benchmarks/live.py RECORDING [--model MODEL] [--streams N] [--seconds S]

A word's lag runs from its end to the first reply that has it. A reply's runs from the end of its audio.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import describe_machine, peak_megabytes, print_header, print_row, serving
from websockets.sync.client import connect

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE

CHUNK = SAMPLE_RATE // 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording", type=Path)
parser.add_argument("--model", default="english")
parser.add_argument("--streams", type=int, default=10)
parser.add_argument("--seconds", type=int, default=60)
arguments = parser.parse_args()
samples = (32767 * audio.read(arguments.recording).clip(-1, 1)).astype("<i2")
lags: dict[str, list[float]] = {"A word, as partial text": [], "A partial reply": [], "A final reply": []}
words, partial_replies, final_replies = lags.values()


def speak(address: str, number: int) -> None:
    part = np.roll(samples, -number * len(samples) // arguments.streams)[: arguments.seconds * SAMPLE_RATE]
    with connect(f"ws://{address}", proxy=None) as socket:
        socket.send(json.dumps({"config": {"sample_rate": SAMPLE_RATE}}))
        started, shown = time.perf_counter() + number / arguments.streams, []
        for end in range(CHUNK, len(part) + 1, CHUNK):
            time.sleep(max(started + end / SAMPLE_RATE - time.perf_counter(), 0))
            socket.send(part[end - CHUNK : end].tobytes())
            reply, now = json.loads(socket.recv()), time.perf_counter() - started
            (partial_replies if "partial" in reply else final_replies).append(now - end / SAMPLE_RATE)
            shown.append((now, reply.get("partial", reply.get("text")).split()))
            for i, word in enumerate(reply.get("result", [])):
                first = next(
                    at for at, text in shown if word["word"] in text[max(i - 2, 0) : i + 3] and at > word["start"]
                )
                words.append(first - word["end"])
            if "text" in reply:
                shown = []


describe_machine("onnxruntime", "uvicorn")
with serving("--model", arguments.model, cores=2) as (address, pid), ThreadPoolExecutor(arguments.streams) as pool:
    list(pool.map(speak, [address] * arguments.streams, range(arguments.streams)))
    print(f"{arguments.streams} streams; the server peaks at {peak_megabytes(pid):.0f} MB\n")
print_header("Lag, s", "Median", "90%", "Worst")
for title, values in lags.items():
    print_row(title, *(f"{value:.2f}" for value in np.percentile(values, [50, 90, 100])))
