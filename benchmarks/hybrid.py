"""The DNN-HMM: the paper's ladder, other recognizers beside it, and its phone boundaries.

Usage: python benchmarks/hybrid.py ladder TRAIN VALID TEST OUT [SETTING=VALUE]... [--rungs NAME...]
       python benchmarks/hybrid.py compare DATA SYSTEM... [--every N] [--arpa FILE]
       python benchmarks/hybrid.py boundaries MODEL DATA [--sentences N]

A SYSTEM is a model folder or pocketsphinx, whose own language model --arpa replaces.
`boundaries` has Flite, which must be installed, say the texts of DATA.
Speeds are by CPU time. Finished runs in OUT are reused.
"""

import argparse
import os
import subprocess
import tempfile
import time
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
import soundfile
from common import describe_machine, measured, print_header, print_row
from peers import pocketsphinx
from rapidfuzz.distance import Levenshtein

import deepspeech
from deepspeech import Recognizer, audio
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.evaluation.scoring import word_errors
from deepspeech.hybrid.decoder import BETA
from deepspeech.hybrid.dictionary import unstressed
from deepspeech.text import ENGLISH, normalize
from deepspeech.transcript import Transcript

RUNGS = {
    "full": [],
    "monophones": ["model.senones=0"],
    "one-layer": ["model.depth=1"],
    "no-realignment": ["model.realignments=0"],
    "no-growing": ["model.grow=false"],
    "letters": ["lexicon=null"],
}
ALPHAS = (0.9, 1.3)
VOICES = ("slt", "rms", "awb", "kal16")
TOLERANCES = (0.010, 0.025, 0.050)  # seconds
Phone = tuple[str, float, float]


def ladder(arguments: argparse.Namespace) -> None:
    print_header("Rung", "Senones", "Steps", "Alpha", "Validation WER, %", "Test WER, %", "95% interval")
    for name in arguments.rungs:
        settings = ["experiment=hybrid", f"data.cache={arguments.out / 'cache'}", *arguments.settings, *RUNGS[name]]
        run = deepspeech.train(*settings, data={"train": arguments.train}, out=arguments.out / name)
        recognizer, rates = Recognizer(run.model, spoken=True, threads=1), {}
        for alpha in ALPHAS:
            recognizer.decoder = recognizer.decoder.with_weights(alpha, BETA)
            rates[alpha] = deepspeech.evaluate(arguments.valid, recognizer).wer
        recognizer.decoder = recognizer.decoder.with_weights(alpha := min(rates, key=rates.get), BETA)
        test = deepspeech.evaluate(arguments.test, recognizer)
        interval = " to ".join(f"{100 * x:.1f}" for x in test.summary["wer_interval"])
        percents = (f"{100 * x:.1f}" for x in (rates[alpha], test.wer))
        print_row(name, recognizer.settings.network["senones"], run.steps, alpha, *percents, interval)


def compare(arguments: argparse.Namespace) -> None:
    rows, reader = read_data(arguments.data)[:: arguments.every], ClipReader()
    clips, references = list(map(reader.read, rows)), [normalize(row.text, ENGLISH) for row in rows]
    print_header("System", "WER, %", "Times real time")
    for name in arguments.systems:
        if name != "pocketsphinx":
            recognizer = Recognizer(name, spoken=True, threads=1)
            transcribe = lambda clip, recognizer=recognizer: recognizer.transcribe(clip).text  # noqa: E731
        else:
            transcribe = pocketsphinx(**({"lm": arguments.arpa} if arguments.arpa else {}))
        transcribe(clips[0])
        started, texts = time.process_time(), list(map(transcribe, clips))
        speed = sum(map(len, clips)) / audio.SAMPLE_RATE / (time.process_time() - started)
        rate = word_errors(zip(references, (normalize(text, ENGLISH) for text in texts), strict=True)).rate
        print_row(name, f"{100 * rate:.1f}", f"{speed:.1f}")


def synthesize(text: str, voice: str, folder: Path) -> tuple[np.ndarray, list[Phone]]:
    command = ["flite", "-voice", voice, "-psdur", "-t", text, "-o", str(folder / "clip.wav")]
    ends = [item.split(":") for item in ["pau:0", *subprocess.check_output(command, text=True).split()]]
    phones = [
        (name.upper().replace("AX", "AH"), float(start), float(end)) for (_, start), (name, end) in pairwise(ends)
    ]
    return audio.read(folder / "clip.wav"), [phone for phone in phones if phone[0] != "PAU"]


def errors_of(aligned: Transcript, known: list[Phone]) -> list[float]:
    """At each boundary of the phones that both have, once."""
    matches = Levenshtein.opcodes([unstressed(x.text) for x in aligned.phones], [x[0] for x in known])
    errors = {}
    for i, j, size in matches.as_matching_blocks():
        for ours, (_, start, end) in zip(aligned.phones[i : i + size], known[j : j + size], strict=True):
            errors |= {start: ours.start - start, end: ours.end - end}
    return list(errors.values())


def print_errors(title: str, errors: list[float], phones: int) -> None:
    shares = (f"{100 * np.mean(np.abs(errors) <= limit + 1e-6):.1f}" for limit in TOLERANCES)
    print_row(title, phones, len(errors), *shares, f"{1000 * np.median(errors):+.0f}")


def boundaries(arguments: argparse.Namespace) -> None:
    recognizer = Recognizer(arguments.model, None, spoken=True, threads=1)
    texts = [recognizer.normalize(row.text) for row in read_data(arguments.data)[: arguments.sentences]]
    with tempfile.TemporaryDirectory() as name:
        folder, voices = Path(name), [voice for voice, _ in zip(cycle(VOICES), texts)]
        clips = [synthesize(text, voice, folder) for text, voice in zip(texts, voices, strict=True)]
        recognizer.align(clips[0][0], texts[0])
        started = time.process_time()
        aligned = [recognizer.align(samples, text) for (samples, _), text in zip(clips, texts, strict=True)]
        seconds, length = time.process_time() - started, sum(len(x) for x, _ in clips) / audio.SAMPLE_RATE
        print_header("Voice", "Phones", "Boundaries", *(f"Within {1000 * x:g} ms, %" for x in TOLERANCES), "Shift, ms")
        for voice in (*VOICES, "all"):
            own = [(x, known) for x, (_, known), y in zip(aligned, clips, voices, strict=True) if voice in (y, "all")]
            print_errors(voice, [x for pair in own for x in errors_of(*pair)], sum(len(known) for _, known in own))
        reports = [f"{length / 60:.0f} minutes of clips: {length / seconds:.0f} times real time"]
        for minutes in (10, 60):
            reports.append(one_recording(arguments.model, list(zip(texts, clips, strict=True)), minutes, folder))
    print("", *reports, sep="\n")


def one_recording(
    model: str, clips: list[tuple[str, tuple[np.ndarray, list[Phone]]]], minutes: int, folder: Path
) -> str:
    """Align the clips, end to end and over again, with the command. Prints a row, and returns its costs."""
    lines, known = [], []
    with soundfile.SoundFile(folder / "long.wav", "w", audio.SAMPLE_RATE, 1) as file:
        for text, (samples, phones) in cycle(clips):
            if (offset := file.frames / audio.SAMPLE_RATE) >= 60 * minutes:
                break
            known += [(name, round(offset + start, 4), round(offset + end, 4)) for name, start, end in phones]
            lines.append(text)
            file.write(samples)
    (folder / "long.txt").write_text("\n".join(lines))
    before = os.times().children_user + os.times().children_system
    _, megabytes, output = measured("align", folder / "long.wav", "--model", model, "--format", "json")
    seconds = os.times().children_user + os.times().children_system - before
    print_errors(f"{minutes} minutes in one", errors_of(Transcript.from_json(output), known), len(known))
    return f"{minutes} minutes in one: {offset / seconds:.0f} times real time with start-up, in {megabytes:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for function, names in ((ladder, "train valid test out"), (compare, "data"), (boundaries, "model data")):
        (command := commands.add_parser(function.__name__)).set_defaults(function=function)
        for name in names.split():
            command.add_argument(name, type=Path)
    commands.choices["ladder"].add_argument("settings", nargs="*")
    commands.choices["ladder"].add_argument("--rungs", nargs="+", choices=RUNGS, default=RUNGS)
    commands.choices["compare"].add_argument("systems", nargs="+")
    commands.choices["compare"].add_argument("--every", type=int, default=1)
    commands.choices["compare"].add_argument("--arpa")
    commands.choices["boundaries"].add_argument("--sentences", type=int, default=120)
    describe_machine("numba", "onnxruntime", "torch")
    (arguments := parser.parse_args()).function(arguments)
