import logging
import shutil
from pathlib import Path
from typing import Annotated

from typer import Option

from deepspeech.cli.options import Data, OpenRecognizer, require_suffix, with_recognizer
from deepspeech.errors import InputError, require_extra

log = logging.getLogger(__name__)


@with_recognizer("model", "language", "lm", "beam", "device", "threads")
def tune(
    open_recognizer: OpenRecognizer,
    data: Data,
    output: Annotated[Path | None, Option(help="A new model folder for the result. [default: --model itself]")] = None,
    plot: Annotated[Path | None, Option(help="A PNG of the surface. [default: tuning.png in the folder]")] = None,
) -> None:
    """Find the best alpha and beta, and store them with the language model in a model folder."""
    from deepspeech.data import read_data
    from deepspeech.files import check_unused, new_folder
    from deepspeech.folder import BUNDLED, ModelFolder, write_settings
    from deepspeech.recognize import tune as tuning
    from deepspeech.recognize.ensemble import Ensemble
    from deepspeech.recognize.evaluate import evaluate

    require_suffix(plot, ".png")
    if plot:
        require_extra("plot", "--plot", "matplotlib")
    recognizer = open_recognizer()
    if isinstance(recognizer.acoustic, Ensemble):
        raise InputError("tune stores its result in one model; name only one")
    source, lm = recognizer.folder, recognizer.lm_path
    if lm is None:
        raise InputError("there is no language model to weigh; name one with --lm")
    if output:
        check_unused(output)
    elif source is None or source.name == BUNDLED:
        raise InputError("the bundled model and Hugging Face models are never changed; name a new folder with --output")

    rows = read_data(*data)
    surface = tuning.tune(recognizer, rows)
    alpha, beta = surface.best
    before = surface.errors[recognizer.decoder.alpha, recognizer.decoder.beta]
    if source and source.lm_path and source.lm_path != lm:
        before = evaluate(open_recognizer(lm=source.lm_path), rows).summary[surface.measure.lower()]
    print(f"{surface}, from {before:.2%}")
    if source and before < surface.errors[surface.best] and not output:
        log.warning("That is worse than before. To go back, tune again with --lm %s", source.lm_path)
    if output:
        with new_folder(output) as draft:
            for file in source.network_files() if source else []:
                shutil.copyfile(file, draft / file.name)
            write_settings(draft, recognizer.settings).with_lm(lm, alpha, beta)
        source = ModelFolder.open(output)
    elif source:
        source.with_lm(lm, alpha, beta)
    assert source is not None
    try:
        require_extra("plot", "the plot", "matplotlib")
    except InputError as error:
        log.warning("%s", error)
    else:
        tuning.plot_surface(surface, plot or source.path / "tuning.png")
    log.info("Stored in %s", source.path)
