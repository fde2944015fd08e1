"""Hydra's command line, with paths taken as they are typed."""

import argparse
import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest import mock

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from deepspeech.errors import InputError, first_line
from deepspeech.files import ASSETS
from deepspeech.train.config import Config, register

PATH_KEY = re.compile(
    r"\+{0,2}(out|init|data\.(train|valid|alphabet|cache|root)|lm\.text|teacher\.model|sequence\.lm|[\w.]+\.(path|like))"
)
PACKAGE = "deepspeech.conf"
log = logging.getLogger(__name__)


def launch(arguments: Sequence[str], job: Callable[[Config], None], program: str) -> None:
    """Call `job` with the configuration, or under --multirun with each one, in a numbered folder of `out`."""
    register()
    OmegaConf.register_new_resolver("assets", lambda: str(ASSETS), replace=True)
    _check_config_dir(arguments)
    sweeps = not {"-m", "--multirun"}.isdisjoint(arguments)

    def task(composed: DictConfig) -> None:
        try:
            config = _typed(composed)
            vars(config)["typed"] = [item.partition("=")[0].lstrip("+") for item in HydraConfig.get().overrides.task]
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                config.data.cache = config.data.cache or str(Path(config.out, "cache"))
                config.out = str(Path(config.out, str(HydraConfig.get().job.num)))
            job(config)
        except InputError as error:  # Hydra would print lines of its own first
            log.error("%s", error)
            sys.exit(1)

    flags_last = sorted(
        _grouped(arguments), key=lambda group: group[0].startswith("-")
    )  # argparse wants one run of overrides
    before, sys.argv = sys.argv, [program, *(quoted(item, sweeps) for group in flags_last for item in group)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that errors are reported as all others are
    try:
        # From Python 3.14, argparse checks that help is a string, and one of Hydra 1.3's is a lazy object.
        with mock.patch.object(argparse.ArgumentParser, "_check_help", create=True):
            hydra.main(f"pkg://{PACKAGE}", "train", version_base="1.3")(task)()
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(_explained(error)) from error
    finally:
        sys.argv = before


def _grouped(arguments: Sequence[str]) -> list[list[str]]:
    """Each override alone, and each flag with its value."""
    groups: list[list[str]] = []
    for argument in arguments:
        takes_value = groups and groups[-1] in (["--config-dir"], ["-cd"])
        if takes_value or (
            groups and groups[-1][0].startswith("-") and "=" not in argument and argument[:1] not in "-~"
        ):
            groups[-1].append(argument)
        else:
            groups.append([argument])
    return groups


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


def _typed(composed: DictConfig) -> Config:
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
    return config


def _explained(error: BaseException) -> str:
    text = str(error).partition("Config search path")[0].partition("To append to your config")[0]
    text = re.sub(r"\s*(See https://\S+ for details|\S+_schema\b)", "", text)
    cause = f" ({first_line(error.__cause__)})" if error.__cause__ and "Could not find" not in text else ""
    return (" ".join(text.split()) + cause).replace("a ListConfig, list or tuple", "a list, written [a,b]")


def _check_config_dir(arguments: Sequence[str]) -> None:
    """Hydra would silently prefer the packaged file to a user's of the same name."""
    words = [word for argument in arguments for word in (argument.split("=", 1) if argument[:1] == "-" else [argument])]
    for flag, folder in zip(words, words[1:], strict=False):
        for path in Path(folder).rglob("*.yaml") if flag in ("--config-dir", "-cd") else ():
            if files(PACKAGE).joinpath(*path.relative_to(folder).parts).is_file():
                raise InputError(f"{path}: a packaged file has this name and would be used instead; rename yours")
