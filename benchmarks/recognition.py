"""The speed of whole recognition through each interface, beside faster-whisper.

Usage: python benchmarks/recognition.py DATA [--model MODEL] [--peer NAME] [--keep FOLDER]

DATA's utterances are written as 400 WAV files, and joined as one WAV, MP3 and M4A file. Times for the
command include starting it. The peers get a sample of the same audio, loaded and decoded beforehand.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import av
import numpy as np
import soundfile
import soxr
from common import describe_machine, fastest, measured, peak_megabytes, print_header, print_row, serving
from openai import OpenAI
from peers import open_system

from deepspeech import Recognizer, audio
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader

FILES, PEER_SHARE, CODED_SECONDS = 400, 16, 600
CODED_RATE = 44_100


def write_inputs(data: Path, folder: Path) -> None:
    clips = list(map(ClipReader().read, read_data(data)))
    (folder / "many").mkdir(parents=True)
    for i in range(FILES):
        soundfile.write(folder / f"many/{i}.wav", clips[i % len(clips)][: 6 * SAMPLE_RATE], SAMPLE_RATE)
    joined = np.concatenate(clips)
    soundfile.write(folder / "long.wav", joined, SAMPLE_RATE)
    soundfile.write(folder / "short.wav", joined[: 5 * SAMPLE_RATE], SAMPLE_RATE)
    stereo = np.tile(soxr.resample(joined[: CODED_SECONDS * SAMPLE_RATE], SAMPLE_RATE, CODED_RATE), (2, 1))
    soundfile.write(folder / "long.mp3", stereo.T, CODED_RATE)
    with av.open(str(folder / "long.m4a"), "w") as file:
        stream = file.add_stream("aac", CODED_RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(stereo, format="fltp", layout="stereo")
        frame.sample_rate = CODED_RATE
        file.mux(stream.encode(frame) + stream.encode(None))


def peer_speeds(name: str, many: list[Path], long: Path) -> dict[bool, float]:
    """Times real time, for short files (True) and for the start of a long one."""
    short = [audio.read(path) for path in many[::PEER_SHARE]]
    peer, speeds = open_system(name), {}
    peer(short[0])
    for clips in (short, [audio.read(long)[: 300 * SAMPLE_RATE]]):
        seconds = fastest(lambda: list(map(peer, clips)), 1e-9)  # noqa: B023
        speeds[clips is short] = sum(map(len, clips)) / SAMPLE_RATE / seconds
    return speeds


def timed(interface: str, paths: list[Path], model: str, cores: int) -> tuple[float, float | None]:
    if interface == "Command":
        return measured("transcribe", *paths, "--model", model, cores=cores)[:2]
    if interface == "Python":
        recognizer = Recognizer(model, threads=cores)
        recognizer.warm_up()
        return fastest(lambda: list(recognizer.transcribe_many(paths)), 1e-9), None
    with serving("--model", model, cores=cores) as (address, pid), ThreadPoolExecutor(4) as pool:
        create = OpenAI(base_url=f"http://{address}/v1", api_key="unused").audio.transcriptions.create
        started = time.perf_counter()
        list(pool.map(lambda path: create(model="deepspeech", file=path), paths))
        return time.perf_counter() - started, peak_megabytes(pid)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="english")
    parser.add_argument("--peer", default="whisper-tiny", help=open_system.__doc__)
    parser.add_argument("--keep", type=Path, help="Keeps the inputs for the next run.")
    arguments = parser.parse_args()
    describe_machine("onnxruntime", "numba", "av", "faster-whisper")
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = arguments.keep or Path(scratch), arguments.model
        if not (folder / "many").exists():
            write_inputs(arguments.data, folder)
        short = ("transcribe", folder / "short.wav", "--model", model)
        print(f"A 5 s clip on the first run ever: {measured(*short, NUMBA_CACHE_DIR=f'{scratch}/numba')[0]:.1f} s")
        print(f"From a cold process: {median(measured(*short)[0] for _ in range(5)):.2f} s")
        recognizer = Recognizer(model, threads=1)
        print(f"In Python: {1e3 * fastest(lambda: recognizer.transcribe(short[1])):.0f} ms\n")

        many, long = sorted((folder / "many").iterdir()), folder / "long.wav"
        peers = peer_speeds(arguments.peer, many, long)
        print(f"{arguments.peer}: {peers[True]:.1f}x on short files, {peers[False]:.1f}x on a long one\n")
        print_header("Input", "Through", "One core", f"Over {arguments.peer}", "Two cores", "Peak MB")
        jobs = [(paths, way) for paths in (many, [long]) for way in ("Command", "Python", "HTTP")]
        for paths, way in [*jobs, *(([folder / f"long.{suffix}"], "Command") for suffix in ("mp3", "m4a"))]:
            seconds = sum(map(audio.stated_seconds, paths))
            (one, _), (two, peak) = (timed(way, paths, model, cores) for cores in (1, 2))
            title = f"{len(paths):,} {paths[0].suffix[1:].upper()}, {seconds / 60:.0f} min"
            print_row(
                title,
                way,
                f"{seconds / one:.0f}x",
                f"{seconds / one / peers[paths is many]:.1f}x",
                f"{one / two:.2f} times that",
                f"{peak:.0f}" if peak else "",
            )


if __name__ == "__main__":
    main()
