import logging
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deepspeech.cli.options import Data, OpenRecognizer, require_suffix, with_recognizer
from deepspeech.errors import InputError, require_extra

if TYPE_CHECKING:
    from deepspeech.evaluation.tune import Surface

log = logging.getLogger(__name__)


@with_recognizer("model", "language", "lm", "beam", "device", "threads", spoken=True)
def tune(
    open_recognizer: OpenRecognizer,
    data: Data,
    output: Annotated[Path | None, Option(help="A new model folder for the result. [default: --model itself]")] = None,
    plot: Annotated[Path | None, Option(help="A PNG of the surface. [default: tuning.png in the folder]")] = None,
) -> None:
    """Find the best alpha and beta, and store them with the language model unless the model does better as it is."""
    from deepspeech.data import read_data
    from deepspeech.evaluation import tune as tuning
    from deepspeech.evaluation.run import evaluate
    from deepspeech.files import check_unused, new_folder
    from deepspeech.folder import ModelFolder, write_settings
    from deepspeech.folder.tagger import copy_tagger
    from deepspeech.recognize.recognizer import OWN_LM

    require_suffix(plot, ".png")
    if plot:
        require_extra("plot", "--plot", "matplotlib")
    recognizer = open_recognizer()
    source, lm = recognizer.folder, recognizer.lm_path
    if lm is None:
        raise InputError("there is no language model to weigh; name one with --lm")
    if output:
        check_unused(output)
    elif source is None or _is_packaged(source.path):
        raise InputError("the named models and Hugging Face models are never changed; name a new folder with --output")

    rows = read_data(*data)
    surface = tuning.tune(recognizer, rows)
    alpha, beta = surface.best
    before = surface.errors[recognizer.decoder.alpha, recognizer.decoder.beta]
    if source and source.lm_path != lm:
        before = evaluate(open_recognizer(lm=OWN_LM), rows).summary[surface.measure.lower()]
    print(f"{surface}, from {before:.2%}")
    is_worse = before < surface.errors[surface.best]
    if output:
        with new_folder(output) as draft:
            for file in source.network_files() if source else []:
                shutil.copyfile(file, draft / file.name)
            if source:
                copy_tagger(source.path, draft)
            write_settings(draft, recognizer.settings).with_lm(lm, alpha, beta)
        stored = output
    elif source and not is_worse:
        # The recognizer's settings, unlike an older folder's, name the revision of a Hugging Face model.
        stored = ModelFolder(source.path, recognizer.settings).with_lm(lm, alpha, beta).path
    else:
        log.warning("That is worse than before, so the model is unchanged; --output stores it in a new folder")
        if plot:
            _plot(surface, plot)
        return
    _plot(surface, plot or stored / "tuning.png")
    log.info("Stored in %s", stored)


def _is_packaged(folder: Path) -> bool:
    """By whatever path or link, in this install or in another copy of the package."""
    from deepspeech.folder import SETTINGS

    return "/deepspeech/assets/" in (folder / SETTINGS).resolve().as_posix()


def _plot(surface: "Surface", path: Path) -> None:
    from deepspeech.evaluation.tune import plot_surface

    try:
        require_extra("plot", "the plot", "matplotlib")
    except InputError as error:
        log.warning("%s", error)
    else:
        plot_surface(surface, path)
