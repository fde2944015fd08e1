import logging
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepspeech.cli.lm.options import AlphabetFile, Characters, Text, symbols_of
from deepspeech.cli.options import Language, protect_inputs
from deepspeech.errors import InputError

Output = Annotated[Path, Option(help="FILE.arpa or FILE.arpa.gz for ARPA; any other name for the memory-mapped form.")]
Half = Annotated[bool, Option("--half", help="Store 16-bit numbers: a smaller file, with scores within 0.1%.")]
Quantize = Annotated[bool, Option("--quantize", help="Store 8-bit scores: the smallest file, within about 0.05 nats.")]

MIXING_BYTES = 200  # of memory, for each n-gram of the two models
log = logging.getLogger(__name__)


def build(
    text: Text,
    output: Output,
    order: int = 4,
    prune: Annotated[str, Option(help="For each order, drop n-grams seen this often or less, as in 0,0,1.")] = "0",
    size: Annotated[int | None, Option(min=1, help="Keep at most this many n-grams, the most useful.")] = None,
    base: Annotated[str | None, Option(help="An n-gram file, or bundled, to mix the new model with.")] = None,
    base_weight: Annotated[float, Option(min=0.001, max=0.999, help="Its share of the mixture.")] = 0.5,
    characters: Characters = False,
    language: Language = "auto",
    alphabet: AlphabetFile = None,
    half: Half = False,
    quantize: Quantize = False,
    memory: Annotated[str | None, Option(help="The most to use, as in 2G or 800M. [default: half, up to 8G]")] = None,
    temp_dir: Annotated[Path | None, Option(help="For the files of sorting. [default: the output's folder]")] = None,
) -> None:
    """Estimate a modified Kneser-Ney model from text."""
    from deepspeech.files import naming_errors
    from deepspeech.lm import estimate, interpolate, load, save
    from deepspeech.lm.columns import Workspace
    from deepspeech.lm.corpus import read_corpus
    from deepspeech.lm.estimate import prune_thresholds
    from deepspeech.lm.formats import from_arrays, is_arpa_name
    from deepspeech.progress import progress_bar

    try:
        counts = [int(count) for count in prune.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--prune takes whole numbers, as in 0,0,1, not {prune!r}") from None
    thresholds = prune_thresholds(order, counts)
    is_arpa_name(output, _bits(half, quantize))
    protect_inputs([output], [*text, Path(base)] if base else text)
    general, limit = load(base) if base else None, _bytes(memory)
    folder = temp_dir or next(parent for parent in output.absolute().parents if parent.exists())
    with progress_bar("Building") as report, naming_errors(temp_dir or output):
        symbols, space = symbols_of(alphabet, language), Workspace(folder).within(limit)
        corpus = read_corpus(text, characters, language, lambda share: report(0.35 * share, "reading"), symbols, space)
        space = space.within(limit, len(corpus.words), len(corpus.tokens))
        ngrams = estimate(corpus, order, thresholds, lambda share: report(0.35 + 0.55 * share, "counting"), size, space)
        if general:
            total = sum(len(level.word) for level in ngrams.levels) + len(general.tables.word)
            if memory and MIXING_BYTES * total > limit:
                needed = f"{MIXING_BYTES * total / 1e9:.1f}G"
                raise InputError(f"--base mixes in memory, and would need {needed}; raise --memory, or give a --size")
            ngrams = interpolate([general, from_arrays(ngrams.in_memory())], [base_weight, 1 - base_weight])
        report(0.9, "writing")
        save(ngrams, output, _bits(half, quantize), space)
    log.info(
        "Wrote %s: %s", output, ", ".join(f"{len(level.word):,} {n}-grams" for n, level in enumerate(ngrams.levels, 1))
    )


def convert(
    arpa: Annotated[Path, Argument(help="An ARPA file.")],
    output: Output,
    half: Half = False,
    quantize: Quantize = False,
) -> None:
    """Rewrite an ARPA file in the memory-mapped form, which opens at once."""
    from deepspeech.lm.formats import is_arpa_name, read_arpa, save

    is_arpa_name(output, _bits(half, quantize))
    protect_inputs([output], [arpa])
    save(read_arpa(arpa), output, _bits(half, quantize))


def _bytes(memory: str | None) -> float:
    from deepspeech.lm.columns import LEAST_BYTES, default_memory

    if memory is None:
        return default_memory()
    if not (found := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([MGT])(?:I?B)?", memory.upper())):
        raise InputError(f"--memory takes a size such as 2G or 800M, not {memory!r}")
    if (size := float(found[1]) * {"M": 1e6, "G": 1e9, "T": 1e12}[found[2]]) < LEAST_BYTES:
        raise InputError(f"--memory must be {LEAST_BYTES / 1e6:.0f}M or more")
    return size


def _bits(half: bool, quantize: bool) -> int:
    if half and quantize:
        raise InputError("choose --half or --quantize, not both")
    return 8 if quantize else 16 if half else 32
