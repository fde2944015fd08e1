"""From a command line of Hydra's overrides to configurations, with paths taken as they are typed."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from deepspeech.errors import InputError, first_line
from deepspeech.files import ASSETS
from deepspeech.folder import ModelFolder
from deepspeech.training.config import Command, Config, register

PATH_KEY = re.compile(
    r"\+{0,2}(out|init|lexicon|data\.(train|valid|alphabet|cache|root)|lm\.(text|file)|teacher\.model|sequence\.lm|model\.encoder"
    r"|[\w.]+\.(path|like))"
)
PACKAGE = "deepspeech.conf"
LIMITS = ("minutes", "steps", "epochs")
HELP = """Train a model, or resume a run. It writes DIR/model.

  {program} data.train=DATA data.valid=DATA out=DIR [GROUP=OPTION]... [SETTING=VALUE]...

Groups:
{groups}

Hydra's --multirun, --cfg job and --config-dir DIR work too. Settings:
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def launch(arguments: Sequence[str], job: Callable[[Config], None], program: str) -> None:
    """Call `job` with the configuration, or under --multirun with each one, in a numbered folder of `out`."""
    parser = _Parser(program, add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--cfg", "-c", choices=["job"])
    parser.add_argument("--config-dir", "-cd", type=Path)
    for flags in (["--multirun", "-m"], ["--help", "-h"], ["--resolve"]):
        parser.add_argument(*flags, action="store_true")
    options = parser.parse_intermixed_args(arguments)
    register()
    OmegaConf.register_new_resolver("assets", lambda: str(ASSETS), replace=True)
    OmegaConf.register_new_resolver("rank_for", _rank_for, replace=True)
    search_path = _search_path(options.config_dir)
    overrides = [quoted(item, options.multirun) for item in options.overrides]
    try:
        with hydra.initialize_config_module(PACKAGE, version_base="1.3"):
            runs = _swept(overrides) if options.multirun else [overrides]
            composed = [hydra.compose("train", [*run, *search_path]) for run in runs]
        if options.help or options.cfg:
            if options.help:
                print(HELP.format(program=program, groups=_groups()))
            print(OmegaConf.to_yaml(composed[0], resolve=options.resolve), end="")
            return
        configs = [_typed(x, _command(run, not search_path)) for x, run in zip(composed, runs, strict=True)]
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(_explained(error)) from error
    for number, config in enumerate(configs):
        if options.multirun:
            config.data.cache = config.data.cache or str(Path(config.out, "cache"))
            config.out = str(Path(config.out, str(number)))
        job(config)


def _swept(overrides: list[str]) -> list[list[str]]:
    """Every combination of the values of those that have several."""
    runs: list[list[str]] = [[]]
    for text, override in zip(overrides, OverridesParser.create().parse_overrides(overrides), strict=True):
        choices = [text]
        if override.is_sweep_override():
            choices = [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
        runs = [[*run, choice] for run in runs for choice in choices]
    return runs


def _command(overrides: list[str], is_packaged: bool) -> Command:
    values = {key.lstrip("+~"): value for key, _, value in (item.partition("=") for item in overrides)}
    return Command(list(values), values.get("experiment"), is_packaged)


def _groups() -> str:
    folders = sorted((x for x in files(PACKAGE).iterdir() if x.is_dir() and x.name[0] != "_"), key=str)
    return "\n".join(f"  {x.name}: {', '.join(sorted(Path(y.name).stem for y in x.iterdir()))}" for x in folders)


def _rank_for(init: str) -> int:
    return min(int(ModelFolder.open(init).settings.network.get("width", 0)) // 4, 256)


def quoted(argument: str, sweeps: bool = False) -> str:
    """Hydra's grammar refuses commas, brackets, = and accents in a value that is not quoted."""
    key, equals, value = argument.partition("=")
    is_file = os.path.exists(value)  # noqa: PTH110
    if not equals or not PATH_KEY.fullmatch(key) or value == "null" or (re.match(r"\[?['\"]", value) and not is_file):
        return argument
    if not is_file and value.startswith("[") and value.endswith("]"):
        return f"{key}=[{','.join(_literal(item.strip()) for item in value[1:-1].split(',') if item)}]"
    return f"{key}={','.join(map(_literal, value.split(',') if sweeps and not is_file and key != 'out' else [value]))}"


def _literal(path: str) -> str:
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", os.path.expanduser(path))  # noqa: PTH111
    return "'" + re.sub(r"(\\*)('|$)", lambda match: 2 * match[1] + (match[2] and "\\'"), text) + "'"


def _typed(composed: DictConfig, command: Command) -> Config:
    if any(f"trainer.{limit}" in command.typed for limit in LIMITS):  # the user's limits replace an experiment's
        for limit in LIMITS:
            composed.trainer[limit] = composed.trainer[limit] if command.sets(f"trainer.{limit}") else None
    try:
        config: Any = OmegaConf.to_object(composed)
    except MissingMandatoryValue as error:
        raise InputError(
            f"{error.full_key} is required: deepspeech train data.train=DATA data.valid=DATA out=DIR"
        ) from error
    except (ValueError, TypeError) as error:
        raise InputError(first_line(error)) from error
    if not isinstance(config, Config):
        raise InputError("the configuration must start its defaults with `train`")
    vars(config)["command"] = command
    return config


def _explained(error: BaseException) -> str:
    text = str(error).partition("Config search path")[0].partition("To append to your config")[0]
    text = re.sub(r"\s*(See https://\S+ for details|\S+_schema\b)", "", text)
    cause = f" ({first_line(error.__cause__)})" if error.__cause__ and "Could not find" not in text else ""
    return (" ".join(text.split()) + cause).replace("a ListConfig, list or tuple", "a list, written [a,b]")


def _search_path(folder: Path | None) -> list[str]:
    """The override that adds a user's files. Hydra would silently prefer a packaged file to one of the same name."""
    if folder is None:
        return []
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    for path in folder.rglob("*.yaml"):
        if files(PACKAGE).joinpath(*path.relative_to(folder).parts).is_file():
            raise InputError(f"{path}: a packaged file has this name and would be used instead; rename yours")
    return [f"hydra.searchpath=[{_literal(f'file://{folder.absolute()}')}]"]
