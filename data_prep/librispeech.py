"""LibriSpeech: 960 hours of read English (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deepspeech.data import read_data
from deepspeech.data.jsonl import write_jsonl

from .archives import fetch

URL = "https://www.openslr.org/resources/12"
PARTS = {
    "train-clean-100": "md5:2a93770f6d5c6c964bc36631d331a522",
    "train-clean-360": "md5:c0e676e450a7ff2f54aeade5171606fa",
    "train-other-500": "md5:d1a0fd59409feb2c614ce4d30c387708",
    "dev-clean": "md5:42e2234ba48799c1f50f24a7926300a1",
    "dev-other": "md5:c8d0bcc9cca99d4f8b62fcc847357931",
    "test-clean": "md5:32fa31d27d2e1cad72775fee3f4849a9",
    "test-other": "md5:fb5a50374b501bb3bac4815ee91d3135",
}
DEFAULT_PARTS = ("train-clean-100", "dev-clean")


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    for part in parts:
        fetch(source or URL, f"{part}.tar.gz", PARTS[part], folder)
        write_jsonl(read_data(folder / "LibriSpeech" / part), folder / f"{part}.jsonl")
        yield folder / f"{part}.jsonl"
