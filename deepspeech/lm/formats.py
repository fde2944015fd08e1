"""Loading and saving a language model, whatever its format."""

from pathlib import Path

from deepspeech.errors import InputError
from deepspeech.files import COMPRESSORS, PathLike, naming_errors, replacing_unseen, through_compressor
from deepspeech.folder import lm_file
from deepspeech.lm import arpa, kenlm_binary, native
from deepspeech.lm.arpa_writer import write_arpa
from deepspeech.lm.columns import Workspace
from deepspeech.lm.model import LanguageModel
from deepspeech.lm.ngrams import Ngrams
from deepspeech.lm.tables import from_ngrams


def load(path: PathLike) -> LanguageModel:
    """Open our own format, a KenLM binary, or an ARPA file that may be compressed; or "bundled"."""
    path = lm_file(path)
    with naming_errors(path):
        if path.is_dir():
            raise InputError(f"{path}: this is a folder, not an n-gram file; one from `lm train` goes with --rescore")
        start = _start(path)
        if start == native.MAGIC:
            return native.read(path)
        if start.startswith(kenlm_binary.MAGIC):
            return kenlm_binary.KenlmBinary(path)
    return from_arrays(read_arpa(path), str(path))


def read_arpa(path: Path) -> Ngrams:
    with naming_errors(path), path.open("rb") as file:
        return arpa.read(through_compressor(file, path, "rb"), path)


def from_arrays(ngrams: Ngrams, name: str = "the language model") -> LanguageModel:
    return LanguageModel(ngrams.words, from_ngrams(ngrams), len(ngrams.levels), name)


def is_arpa_name(path: Path, bits: int) -> bool:
    """Whether `save` writes ARPA under this name. Raises if it could write nothing."""
    compressed = path.suffix.lower() in COMPRESSORS
    is_arpa = (path.with_suffix("") if compressed else path).suffix.lower() == ".arpa"
    if compressed and not is_arpa:
        raise InputError(f"{path}: only ARPA output can be compressed; name it NAME.arpa{path.suffix}")
    if is_arpa and bits != 32:
        raise InputError(f"{path}: --half and --quantize apply to the memory-mapped format, not to ARPA")
    if not is_arpa and path.exists() and path.stat().st_size and not _start(path).startswith(native.MAGIC):
        raise InputError(f"{path}: it exists and is not a language model of this kind, so it is not replaced")
    return is_arpa


def _start(path: Path) -> bytes:
    with naming_errors(path), path.open("rb") as file:
        return file.read(len(native.MAGIC))


def save(ngrams: Ngrams, path: PathLike, bits: int = 32, space: Workspace = Workspace()) -> None:  # noqa: B008
    """Write ARPA if the name ends in .arpa, .arpa.gz, .arpa.bz2 or .arpa.xz, and our own format otherwise."""
    path = Path(path)
    is_arpa = is_arpa_name(path, bits)
    with replacing_unseen(path) as file:
        if not is_arpa:
            native.write(ngrams, file, bits, space)
        elif (stream := through_compressor(file, path, "wb")) is file:
            write_arpa(ngrams, file, space)
        else:
            with stream:
                write_arpa(ngrams, stream, space)
