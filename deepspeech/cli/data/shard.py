import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from deepspeech.cli.options import Data
from deepspeech.errors import InputError, require_extra


def shard(
    data: Data,
    output_dir: Annotated[Path, Option(help="A new folder.")],
    kind: Annotated[str, Option("--format", help="parquet, or tar for WebDataset.")] = "parquet",
    megabytes: Annotated[float, Option(min=0.01, max=2000, help="In each shard.")] = 200,
    seed: Annotated[int, Option(min=0, help="Of the shuffling.")] = 0,
) -> None:
    """Write a data set as shuffled shards that hold its audio, for training to stream."""
    require_extra("shards", "writing shards", "fsspec", "pyarrow")
    from deepspeech.data import read_data
    from deepspeech.data.shards.common import KINDS
    from deepspeech.files import new_folder
    from deepspeech.tools.sharding import write_shards

    if kind not in KINDS:
        raise InputError(f"--format must be {' or '.join(KINDS)}, not {kind!r}")
    if re.match(r"\w{2,}:/", str(output_dir)):
        raise InputError("--output-dir takes a folder on a disk; copy the shards to a URL afterwards")
    with new_folder(output_dir) as draft:
        rows = read_data(*data)
        shards, written = write_shards(rows, draft, kind, megabytes * 1e6, seed)
        if not written:
            raise InputError("none of the rows can be read")
    print(f"{output_dir}: {written:,} of {len(rows):,} rows in {shards:,} shard(s)")
    raise typer.Exit(int(written < len(rows)))
