import io
import tarfile

import pytest
from deepspeech.data_prep.archives import unpack

from deepspeech import InputError


def write_archive(path, *members):
    with tarfile.open(path, "w:gz") as tar:
        for name, kind in members:
            member = tarfile.TarInfo(name)
            member.type, member.mode, member.linkname, member.size = kind, 0o4777, "..", int(kind == tarfile.REGTYPE)
            tar.addfile(member, io.BytesIO(b"x"))
    return path


def test_only_plain_files_are_unpacked(tmp_path):
    members = [("up", tarfile.SYMTYPE), ("up/a", tarfile.REGTYPE), ("/b", tarfile.REGTYPE), ("c", tarfile.FIFOTYPE)]
    unpack(write_archive(tmp_path / "a.tar.gz", *members), out := tmp_path / "out")
    assert sorted(path.relative_to(out).as_posix() for path in out.rglob("*")) == ["b", "up", "up/a"]
    assert ((out / "up/a").read_bytes(), (out / "b").stat().st_mode & 0o7111) == (b"x", 0)


def test_a_link_in_the_folder_is_not_followed_out_of_it(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "up").symlink_to(tmp_path)
    with pytest.raises(InputError, match="outside"):
        unpack(write_archive(tmp_path / "a.tar.gz", ("up/a", tarfile.REGTYPE)), out)
    assert not (tmp_path / "a").exists()
