import os
from typing import NamedTuple

import pytest
import torch
from hypothesis import settings

from deepspeech import Recognizer, audio, lm
from deepspeech.cli import main
from deepspeech.data import read_data
from deepspeech.data.clips import ClipReader
from deepspeech.lm.corpus import tokenize
from tests.helpers import DEMO_VALID, EXAMPLE, SENTENCES, TINY, write_manifest, write_wav

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command in this process. Any exception but an exit fails the test, as a traceback would."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def refuses(run):
    def refuses(*arguments, saying):
        status, out, err = run(*arguments)
        assert (status, out) == (1, "")
        assert err.count("error: ") == 1
        assert saying in err.splitlines()[-1]

    return refuses


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer("bundled")


@pytest.fixture(scope="session")
def speech():
    return audio.read(EXAMPLE)


@pytest.fixture(scope="session")
def pets_arpa(tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "pets.arpa"
    lm.save(lm.estimate(tokenize(["\n".join(SENTENCES)]), 3), path)
    return path


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Thirty WAV files from five speakers, as manifest rows."""
    folder, reader = tmp_path_factory.mktemp("clips"), ClipReader()
    return [
        {"audio_filepath": write_wav(folder / f"{i}.wav", reader.read(row)), "text": row.text, "speaker": f"s{i % 5}"}
        for i, row in enumerate(read_data(DEMO_VALID))
    ]


@pytest.fixture(scope="session")
def small_run(tmp_path_factory, clips):
    """The arguments of a quick training run, but for `out` and its length."""
    folder = tmp_path_factory.mktemp("data")
    train, valid = (
        write_manifest(folder / "train.jsonl", clips[:23]),
        write_manifest(folder / "valid.jsonl", clips[23:]),
    )
    return ["train", f"data.train={train}", f"data.valid={valid}", "trainer.device=cpu", *TINY]


@pytest.fixture
def no_export(monkeypatch):
    """For tests that read the checkpoint: exporting a graph takes seconds."""
    monkeypatch.setattr("deepspeech.model.export.export_graph", lambda clip, outside=(): b"")
