import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from deepspeech import lm
from deepspeech.lm.columns import Workspace
from deepspeech.lm.corpus import tokenize
from deepspeech.lm.counting import _distinct


def zipf_text(words, seed=0):
    rng = np.random.default_rng(seed)
    letters = np.array(["".join(rng.choice(list("abcdef"), 5)) for _ in range(300)] + ["\n"] * 3)
    ranks = rng.zipf(1.3, words) % len(letters)
    return " ".join(np.where(rng.random(words) < 0.15, "\n", letters[ranks]))


@pytest.mark.parametrize(
    ("order", "prune", "size"),
    [(1, [0], None), (2, [0], None), (4, [0], None), (5, [1, 1, 2], None), (4, [0, 0, 1], 900)],
)
@pytest.mark.parametrize(("name", "bits"), [("a.lm", 32), ("a.lm", 16), ("a.lm", 8), ("a.arpa", 32)])
def test_the_file_is_the_same_in_any_memory(tmp_path, order, prune, size, name, bits):
    chunks, space = [zipf_text(2000, seed) for seed in range(3)], Workspace(tmp_path, rows=128, block=100, threads=2)
    lm.save(lm.estimate(tokenize(chunks), order, prune, size=size), whole := tmp_path / f"whole-{name}", bits)
    lm.save(
        lm.estimate(tokenize(chunks, space=space), order, prune, size=size, space=space), tmp_path / name, bits, space
    )
    assert (tmp_path / name).read_bytes() == whole.read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_keys_too_wide_to_pack_are_sorted():
    keys = np.random.default_rng(0).integers(1 << 62, size=500).repeat(3)
    distinct, counts, order, _ = _distinct(keys)
    assert (distinct.tolist(), set(counts)) == (sorted(set(keys)), {3})
    assert (np.diff(keys[order]) >= 0).all()


def test_processes_read_a_long_text_as_one_would():
    chunks = [zipf_text(50, seed) for seed in range(9)]
    alone, shared = tokenize(chunks), tokenize(chunks, space=Workspace(threads=2))
    assert (alone.words, alone.tokens.tolist()) == (shared.words, shared.tokens.tolist())


def test_a_limit_that_cannot_be_kept_is_refused(refuses, tmp_path):
    (text := tmp_path / "a.txt").write_text(zipf_text(100))
    for options, cause in (
        (["lots"], "such as 2G"),
        (["10M"], "400M or more"),
        (["500M", "--base", "bundled"], "mixes"),
    ):
        refuses("lm", "build", text, "--output", tmp_path / "a.lm", "--memory", *options, saying=cause)


def test_a_full_disk_or_a_kill_leaves_nothing(tmp_path):
    (text := tmp_path / "a.txt").write_text(zipf_text(200_000))
    (out := tmp_path / "out").mkdir()
    command = [sys.executable, "-m", "deepspeech", "lm", "build", "--output", out / "a.lm"]

    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    done = subprocess.run([*command, text], preexec_fn=small_files, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, f"error: {out / 'a.lm'}: File too large")
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen([*command, pipe]) as process, pipe.open("w") as file:
        file.write(text.read_text() * 5)  # it returns only once most of this has been read, and spilled
        time.sleep(0.1)
        process.kill()
    assert not list(out.iterdir())
