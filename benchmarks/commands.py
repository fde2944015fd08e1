"""Every command and public function on a small and on a large input, on one core, with peak memory.

Usage: python benchmarks/commands.py DATA TEXT

DATA is 600 or more English utterances, and TEXT has 3 M words or more. Times for commands include starting them.
The model is `bundled`, whose network is fast enough to show the cost of all else.
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile
from common import describe_machine, measured, peak_megabytes, print_header, print_row, serving
from openai import OpenAI

from deepspeech import Recognizer, audio, lm
from deepspeech.audio import SAMPLE_RATE
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.data.jsonl import write_jsonl
from deepspeech.decode import CTCBeamDecoder, align, greedy
from deepspeech.recognize.formats import FORMATS

SIZES = ((10, 2_000), (600, 150_000))  # utterances, and lines of text
# {at} is the folder of one size's inputs. Later commands use what earlier ones wrote.
COMMANDS = {
    "--help": "--help",
    "transcribe": "transcribe --model bundled {at}/long.wav",
    "stream": "stream --model bundled",
    "align": "align --model bundled {at}/long.wav {at}/long.txt",
    "evaluate": "evaluate --model bundled {at}/data.jsonl --report {at}/report.html",
    "tune, on a tenth": "tune --model bundled {at}/tenth.jsonl --output {at}/tuned",
    "export": "export --model bundled --output {at}/int8",
    "data prepare common_voice": "data prepare common_voice {at}/prepared --source {at}/corpus --part train",
    "data check": "data check {at}/data.jsonl",
    "data split": "data split {at}/data.jsonl --output-dir {at}/sets --ignore-speakers --valid 0.2 --test 0.2",
    "data label": "data label --model bundled {at}/long.wav --output {at}/labelled.jsonl --min-confidence 0.3",
    "augment": "augment data.train={at}/data.jsonl out={at}/samples",
    "train, one epoch": "train data.train={at}/data.jsonl out={at}/run trainer.epochs=1",
    "lm build": "lm build {at}/text.txt --output {at}/4.arpa",
    "lm build --base bundled": "lm build {at}/text.txt --base bundled --output {at}/mixed.lm",
    "lm convert": "lm convert {at}/4.arpa --output {at}/4.lm",
    "lm train, a tenth of an epoch": "lm train {at}/text.txt --output {at}/rnn --epochs 0.1",
    "lm mix": "lm mix {at}/rnn {at}/4.lm --valid {at}/long.txt --output {at}/mixed",
    "lm eval": "lm eval {at}/4.lm {at}/text.txt",
}


def write_inputs(at: Path, utterances: int, lines: int) -> str:
    rows = read_data(sys.argv[1])[:utterances]
    write_jsonl(rows, at / "data.jsonl")
    write_jsonl(rows[::10], at / "tenth.jsonl")
    soundfile.write(at / "long.wav", np.concatenate(list(map(ClipReader().read, rows))), SAMPLE_RATE)
    (at / "corpus/clips").mkdir(parents=True)
    (at / "corpus/train.tsv").write_text("path\tsentence\n" + "".join(f"{row.audio}\t{row.text}\n" for row in rows))
    (at / "long.txt").write_text("\n".join(row.text for row in rows))
    with Path(sys.argv[2]).open() as file:
        (at / "text.txt").write_text(text := "".join(islice(file, lines)))
    return f"{audio.stated_seconds(at / 'long.wav') / 60:.0f} min of audio, {len(text.split()):,} words of text"


def functions(at: Path) -> dict[str, Callable[[], object]]:
    recognizer, text = Recognizer("bundled", threads=1), (at / "long.txt").read_text()
    recognizer.warm_up()
    rows = read_data(at / "data.jsonl")
    samples, labels = audio.read(at / "long.wav"), recognizer.settings.labels
    outputs = [recognizer.backend(part) for part in np.array_split(samples, len(samples) // SAMPLE_RATE // 20)]
    log_probs, model = np.concatenate(outputs), lm.load(at / "4.lm")
    transcript, decoder, lines = recognizer.transcribe(samples), recognizer.decoder, text.splitlines()
    batch = np.exp(log_probs[: len(log_probs) // 500 * 500]).reshape(-1, 500, len(labels))
    stand_in = CTCBeamDecoder(labels, recognizer.lm_path, 0.8, num_processes=1)

    def live() -> None:
        stream = recognizer.stream()
        for chunk in np.array_split(samples, len(samples) // SAMPLE_RATE):
            stream.feed(chunk)
        stream.finish()

    def incremental() -> None:
        stream = decoder.stream()
        for chunk in np.array_split(log_probs, len(log_probs) // 50):
            stream.feed(chunk)
        stream.hypotheses()

    return {
        "Recognizer()": partial(Recognizer, "bundled"),
        "Recognizer.transcribe": partial(recognizer.transcribe, samples),
        "Recognizer.segments, the first": lambda: next(recognizer.segments(samples)),
        "Recognizer.transcribe_many": lambda: list(recognizer.transcribe_many(x.audio for x in rows)),
        "Recognizer.align": partial(recognizer.align, samples, text),
        "Stream.feed, by seconds": live,
        "with_options, a hot phrase for each utterance": partial(recognizer.with_options, lines),
        "FORMATS, five of them": lambda: [FORMATS[name](transcript) for name in ("txt", "json", "srt", "vtt", "tsv")],
        "BeamDecoder.decode": partial(decoder.decode, log_probs),
        "BeamDecoder.decode_batch": partial(decoder.decode_batch, outputs, 1),
        "BeamStream.feed, by seconds": incremental,
        "CTCBeamDecoder.decode, 100 best": partial(stand_in.decode, batch),
        "greedy": partial(greedy, log_probs, labels),
        "decode.align": partial(align, log_probs, labels, recognizer.normalize(text)),
        "lm.load": partial(lm.load, at / "4.lm"),
        "LanguageModel.score": partial(model.score, recognizer.normalize(text)),
        "read_data": partial(read_data, at / "data.jsonl"),
    }


def timed(function: Callable[[], object]) -> str:
    """Memory is what Python and NumPy allocate, in a call of its own, since tracing is slow."""
    tracemalloc.start()
    function()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    started = time.perf_counter()
    function()
    return f"{time.perf_counter() - started:.3f} s, {megabytes:.0f} MB more"


def served(at: Path) -> str:
    with serving("--model", "bundled", cores=1) as (address, pid), (at / "long.wav").open("rb") as file:
        started = time.perf_counter()
        OpenAI(base_url=f"http://{address}/v1", api_key="unused").audio.transcriptions.create(model="any", file=file)
        return f"{time.perf_counter() - started:.2f} s, {peak_megabytes(pid):,.0f} MB"


describe_machine("torch", "onnxruntime", "numba")
with tempfile.TemporaryDirectory() as scratch:
    folders = [Path(scratch, str(utterances)) for utterances, _ in SIZES]
    print_header("Call", *(write_inputs(at, *size) for at, size in zip(folders, SIZES, strict=True)))
    for title, command in COMMANDS.items():
        results = (measured(*command.format(at=at).split(), stdin=at / "long.wav") for at in folders)
        print_row(f"`{title}`", *(f"{seconds:.2f} s, {peak:,.0f} MB" for seconds, peak, _ in results))
    print_row("`serve`, one upload", *map(served, folders))
    small, large = map(functions, folders)
    for title in small:
        print_row(f"`{title}`", timed(small[title]), timed(large[title]))
