import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepspeech.cli.lm.options import AlphabetFile, Text, open_lm, read_sentences, symbols_of
from deepspeech.cli.options import Language
from deepspeech.errors import require_extra

Output = Annotated[Path, Option(help="A new folder.")]
log = logging.getLogger(__name__)


def train(
    text: Text,
    output: Output,
    cell: Annotated[str, Option(help="simple or lstm.")] = "lstm",
    width: int = 256,
    hidden: Annotated[int | None, Option(min=1, help="Units in a layer. [default: the width]")] = None,
    layers: int = 1,
    streams: Annotated[int, Option(min=1, max=65_536, help="Places in the text that are read at once.")] = 64,
    bptt: Annotated[int, Option(min=1, max=1000, help="How many words a gradient goes back through time.")] = 20,
    words: Annotated[int, Option(min=1, help="The commonest words, which get their own vectors.")] = 50_000,
    classes: Annotated[int | None, Option(min=1, help="1 is the full softmax. [default: root of the words]")] = None,
    epochs: Annotated[float, Option(min=1e-3, max=1e6)] = 5.0,
    minutes: Annotated[float | None, Option(min=1e-3, help="End after this long, if the epochs take longer.")] = None,
    lr: Annotated[float, Option(min=0, max=1, help="The peak learning rate.")] = 6e-3,
    dropout: Annotated[float, Option(min=0, max=0.9)] = 0.2,
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    int8: Annotated[bool, Option("--int8", help="Store the weights in a quarter of the space.")] = False,
    language: Language = "auto",
    alphabet: AlphabetFile = None,
) -> None:
    """Train a recurrent language model, for --rescore."""
    require_extra("train", "a neural language model", "torch")
    from deepspeech.files import new_folder
    from deepspeech.lm.corpus import read_corpus
    from deepspeech.lm.neural import training
    from deepspeech.lm.neural.folder import write_mixture
    from deepspeech.lm.neural.mixture import Mixture
    from deepspeech.progress import progress_bar

    recipe = training.Recipe(
        cell, width, layers, bptt, words, classes, epochs, lr, dropout, device, seed, hidden, streams, minutes
    )
    with new_folder(output) as draft, progress_bar("Training") as report:
        model = training.train(
            read_corpus(text, False, language, symbols=symbols_of(alphabet, language)), recipe, report
        )
        write_mixture(Mixture([model], [1.0]), draft, int8)
    print(output)


def mix(
    models: Annotated[list[str], Argument(help="Folders from `lm train`, n-gram files, or bundled.")],
    valid: Annotated[list[Path], Option(help="Held-out text to fit the weights on.")],
    output: Output,
    language: Language = "auto",
    alphabet: AlphabetFile = None,
) -> None:
    """Interpolate language models, with the weights that suit held-out text best."""
    from deepspeech.files import new_folder
    from deepspeech.lm.neural.folder import write_mixture
    from deepspeech.lm.neural.mixture import Mixture

    with new_folder(output) as draft:
        opened = [(name, open_lm(name)) for name in models]
        named = [(name, member) for name, x in opened for member in (x.members if isinstance(x, Mixture) else [x])]
        mixture = Mixture.fit([member for _, member in named], read_sentences(valid, False, language, alphabet))
        write_mixture(mixture, draft)
    for (name, _), weight in zip(named, mixture.weights, strict=True):
        log.info("%.3f  %s", weight, name)
    print(output)
