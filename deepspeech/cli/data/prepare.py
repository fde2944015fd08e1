from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepspeech.errors import InputError


def prepare(
    corpus: Annotated[str, Argument(help="librispeech, an4, common_voice, musan or english.")],
    folder: Annotated[Path, Argument(help="Where the audio and the manifests go.")],
    part: Annotated[list[str] | None, Option(help="Which parts, such as dev-clean. Repeatable.")] = None,
    source: Annotated[str | None, Option(help="A mirror's URL, or your own download of Common Voice.")] = None,
) -> None:
    """Download a public corpus, verify and unpack it, and write its manifests."""
    from deepspeech.data_prep import CORPORA  # type: ignore[import-not-found]

    if corpus not in CORPORA:
        raise InputError(f"the corpus must be one of {', '.join(CORPORA)}, not {corpus!r}")
    module = CORPORA[corpus]
    if unknown := set(part or []) - set(module.PARTS):
        raise InputError(f"{corpus} has no part {min(unknown)!r}; it has {', '.join(module.PARTS)}")
    for path in module.prepare(folder, part or module.DEFAULT_PARTS, source):
        print(path)
