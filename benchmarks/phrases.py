"""A closed list of phrases: errors on the commands, and how often other speech gives one.

Usage: python benchmarks/phrases.py PHRASES COMMANDS OTHER [--model MODEL...]

The rows of the data set COMMANDS whose text is a listed phrase are scored, and those of OTHER whose text is not.
"""

import argparse
from pathlib import Path

from common import print_header, print_row

from deepspeech import Recognizer
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.evaluation.scoring import word_errors
from deepspeech.files import read_lines

parser = argparse.ArgumentParser(description=__doc__)
for argument in ("phrases", "commands", "other"):
    parser.add_argument(argument, type=Path)
parser.add_argument("--model", nargs="+", default=["english"])
arguments = parser.parse_args()
print_header("Model", "Commands", "WER, %", "Other utterances", "That give a command, %")
for name in arguments.model:
    recognizer, read = Recognizer(name, phrases=read_lines(arguments.phrases)), ClipReader().read
    listed = set(map(recognizer.normalize, read_lines(arguments.phrases)))
    commands = [row for row in read_data(arguments.commands) if recognizer.normalize(row.text) in listed]
    others = [row for row in read_data(arguments.other) if recognizer.normalize(row.text) not in listed]
    errors = word_errors((recognizer.normalize(row.text), recognizer.transcribe(read(row)).text) for row in commands)
    false = sum(bool(transcript.text) for transcript in recognizer.transcribe_many(map(read, others)))
    print_row(name, len(commands), f"{100 * errors.rate:.1f}", len(others), f"{100 * false / len(others):.1f}")
