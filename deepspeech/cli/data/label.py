import logging
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import ClusterAddress, OpenRecognizer, with_recognizer
from deepspeech.cli.recordings import expand
from deepspeech.errors import InputError
from deepspeech.files import naming_errors

log = logging.getLogger(__name__)


@with_recognizer(spoken=True)
def label(
    open_recognizer: OpenRecognizer,
    files: Annotated[list[Path], Argument(help="Recordings, or folders of them.")],
    output: Annotated[Path, Option(help="The manifest to write, FILE.jsonl.")],
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="The least mean confidence of a segment's words.")
    ] = 0.9,
    max_seconds: Annotated[float, Option(min=2, help="The longest segment.")] = 15.0,
    address: ClusterAddress = None,
) -> None:
    """Transcribe unlabelled audio, and keep the confident segments as model-labelled training data."""
    from deepspeech.data.jsonl import write_jsonl
    from deepspeech.tools.labelling import Labeller

    if output.exists() or output.suffix != ".jsonl":
        raise InputError(f"{output}: name a .jsonl file that does not exist yet")
    with naming_errors(output):  # before the work, and not after
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.parent).close()
    paths, _, failed = expand(files)
    recognizer, cluster = open_recognizer.on(address)
    labeller = Labeller(recognizer, min_confidence, max_seconds)
    if not (rows := list(labeller.rows(paths, cluster))):
        raise InputError(f"no segment reached a --min-confidence of {min_confidence:g}, so nothing is written")
    output = _reserve(output)
    try:
        count = write_jsonl(rows, output)
    except BaseException:
        output.unlink()
        raise
    if cluster:
        cluster.finish()
    minutes = f"{labeller.kept / 60:,.1f} of {labeller.heard / 60:,.1f} minutes"
    print(f"{output}: {count:,} model-labelled segments, {minutes} of speech")
    raise typer.Exit(int(failed or labeller.failed))


def _reserve(output: Path) -> Path:
    """Create `output`, or a numbered file beside it if another run has taken the name since this one began."""
    path, number = output, 1
    with naming_errors(output):
        while True:
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                number += 1
                path = output.with_stem(f"{output.stem}-{number}")
            else:
                if path != output:
                    log.warning("%s was written meanwhile, so this run's rows go to %s", output, path)
                return path
