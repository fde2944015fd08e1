"""CMU AN4: 50 minutes of spelled names, numbers and dates (Carnegie Mellon University)."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from deepspeech.data import Utterance
from deepspeech.data.jsonl import write_jsonl
from deepspeech.data.split import split
from deepspeech.files import read_lines

from .archives import fetch

URL = "https://dldata-public.s3.us-east-2.amazonaws.com"  # the mirror that NVIDIA NeMo uses
CHECKSUM = "sha256:a0525579493735d32b60fb6fa5975dd0eaacde087b0a4eeb7f13b7ef33077b12"
PARTS = {"train": "an4_clstk", "test": "an4test_clstk"}
DEFAULT_PARTS = tuple(PARTS)
LINE = re.compile(r"(?:<s>)?(?P<text>.*?)(?:</s>)?\s*\((?P<name>\w+-(?P<speaker>\w+)-\w+)\)")
VALID_SHARE = 0.07  # AN4 has no validation set, so some training speakers become one


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    fetch(source or URL, "an4_sphere.tar.gz", CHECKSUM, folder)
    for part in parts:
        rows = list(_read(folder.absolute() / "an4", part))
        for name, chosen in (split(rows, {"valid": VALID_SHARE}) if part == "train" else {part: rows}).items():
            write_jsonl(chosen, folder / f"{name}.jsonl")
            yield folder / f"{name}.jsonl"


def _read(root: Path, part: str) -> Iterator[Utterance]:
    listing = root / "etc" / f"an4_{part}.transcription"
    for number, line in enumerate(read_lines(listing), 1):
        if match := LINE.match(line):
            audio = root / "wav" / PARTS[part] / match["speaker"] / f"{match['name']}.sph"
            yield Utterance(str(audio), match["text"].strip(), str(listing), number, match["speaker"])
