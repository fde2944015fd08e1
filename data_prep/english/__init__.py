"""What the English models are trained on, made from corpora in one folder. docs/model-card.md lists those."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deepspeech import lm
from deepspeech.data import read_data
from deepspeech.data.jsonl import write_jsonl
from deepspeech.errors import InputError, require_extra
from deepspeech.files import replacing

from .language_model import build_language_model, modern_sentences, rescoring_text
from .synthesis import synthesize

PARTS = {
    "lm": "english.lm",
    "text": "sentences.txt",
    "synthesized": "synthesized.jsonl",
    "sample": "sample.jsonl",
    "small-sample": "small-sample.jsonl",
}
DEFAULT_PARTS = tuple(part for part in PARTS if part != "text")  # that one is for `lm train` alone
SYNTHESIZED_HOURS = 0.41
# A sample takes one row in so many from each manifest.
SAMPLES = {
    "sample": {"librispeech": 4, "common_voice": 2, "speechocean": 3, "an4": 1, "synthesized": 1},
    "small-sample": {"librispeech": 12, "common_voice": 4},
}


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    """A part that exists is kept."""
    for part in parts:
        if not (path := folder / PARTS[part]).exists():
            if part in SAMPLES:
                manifests = {_manifest(folder, name): step for name, step in SAMPLES[part].items()}
                write_jsonl((row for file, step in manifests.items() for row in read_data(file)[::step]), path)
            else:
                _make(folder, part, path)
        yield path


def _make(folder: Path, part: str, path: Path) -> None:
    require_extra("recipe", "preparing the English models' data", "piper_tts", "wordfreq")
    modern = _listed(folder, "text/modern/*.txt")
    if part == "synthesized":
        write_jsonl(synthesize(modern_sentences(modern), SYNTHESIZED_HOURS, folder.absolute() / "synthesized"), path)
        return
    books = _listed(folder, "text/books/*.txt")
    held_out = [row.text for row in read_data(*_listed(folder, "speech/valid*.jsonl"))]
    if part == "lm":
        lm.save(build_language_model(books, modern, held_out), path, bits=8)
    else:
        with replacing(path) as file:
            file.writelines(f"{sentence}\n".encode() for sentence in rescoring_text(books, modern, held_out))


def _manifest(folder: Path, name: str) -> Path:
    return _listed(folder, PARTS.get(name, f"speech/{name}.jsonl"))[0]


def _listed(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise InputError(f"{folder / pattern}: there are no such files; the model card says what goes there")
    return paths
