"""No writer destroys another's work, and a full disk is one line."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import IndexDataCacheFile

from deepspeech import InputError
from deepspeech.files import new_folder, replacing
from deepspeech.jit import kernel

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and locks")


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_two_writers_of_one_file_each_write_a_whole_one(tmp_path):
    path = tmp_path / "a.txt"
    with replacing(path) as first:
        first.write(b"first")
        with replacing(path) as second:
            second.write(b"the second")
        assert path.read_text() == "the second"
    assert (path.read_text(), list(tmp_path.iterdir())) == ("first", [path])


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(InputError, match="exists"), replacing(path, overwrite=False):
        path.write_text("mine")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("mine", [path])


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "a.txt").touch()
    path.chmod(mode)
    with replacing(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


@posix
@pytest.mark.parametrize("writer", [replacing, new_folder])
def test_the_draft_of_a_killed_writer_is_cleared_by_the_next(tmp_path, writer):
    code = f"from deepspeech.files import *\nwith {writer.__name__}(Path({str(tmp_path)!r}, 'a')): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with writer(tmp_path / "a"):
        pass
    assert list(tmp_path.iterdir()) == [tmp_path / "a"]


@pytest.mark.parametrize("name", [".", "../link", "../dangling", "../empty/new/..", "new/deep"])
def test_any_name_for_an_empty_folder(tmp_path, monkeypatch, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to("empty")
    (tmp_path / "dangling").symlink_to("elsewhere")
    monkeypatch.chdir(tmp_path / "empty")
    with new_folder(Path(name)) as draft:
        (draft / "a").touch()
    assert [path.name for path in Path(name).resolve().iterdir()] == ["a"]


@pytest.mark.parametrize("exists", [False, True])
def test_the_later_of_two_folders_is_kept_too(tmp_path, exists):
    def race():
        with new_folder(tmp_path / "out") as slow:
            (slow / "a").write_text("slow")
            with new_folder(tmp_path / "out") as fast:
                (fast / "a").write_text("fast")

    if exists:
        (tmp_path / "out").mkdir()
    with pytest.raises(InputError, match="the result is in") as caught:
        race()
    kept = Path(str(caught.value).partition("the result is in ")[2])
    assert ((tmp_path / "out/a").read_text(), (kept / "a").read_text()) == ("fast", "slow")


def test_a_full_disk_names_the_result_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(InputError) as caught, new_folder(tmp_path / "out") as draft, replacing(draft / "a"):
        pass
    assert (str(caught.value), list(tmp_path.iterdir())) == (f"{tmp_path / 'out/a'}: No space left on device", [])


def test_a_kernel_runs_when_its_cache_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert kernel(lambda x: x + 1)(1) == 2
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", no_space)
    assert kernel(lambda x: x + 2)(1) == 3
    assert len(list(tmp_path.rglob("*.nbi"))) == 1
