import io
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from deepspeech.cli.options import Language, group, standard_input
from deepspeech.errors import InputError, require_extra

app = group("Add punctuation and capitals to plain words, or train a tagger that does.")
app.info.no_args_is_help = False


@app.callback(invoke_without_command=True)
def punctuate(
    context: typer.Context,
    model: Annotated[str | None, Option(help="A model or a tagger's folder. [default: the English one]")] = None,
) -> None:
    """Add punctuation and capitals to the words on standard input."""
    if context.invoked_subcommand:
        return
    from deepspeech.files import checked_text, naming_errors
    from deepspeech.folder import ModelFolder
    from deepspeech.folder.tagger import SETTINGS
    from deepspeech.recognize.writing import packaged_tagger, tagger_for
    from deepspeech.transcript.tagger import Tagger

    if standard_input().isatty():
        raise InputError("pipe text in, as in: deepspeech punctuate < words.txt")
    if model is None:
        tagger: Tagger | None = packaged_tagger()
    elif Path(model, SETTINGS).exists():
        tagger = Tagger(Path(model))
    else:
        tagger = tagger_for((folder := ModelFolder.open(model)).settings, folder)
    if tagger is None:
        raise InputError(f"{model}: it has no tagger; `deepspeech punctuate train` makes one")
    with naming_errors(name := Path("standard input")):
        text = checked_text(io.TextIOWrapper(standard_input(), "utf-8-sig", newline="").read(), name)
    print(tagger.punctuate(text), end="")


@app.command()
def train(
    text: Annotated[list[Path], Argument(help="Punctuated text: files, or folders of .txt files.")],
    output: Annotated[Path, Option(help="A new folder. MODEL/punctuation gives the tagger to that model.")],
    style: Annotated[Path | None, Option(help="Text that is punctuated as you want it, which counts most.")] = None,
    teacher: Annotated[str | None, Option(help="A text encoder to learn from, by its Hugging Face name.")] = None,
    unpunctuated: Annotated[list[Path] | None, Option(help="More text, for the teacher to mark. Repeatable.")] = None,
    epochs: Annotated[float, Option(min=1e-3, max=1e6, help="The most passes over the text.")] = 12,
    minutes: Annotated[float, Option(min=1e-3, help="The longest that training takes.")] = 30,
    width: Annotated[int, Option(min=8, max=4096)] = 256,
    depth: Annotated[int, Option(min=1, max=16)] = 4,
    words: Annotated[int, Option(min=1, help="The commonest words, which get their own vectors.")] = 40_000,
    language: Language = "auto",
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    seed: Annotated[int, Option(min=0, max=2**32)] = 0,
) -> None:
    """Train a tagger for your language from punctuated text."""
    require_extra("train", "training a tagger", "torch", "onnxscript")
    if teacher:
        require_extra("hub", "a teacher", "transformers")
    elif unpunctuated:
        raise InputError("--unpunctuated needs a --teacher")
    from deepspeech.files import new_folder
    from deepspeech.model.tagger import save_tagger
    from deepspeech.training.punctuation import training

    recipe = training.TaggerRecipe(width, depth, words, epochs, minutes, teacher, language, device, seed)
    with new_folder(output) as draft:
        save_tagger(*training.train(text, style, unpunctuated or [], recipe), draft)
    print(output)
