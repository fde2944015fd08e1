"""Our own memory-mapped file. docs/language-models.md gives its layout."""

import json
import mmap
from pathlib import Path
from typing import BinaryIO

import numpy as np

from deepspeech.errors import InputError
from deepspeech.lm.columns import Array, Workspace
from deepspeech.lm.model import LanguageModel
from deepspeech.lm.ngrams import SPECIAL_WORDS, Ngrams
from deepspeech.lm.packing import packed, unpacked
from deepspeech.lm.tables import assemble, from_ngrams, is_sound, table_columns

MAGIC = b"deepspeech n-grams\n"
FORMAT_VERSION = 2  # 2 allows packed arrays
HEADER_BYTES = 1024
ALIGNMENT = 64  # bytes
ARRAYS = ("word", "logprob", "is_state", "first_arc", "backoff", "suffix")
TYPES = ("|u1", "<u2", "<u4", "<u8", "<f2", "<f4")


def write(ngrams: Ngrams, file: BinaryIO, bits: int, space: Workspace) -> None:
    """With scores of 16 or 8 `bits`, other numbers are narrowed too. All are widened when the file is loaded."""
    tables = table_columns(ngrams, space) if ngrams.suffixes else from_ngrams(ngrams)._asdict()
    arrays: dict[str, Array] = {name: tables[name] for name in ARRAYS}
    if bits == 8:
        arrays = packed(arrays, space)
    arrays["words"] = np.frombuffer("\n".join(ngrams.words).encode(), np.uint8)
    kinds = {name: array.dtype for name, array in arrays.items()}
    if bits == 16:
        kinds |= dict.fromkeys(("logprob", "backoff"), np.dtype("<f2"))
        kinds["word"] = np.dtype("<u2" if len(ngrams.words) <= 1 << 16 else "<u4")
    layout = [[name, kinds[name].str, len(array)] for name, array in arrays.items()]
    header = json.dumps({"format_version": FORMAT_VERSION, "order": len(ngrams.levels), "arrays": layout})
    file.write((MAGIC + header.encode()).ljust(HEADER_BYTES))
    for name, array in arrays.items():
        for part in space.parts(array):
            file.write(part.astype(kinds[name], copy=False).data)
        file.write(bytes(-len(array) * kinds[name].itemsize % ALIGNMENT))


def read(path: Path) -> LanguageModel:
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    damaged = InputError(f"{path}: the language model is cut short or damaged")
    try:
        header = json.loads(data[len(MAGIC) : HEADER_BYTES])
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: format version {header['format_version']} needs a newer deepspeech")
        arrays, offset = {}, HEADER_BYTES
        for name, dtype, length in header["arrays"]:
            arrays[name] = np.frombuffer(data, TYPES[TYPES.index(dtype)], length, offset)
            offset += arrays[name].nbytes + -arrays[name].nbytes % ALIGNMENT
        words = arrays.pop("words").tobytes().decode().split("\n")
        model = LanguageModel(
            words, assemble(**(unpacked(arrays) if "fan_out" in arrays else arrays)), int(header["order"]), str(path)
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError) as error:
        raise damaged from error
    if offset != len(data) or tuple(words[:3]) != SPECIAL_WORDS or not is_sound(model.tables, len(words)):
        raise damaged
    return model
