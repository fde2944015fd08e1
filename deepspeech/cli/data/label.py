import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import OpenRecognizer, with_recognizer
from deepspeech.cli.recordings import expand
from deepspeech.errors import InputError

log = logging.getLogger(__name__)


@with_recognizer()
def label(
    open_recognizer: OpenRecognizer,
    files: Annotated[list[Path], Argument(help="Recordings, or folders of them.")],
    output: Annotated[Path, Option(help="The manifest to write, FILE.jsonl.")],
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="The least mean confidence of a segment's words.")
    ] = 0.9,
    max_seconds: Annotated[float, Option(min=2, help="The longest segment.")] = 15.0,
) -> None:
    """Transcribe unlabelled audio, and keep the confident segments as model-labelled training data."""
    from deepspeech.data import Utterance
    from deepspeech.data.jsonl import write_jsonl
    from deepspeech.progress import tracked
    from deepspeech.recognize.labelling import confidence, cut_up

    if output.exists() or output.suffix != ".jsonl":
        raise InputError(f"{output}: name a .jsonl file that does not exist yet")
    paths, recognizer = expand(files)[0], open_recognizer()
    model = recognizer.settings.network.get("name") or (recognizer.folder and recognizer.folder.name)
    heard, kept, failed = 0.0, 0.0, False  # seconds

    def confident() -> Iterator[Utterance]:
        nonlocal heard, kept, failed
        results = tracked(recognizer.transcribe_many(paths), len(paths), "Labelling")
        for path, result in zip(paths, results, strict=True):
            if isinstance(result, InputError):
                log.error("%s", result)
                failed = True
                continue
            whole = Utterance(str(path.absolute()), "", str(path), labelled_by=str(model))
            for row, words in cut_up(result, whole, recognizer.separator, max_seconds):
                heard += row.duration or 0
                if confidence(words) >= min_confidence:
                    kept += row.duration or 0
                    yield row

    if not (count := write_jsonl(confident(), output)):
        output.unlink()
        raise InputError(f"no segment reached a --min-confidence of {min_confidence:g}, so nothing is written")
    print(f"{output}: {count:,} model-labelled segments, {kept / 60:,.1f} of {heard / 60:,.1f} minutes of speech")
    raise typer.Exit(int(failed))
