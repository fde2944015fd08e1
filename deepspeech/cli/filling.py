"""`transcribe` on annotation files."""

import logging
from pathlib import Path

from deepspeech.cli.options import OpenRecognizer
from deepspeech.cli.recordings import output_paths
from deepspeech.data.annotations.reading import split_tiers
from deepspeech.errors import InputError
from deepspeech.files import replacing
from deepspeech.tools.filling import WRITERS, fill

log = logging.getLogger(__name__)


def is_annotation(file: Path) -> bool:
    return Path(split_tiers(str(file))[0]).suffix.lower() in WRITERS


def fill_all(open_recognizer: OpenRecognizer, files: list[Path], folder: Path | None, overwrite: bool) -> int:
    """Returns the exit status."""
    if folder is None or not all(map(is_annotation, files)):
        raise InputError("annotation files need --output-dir for their filled copies, and a run of their own")
    named = [(Path(name), tiers) for name, tiers in map(split_tiers, map(str, files))]
    paths, recognizer, status = [path for path, _ in named], open_recognizer(), 0
    for i, place in output_paths(paths, [Path(path.name) for path in paths], folder, None, overwrite).items():
        try:
            data = fill(recognizer, *named[i])
            with replacing(place, overwrite) as file:
                file.write(data)
        except InputError as error:
            log.error("%s", error)
            status = 1
    return status
