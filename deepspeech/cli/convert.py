import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from deepspeech.cli.outputs import Formats, LineCount, LineLength, OutputDir, Outputs, Overwrite, ReadingSpeed
from deepspeech.errors import InputError

log = logging.getLogger(__name__)


def convert(
    files: Annotated[list[Path], Argument(help="Results that were saved with --format json.")],
    kinds: Formats = None,
    line_length: LineLength = None,
    lines: LineCount = None,
    reading_speed: ReadingSpeed = None,
    output_dir: OutputDir = None,
    overwrite: Overwrite = False,
) -> None:
    """Write saved results in other formats."""
    from deepspeech.files import read_text
    from deepspeech.transcript import Transcript

    layout = {"line_length": line_length, "lines": lines, "reading_speed": reading_speed}
    outputs, failed = Outputs(kinds or ["txt"], output_dir, overwrite, **layout), False
    for i in outputs.wanted(files, [Path(file.name) for file in files]):
        try:
            outputs.write(i, Transcript.from_json(read_text(files[i]), str(files[i])))
        except InputError as error:
            log.error("%s", error)
            failed = True
    raise typer.Exit(int(failed))
