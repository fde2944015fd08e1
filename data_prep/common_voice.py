"""Common Voice, in any language (Mozilla and its contributors; CC0). Its terms need a download of your own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deepspeech.data import read_data
from deepspeech.data.jsonl import write_jsonl
from deepspeech.errors import InputError

from .archives import unpack

PARTS = ("train", "dev", "test", "validated")
DEFAULT_PARTS = ("train", "dev", "test")


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    if source is None:
        raise InputError(
            "download a language from commonvoice.mozilla.org, and name its archive or folder with --source"
        )
    root = Path(source)
    if not root.is_dir():
        root, done = folder, folder / f".{root.name}.unpacked"
        if not done.exists():
            unpack(Path(source), folder)
            done.touch()
    languages = [clips.parent for depth in ("", "*/", "*/*/") for clips in root.glob(f"{depth}clips")]
    if len(languages) != 1:
        raise InputError(f"{root}: expected one language's clips folder, and found {len(languages)}")
    for part in parts:
        write_jsonl(read_data(languages[0] / f"{part}.tsv"), folder / f"{part}.jsonl")
        yield folder / f"{part}.jsonl"
