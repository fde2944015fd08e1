import json
import os
import threading
from unittest import mock

import pytest
from distributed import Client, LocalCluster
from platformdirs import user_cache_path

from deepspeech.cli import writers
from tests.helpers import DEMO_VALID, EXAMPLE, write_wav


@pytest.fixture(scope="module")
def cluster():
    """Dask sets OMP_NUM_THREADS in this process, which would change the arithmetic of later tests' subprocesses."""
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with mock.patch.dict(os.environ), LocalCluster(**options) as local:
        yield local


@pytest.fixture
def both(run, cluster):
    def both(*arguments):
        return run(*arguments), run(*arguments, "--cluster", cluster.scheduler_address)

    return both


@pytest.fixture
def folder(clips):
    return clips[0]["audio_filepath"].parent


@pytest.mark.usefixtures("written")
@pytest.mark.parametrize("kind", ["txt", "json"])
def test_transcripts_equal_one_machines(both, folder, tmp_path, kind):
    (tmp_path / "cut.wav").write_bytes(EXAMPLE.read_bytes()[:70_000])
    alone, spread = both("transcribe", folder, tmp_path / "cut.wav", tmp_path / "absent.wav", "--format", kind)
    assert (alone.status, alone.out.count("\n"), alone.err.count("\n")) == (1, 31, 2)
    assert spread == alone


def test_scores_and_labels_equal_one_machines(run, both, cluster, folder, speech, tmp_path):
    noise = write_wav(tmp_path / "noise.wav", speech[::-1].copy())
    results = both("evaluate", DEMO_VALID, "--json", "--noise", noise, "--snr", 10, "--nbest", 3)
    alone, spread = ({k: x for k, x in json.loads(result.out).items() if "wer" in k} for result in results)
    assert alone == spread != {}
    label = ["data", "label", folder, "--min-confidence", 0.5, "--output"]
    run(*label, tmp_path / "a.jsonl")
    run(*label, tmp_path / "b.jsonl", "--cluster", cluster.scheduler_address)
    assert (tmp_path / "a.jsonl").read_text() == (tmp_path / "b.jsonl").read_text() != ""


def test_a_stopped_job_goes_on_and_then_leaves_nothing(run, cluster, folder, monkeypatch):
    arguments = ["transcribe", folder, "--spoken", "--cluster", cluster.scheduler_address]
    expected, finish, calls = run(*arguments).out, writers.Lines.finish, iter(range(100))

    def until_stopped(writer, transcript):
        if next(calls) == 11:
            raise SystemExit(130)
        finish(writer, transcript)

    with monkeypatch.context() as patch:
        patch.setattr(writers.Lines, "finish", until_stopped)
        assert run(*arguments).status == 130
    assert run(*arguments) == (0, expected, "Going on after the 12 results that an earlier run left\n")
    assert not list((user_cache_path("deepspeech") / "jobs").iterdir())


def test_a_lost_workers_files_are_done_again(run, cluster, folder):
    arguments, killed = ["transcribe", *[folder] * 4, "--spoken"], []

    def kill_a_busy_worker():
        with Client(cluster.scheduler_address, set_as_default=False) as client:
            while not (busy := [x for x, tasks in client.processing().items() if "work" in str(tasks)]):
                pass
            killed.append(client.run(os.getpid, workers=busy[:1])[busy[0]])
            os.kill(killed[0], 9)

    (thread := threading.Thread(target=kill_a_busy_worker, daemon=True)).start()
    spread = run(*arguments, "--cluster", cluster.scheduler_address)
    thread.join(10)
    assert (spread[:2], len(killed)) == (run(*arguments)[:2], 1)


def test_no_scheduler(refuses, monkeypatch):
    monkeypatch.setattr("deepspeech.recognize.cluster.CONNECT_SECONDS", 0.2)
    refuses("transcribe", EXAMPLE, "--cluster", "nonsense://here", saying="no Dask scheduler answers")
    refuses("transcribe", "-", "--cluster", "nonsense://here", saying="standard input")
