import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepspeech.cli.lm.options import AlphabetFile, Characters, Text, symbols_of
from deepspeech.cli.options import Language, protect_inputs
from deepspeech.errors import InputError

Output = Annotated[Path, Option(help="FILE.arpa or FILE.arpa.gz for ARPA; any other name for the memory-mapped form.")]
Half = Annotated[bool, Option("--half", help="Store 16-bit numbers: a smaller file, with scores within 0.1%.")]
Quantize = Annotated[bool, Option("--quantize", help="Store 8-bit scores: the smallest file, within about 0.05 nats.")]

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
) -> None:
    """Estimate a modified Kneser-Ney model from text."""
    from deepspeech.lm import estimate, interpolate, load, save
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
    general = load(base) if base else None
    with progress_bar("Building") as report:
        symbols = symbols_of(alphabet, language)
        corpus = read_corpus(text, characters, language, lambda share: report(0.35 * share, "reading"), symbols)
        ngrams = estimate(corpus, order, thresholds, lambda share: report(0.35 + 0.55 * share, "counting"), size)
        if general:
            ngrams = interpolate([general, from_arrays(ngrams)], [base_weight, 1 - base_weight])
        report(0.9, "writing")
        save(ngrams, output, _bits(half, quantize))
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


def _bits(half: bool, quantize: bool) -> int:
    if half and quantize:
        raise InputError("choose --half or --quantize, not both")
    return 8 if quantize else 16 if half else 32
