"""Asking the Hugging Face hub for parts of a model's files. Its client's settings apply, such as HF_ENDPOINT."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from deepspeech.errors import InputError, first_line
from deepspeech.folder.tensor_file import Ranges, file_ranges

FIRST_TIMEOUT = 4.0  # seconds; the default model falls back after this


class Unreachable(InputError):
    """The hub did not give a file."""


class Repository:
    def __init__(self, name: str, revision: str) -> None:
        import huggingface_hub.constants
        import huggingface_hub.utils

        self.name, self.revision, self._hub = name, revision, huggingface_hub
        self.host = huggingface_hub.constants.ENDPOINT

    def commit(self) -> str:
        """The commit that the revision stands for now."""
        with self._request("HEAD", "config.json", FIRST_TIMEOUT) as response:
            return str(next(r.headers["X-Repo-Commit"] for r in (*response.history, response) if _has_commit(r)))

    def read(self, file: str, missing_ok: bool = False) -> bytes:
        """A small file. One that the repository lacks is empty, if `missing_ok`."""
        if isinstance(cached := self._cached(file), str):
            return Path(cached).read_bytes()
        with self._request("GET", file, FIRST_TIMEOUT, missing_ok=missing_ok) as response:
            return b"" if response.is_error else bytes(response.read())

    def has_cached(self, file: str) -> bool:
        return isinstance(self._cached(file), str)

    def ranges(self, file: str) -> Ranges:
        if isinstance(cached := self._cached(file), str):
            return file_ranges(Path(cached))

        def read(start: int, stop: int) -> Iterator[bytes]:
            timeout = max(self._hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, 30)
            with self._request("GET", file, timeout, Range=f"bytes={start}-{stop - 1}") as response:
                at = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0  # a proxy may send it all
                for chunk in response.iter_bytes():
                    yield chunk[max(start - at, 0) : stop - at]
                    if (at := at + len(chunk)) >= stop:
                        return

        return read

    def _cached(self, file: str) -> Any:
        return self._hub.try_to_load_from_cache(self.name, file, revision=self.revision)

    @contextmanager
    def _request(self, method: str, file: str, timeout: float, missing_ok: bool = False, **more: str) -> Iterator[Any]:
        try:
            url = self._hub.hf_hub_url(self.name, file, revision=self.revision)
            headers = self._hub.utils.build_hf_headers(library_name="deepspeech") | more
            session = self._hub.get_session()
            with session.stream(method, url, headers=headers, timeout=timeout, follow_redirects=True) as response:
                if response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):
                    if not missing_ok:
                        raise InputError(
                            f"{self.name}: cannot fetch {file}, since {self.host} has no such model or file"
                        )
                elif response.is_error:
                    raise OSError(f"{response.status_code} {response.reason_phrase}")
                yield response
        except InputError:
            raise
        except Exception as error:  # the client's errors, and those of the HTTP library under it, share no base class
            raise Unreachable(f"{self.name}: cannot fetch {file} from {self.host} ({first_line(error)})") from error


def _has_commit(response: Any) -> bool:
    return "X-Repo-Commit" in response.headers
