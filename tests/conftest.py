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
from deepspeech.recognize.writing import packaged_tagger
from tests.helpers import DEMO_VALID, EXAMPLE, SENTENCES, TINY, write_manifest, write_wav

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_hub(tmp_path_factory):
    """Tests have a cache of their own, and the bundled model as the default. A subprocess falls back to it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for name, value in (("HF_HUB_OFFLINE", "1"), ("HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))):
            patch.setenv(name, value)
            patch.setattr(f"huggingface_hub.constants.{name}", value)
        patch.setattr("deepspeech.acoustic.opening.DEFAULT", "bundled")
        yield


@pytest.fixture(scope="session", autouse=True)
def words_only():
    """Most tests are about the words, so in this process English has no tagger unless a test asks for `written`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("deepspeech.recognize.writing.packaged_tagger", lambda: None)
        yield


@pytest.fixture
def written(monkeypatch):
    monkeypatch.setattr("deepspeech.recognize.writing.packaged_tagger", packaged_tagger)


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
    return Recognizer("bundled", spoken=True)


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


@pytest.fixture(scope="session")
def whisper(tmp_path_factory):
    """The folder of a tiny Whisper with random weights."""
    import transformers

    torch.manual_seed(0)
    sizes = {"d_model": 128, "encoder_layers": 2, "encoder_attention_heads": 2, "encoder_ffn_dim": 128, "init_std": 0.1}
    decoder = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 8}
    folder = tmp_path_factory.mktemp("whisper")
    transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes, **decoder)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tandem(tmp_path_factory, small_run, whisper):
    """The model folder of a few steps on that encoder, with adapters."""
    out = tmp_path_factory.mktemp("tandem")
    with pytest.raises(SystemExit, match=r"^(0|None)?$"):
        main(
            [
                *small_run,
                "model=tandem",
                f"model.encoder={whisper}",
                "model.adapters=4",
                "trainer.steps=30",
                f"out={out}",
            ]
        )
    return out / "model"


@pytest.fixture
def no_export(monkeypatch):
    """For tests that read the checkpoint: exporting a graph takes seconds."""
    monkeypatch.setattr("deepspeech.model.graph.export_graph", lambda *arguments: b"")
