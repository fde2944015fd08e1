"""The named models, and fetching an encoder from a mock of the hub."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from deepspeech import InputError, Recognizer
from deepspeech.folder import ModelFolder, write_settings
from deepspeech.folder.encoders import Encoder
from deepspeech.folder.names import NAMED, HubModel, locate
from deepspeech.recognize.stream import Pass, Stream
from deepspeech.training.launch import launch
from deepspeech.training.start import network_settings, open_start
from tests.helpers import EXAMPLE, OPENING, ROOT, pcm

REVISION = 40 * "a"
OFFLINE = os.environ.get("HF_HUB_OFFLINE", "0")  # the caller's own setting, before a fixture changes it


@pytest.fixture
def hub(whisper):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data = (whisper / self.path.rpartition("/")[2]).read_bytes()
            first, last = map(int, self.headers.get("Range", f"bytes=0-{len(data) - 1}")[6:].split("-"))
            body = data[first : last + 1]
            self.send_response(206 if "Range" in self.headers else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            body = server.damage(body) if len(body) > 100_000 else body
            server.sent += len(body)
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sent, server.damage = 0, lambda body: body
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def start(hub, tandem, tmp_path):
    """Starts the command on a model whose encoder is on the mock."""
    settings = ModelFolder.open(shutil.copytree(tandem, tmp_path / "model")).settings
    write_settings(tmp_path / "model", replace(settings, network=settings.network | {"encoder": f"a/b@{REVISION}"}))
    changes = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}
    environment = os.environ | changes | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}

    def start(*arguments):
        command = [sys.executable, "-m", "deepspeech", *arguments, tmp_path / "model"]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    return start


def test_only_the_encoder_is_fetched_and_only_once(start, hub, whisper, tmp_path):
    outputs = [process.communicate()[0] for process in [start("models", "fetch") for _ in range(2)]]
    assert sorted(text.count("Fetching the encoder of a/b from http://127.0.0.1") for text in outputs) == [0, 1]
    assert 0 < (sent := hub.sent) < (whisper / "model.safetensors").stat().st_size / 5
    assert (start("transcribe", EXAMPLE, "--model").wait(), hub.sent) == (0, sent)
    assert start("models", "remove").wait() == 0
    assert not list((tmp_path / "cache").rglob("*.safetensors"))


@pytest.mark.parametrize("damage", [lambda body: body[:-9] + 9 * b"1", lambda body: body[:50_000]])
def test_a_damaged_download_is_refused_and_not_kept(start, hub, damage):
    hub.damage, process = damage, start("models", "fetch")
    assert "error: a/b: " in process.communicate()[0]
    hub.damage = lambda body: body
    assert (process.returncode, start("transcribe", EXAMPLE, "--model").wait()) == (1, 0)


def test_with_no_network_only_the_default_falls_back(run, refuses, monkeypatch):
    monkeypatch.setattr("deepspeech.acoustic.opening.DEFAULT", "english")
    status, out, err = run("transcribe", EXAMPLE, "--format", "json")
    assert (status, json.loads(out)["model"], "`deepspeech models fetch english`" in err) == (0, "bundled", True)
    refuses("transcribe", EXAMPLE, "--model", "english", saying="cannot fetch")


def test_the_list_says_what_is_on_this_machine(run):
    rows = {line.split()[0]: line.split() for line in run("models").out.splitlines()[1:]}
    assert list(rows) == list(NAMED)
    assert ("no" in rows["english"], "yes" in rows["bundled"]) == (True, True)
    assert [cell[-1] for cell in rows["english"][3:6]] == ["%", "%", "x"]


@pytest.mark.parametrize(
    ("name", "encoder"), [("english", "base.en"), ("english-large", "small.en"), ("multilingual-head", "base")]
)
def test_each_head_and_its_recipe_are_on_the_right_encoder(name, encoder, monkeypatch):
    monkeypatch.setattr("deepspeech.training.start.front_end_for", lambda encoder: None)
    monkeypatch.setattr(Encoder, "tensors", lambda self: {})
    shapes = []
    launch(
        [f"experiment={name.replace('-', '_')}"],
        lambda config: shapes.append(network_settings(config, open_start(config))),
        "train",
    )
    assert shapes == [ModelFolder.open(name).settings.network]
    assert shapes[0]["encoder"].startswith(f"openai/whisper-{encoder}@")


def test_an_exported_model_leaves_the_cache_alone(run, refuses, tandem, tmp_path):
    assert run("export", "--model", tandem, "--output", tmp_path / "whole").status == 0
    refuses("models", "remove", tmp_path / "whole", saying="holds its own encoder")


def test_a_users_folder_comes_before_a_name(tandem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "english").mkdir()
    assert locate("english").named == "english"
    shutil.copytree(tandem, tmp_path / "english/model")
    assert locate("english").path.samefile(tmp_path / "english/model")
    assert locate("some/name@v1") == HubModel("some/name", "v1")
    with pytest.raises(InputError, match="the named models are english, "):
        locate("englsh")


def test_an_english_stream_drafts_with_the_bundled_model(tandem, speech):
    recognizer, lengths = Recognizer(tandem), []
    acoustic = recognizer.backend
    recognizer.backend = lambda samples: lengths.append(len(samples)) or acoustic(samples)
    recognizer.backend.settings = acoustic.settings
    stream = recognizer.stream()
    stream.feed(pcm(speech[:40_000]))
    assert (stream.partial.startswith("the old man"), lengths) == (True, [])
    stream.finish()
    assert len(lengths) == 1


def test_the_default_model_itself(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HF_HUB_OFFLINE": OFFLINE}
    script = "import sys; sys.modules['torch'] = None; from deepspeech.cli import main; main()"
    command = [sys.executable, "-c", script, "transcribe", EXAMPLE, "--format", "json"]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, check=True)
    if "cannot fetch" in done.stderr:
        pytest.skip("needs the Hugging Face hub")
    result = json.loads(done.stdout)
    assert (result["model"], result["text"].lower().startswith(OPENING)) == ("english", True)


def test_the_final_network_gets_speech_that_the_draft_misses(recognizer, speech):
    def deaf(samples):
        return np.log(np.eye(len(recognizer.alphabet), dtype=np.float32)[[0] * (len(samples) // 320)] + 1e-9)

    deaf.settings = recognizer.settings
    stream = Stream(Pass(deaf, recognizer.decode), Pass(recognizer.backend, recognizer.decode), 16000)
    segments = [*stream.feed(np.tile(speech, 3)), *stream.finish()]
    assert " ".join(segment.text for segment in segments).count("river") == 3
