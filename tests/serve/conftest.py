import os
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def serving(*options, key=None):
    """A real server on a free loopback port. Gives its process and its address."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DEEPSPEECH_")}
    command = [sys.executable, "-m", "deepspeech", "serve", "--model", "bundled", "--port", "0", *options]
    with subprocess.Popen(
        command, env=environment | ({"DEEPSPEECH_API_KEY": key} if key else {}), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Listening on http://127.0.0.1:")
            yield process, line.split()[-1]
        finally:
            process.terminate()
            log = process.communicate(timeout=60)[1]
    assert "Traceback" not in log
    assert not key or key not in log


@pytest.fixture(scope="session")
def start_server():
    return serving


@pytest.fixture(scope="session")
def server():
    with serving("--spoken") as (_, address):
        yield address


@pytest.fixture(scope="session")
def writing_server():
    with serving() as (_, address):
        yield address


@pytest.fixture(scope="session")
def strict_server():
    limits = ["--max-upload-mb", "1", "--max-hours", "0.01", "--max-queue", "3", "--max-streams", "1"]
    with serving("--spoken", *limits, key="sesame") as (_, address):
        yield address
