import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from deepspeech.data_prep import an4, archives, librispeech, musan

from deepspeech import InputError
from deepspeech.data import read_data
from tests.helpers import EXAMPLE

SOUND = EXAMPLE.read_bytes()


def archive_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return data.getvalue()


class Flaky(BaseHTTPRequestHandler):
    """Drops the connection halfway through a first request."""

    def do_GET(self):
        data, start = self.server.data, int(self.headers["Range"][6:-1])
        self.server.starts.append(start)
        self.send_response(206)
        self.send_header("Content-Length", len(data) - start)
        self.end_headers()
        self.wfile.write(data[start:] if start else data[: len(data) // 2])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        server.starts, server.url = [], f"http://127.0.0.1:{server.server_port}"

        def offer(files):
            server.data = archive_of(files)
            return "md5:" + hashlib.md5(server.data).hexdigest()

        server.offer = offer
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_librispeech_resumes_and_is_fetched_once(run, server, tmp_path, monkeypatch):
    chapter = "LibriSpeech/dev-clean/1/2/1-2"
    checksum = server.offer({f"{chapter}-0.flac": SOUND, f"{chapter}.trans.txt": b"1-2-0 HELLO"})
    monkeypatch.setitem(librispeech.PARTS, "dev-clean", checksum)
    for _ in range(2):
        assert (
            run("data", "prepare", "librispeech", tmp_path, "--part", "dev-clean", "--source", server.url).status == 0
        )
    assert server.starts == [0, len(server.data) // 2]
    assert run("data", "check", tmp_path / "dev-clean.jsonl").out.startswith("1 rows: 1 usable")


def test_an4(run, server, tmp_path, monkeypatch):
    files = {
        "an4/etc/an4_train.transcription": b"<s> YES </s> (an1-fa-b)\n<s> NO </s> (an2-mb-b)\n",
        "an4/etc/an4_test.transcription": b"RUBOUT G M (cen4-fc-b)\n",
        "an4/wav/an4test_clstk/fc/cen4-fc-b.sph": SOUND,
    }
    monkeypatch.setattr(an4, "CHECKSUM", server.offer(files))
    assert run("data", "prepare", "an4", tmp_path, "--source", server.url).status == 0
    assert {row.text for row in read_data(tmp_path / "train.jsonl", tmp_path / "valid.jsonl")} == {"YES", "NO"}
    assert run("data", "check", tmp_path / "test.jsonl").status == 0


def test_musan_and_a_wrong_checksum(run, refuses, server, tmp_path, monkeypatch):
    checksum, arguments = (
        server.offer({"musan/noise/a.wav": SOUND}),
        ("data", "prepare", "musan", tmp_path, "--source", server.url),
    )
    refuses(*arguments, saying="download it again")
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(musan, "CHECKSUM", checksum)
    assert run(*arguments, "--part", "noise").out == f"{tmp_path}/musan/noise\n"


def test_common_voice(run, tmp_path):
    files = {"cv/cy/clips/a.mp3": SOUND, "cv/cy/dev.tsv": b'client_id\tpath\tsentence\nx\ta.mp3\t"Helo\n'}
    (tmp_path / "cy.tar.gz").write_bytes(archive_of(files))
    assert (
        run(
            "data", "prepare", "common_voice", tmp_path / "cv", "--source", tmp_path / "cy.tar.gz", "--part", "dev"
        ).status
        == 0
    )
    assert run("data", "check", tmp_path / "cv/dev.jsonl").status == 0


def test_an_archive_cannot_write_outside_its_folder(tmp_path):
    (tmp_path / "a.tar.gz").write_bytes(archive_of({"../escaped": b"x"}))
    with pytest.raises(InputError, match="safely"):
        archives.unpack(tmp_path / "a.tar.gz", tmp_path / "inside")
    assert not (tmp_path / "escaped").exists()
