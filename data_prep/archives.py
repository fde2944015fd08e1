"""Downloading, verifying and unpacking."""

import hashlib
import http.client
import tarfile
import time
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from deepspeech.errors import InputError
from deepspeech.files import naming_errors
from deepspeech.progress import progress_bar

CHUNK = 1 << 20  # bytes
TIMEOUT = 60  # seconds
TRIES = 4  # in a row that bring no new byte


def fetch(base_url: str, name: str, checksum: str, folder: Path) -> None:
    """Have the archive `name` unpacked in `folder`. `checksum` is "md5:..." or "sha256:..."."""
    archive, done = folder / name, folder / f".{name}.unpacked"
    if done.exists():
        return
    with naming_errors(archive):
        folder.mkdir(parents=True, exist_ok=True)
        found = archive.exists()  # the user's own download, which is never deleted
        path = archive if found else _download(f"{base_url.rstrip('/')}/{name}", folder / f"{name}.partial")
        algorithm, expected = checksum.split(":")
        with path.open("rb") as file:
            actual = hashlib.file_digest(file, algorithm).hexdigest()
        if actual != expected:
            if not found:
                path.unlink()
            raise InputError(f"{archive}: its {algorithm} is {actual}, not {expected}; download it again")
        path.replace(archive)
        unpack(archive, folder)
        done.touch()


def _download(url: str, path: Path) -> Path:
    path.touch()
    failures = 0
    while True:
        before = path.stat().st_size
        try:
            _resume(url, path)
            return path
        except (OSError, http.client.HTTPException, ValueError) as error:
            failures = 0 if path.stat().st_size > before else failures + 1
            refused = isinstance(error, urllib.error.HTTPError) and error.code < HTTPStatus.INTERNAL_SERVER_ERROR
            if failures == TRIES or refused or isinstance(error, ValueError):
                raise InputError(f"{url}: {error}; the same command resumes the download") from error
            time.sleep(failures)


def _resume(url: str, path: Path) -> None:
    request = urllib.request.Request(url, headers={"Range": f"bytes={path.stat().st_size}-"})
    try:
        response = urllib.request.urlopen(request, timeout=TIMEOUT)
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is left to fetch
            return
        raise
    mode = "ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb"
    with response, path.open(mode) as file, progress_bar(f"Downloading {path.stem}") as report:
        total = file.tell() + int(response.headers.get("Content-Length", 0))
        while chunk := response.read(CHUNK):
            file.write(chunk)
            report(file.tell() / max(total, file.tell()))
        if file.tell() < total:
            raise ConnectionError("the connection closed early")


def unpack(archive: Path, folder: Path) -> None:
    """Unpack plain files only. A name that leads outside `folder` is an error."""
    with naming_errors(archive), archive.open("rb") as file, progress_bar(f"Unpacking {archive.name}") as report:
        try:
            with tarfile.open(fileobj=file) as tar:
                for member in tar:
                    if member.isfile():
                        tar.extract(member, folder, set_attrs=False, filter="data")
                    report(file.tell() / archive.stat().st_size)
        except tarfile.TarError as error:
            raise InputError(f"{archive}: it cannot be unpacked safely ({error})") from error
