"""What the English models are trained on, made from corpora in one folder. docs/model-card.md lists those."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from deepspeech import lm
from deepspeech.data import read_data
from deepspeech.data.jsonl import write_jsonl
from deepspeech.errors import InputError, require_extra

from .language_model import build_language_model, modern_sentences
from .synthesis import synthesize

PARTS = {"lm": "english.lm", "synthesized": "synthesized.jsonl", "labelled": "labelled.jsonl"}
DEFAULT_PARTS = tuple(PARTS)
SYNTHESIZED_HOURS = 40.0
TEACHER, LEAST_CONFIDENCE, LONGEST = "english-large", 0.75, 20.0


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    """A part that exists is kept. `source` is the model that labels."""
    require_extra("recipe", "preparing the English models' data", "piper_tts", "wordfreq")
    for part in parts:
        if not (path := folder / PARTS[part]).exists():
            if part == "lm":
                held_out = read_data(*_listed(folder, "speech/valid*.jsonl"))
                books, modern = _listed(folder, "text/books/*.txt"), _listed(folder, "text/modern/*.txt")
                lm.save(build_language_model(books, modern, [row.text for row in held_out]), path, bits=8)
            elif part == "synthesized":
                sentences = modern_sentences(_listed(folder, "text/modern/*.txt"))
                write_jsonl(synthesize(sentences, SYNTHESIZED_HOURS, folder.absolute() / "synthesized"), path)
            else:
                _label(_listed(folder, "unlabelled/*"), source or TEACHER, path)
        yield path


def _listed(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise InputError(f"{folder / pattern}: there are no such files; the model card says what goes there")
    return paths


def _label(paths: list[Path], model: str, output: Path) -> None:
    from deepspeech import Recognizer
    from deepspeech.tools.labelling import Labeller

    labeller = Labeller(Recognizer(model), LEAST_CONFIDENCE, LONGEST)
    write_jsonl(labeller.rows(paths), output)
