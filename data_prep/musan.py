"""MUSAN: noise, music and speech for augmentation (Snyder, Chen and Povey, 2015; CC BY 4.0)."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .archives import fetch

URL = "https://www.openslr.org/resources/17"
CHECKSUM = "md5:0c472d4fc0c5141eca47ad1ffeb2a7df"
PARTS = ("noise", "music", "speech")
DEFAULT_PARTS = ("noise", "music")


def prepare(folder: Path, parts: Sequence[str], source: str | None) -> Iterator[Path]:
    """Noise needs no manifest: these folders are what augment.noise.path takes."""
    fetch(source or URL, "musan.tar.gz", CHECKSUM, folder)
    return (folder / "musan" / part for part in parts)
