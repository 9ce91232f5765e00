"""The places that a pretrained file comes from, and one transfer from each kind of place."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

CONNECT_SECONDS = 4
READ_SECONDS = 10
PAUSES = (1, 2, 4)
"""Seconds before each further try of a server that is busy."""
_BUSY = (429, 500, 502, 503, 504)
_CHUNK = 2**20

Report = Callable[[int, int], None]
"""Takes the bytes received, and those expected (0 if that is not known)."""


class HostDown(OSError):
    """The host did not answer at all."""


@dataclass(frozen=True)
class Hub:
    """A file in a Hugging Face repository."""

    repository: str
    path: str
    revision: str = "main"
    kind: str = "model"

    def __str__(self) -> str:
        from huggingface_hub import hf_hub_url

        place = {"repo_type": self.kind, "revision": self.revision}
        return hf_hub_url(
            self.repository,
            self.path,
            endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None,
            **place,
        )

    def cached(self) -> Path | None:
        """The copy that another program has left in Hugging Face's cache."""
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(
            self.repository, self.path, revision=self.revision, repo_type=self.kind
        )
        return Path(found) if isinstance(found, str) else None


@dataclass(frozen=True)
class Wheel:
    """A member of the maker's wheel, which is downloaded and never installed."""

    requirement: str
    member: str

    def __str__(self) -> str:
        return f"the wheel {self.requirement}"


Origin = Hub | Wheel | str
"""A string is a URL."""


def from_hub(origin: Hub, file: BinaryIO, report: Report, prefix: str | None = None) -> None:
    """With `prefix`, of a safetensors file only the tensors whose names start so.

    `hf_hub_download` can neither stop early nor give up on a dead host in seconds, and its headers describe
    the machine. So this uses the client under it, which follows HF_TOKEN, HF_HUB_OFFLINE and rate limits.
    """
    import httpx
    from huggingface_hub import constants, get_token
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import http_stream_backoff

    try:
        with http_stream_backoff(
            "GET",
            str(origin),
            headers={"Authorization": f"Bearer {token}"} if (token := get_token()) else {},
            timeout=httpx.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=CONNECT_SECONDS),
            max_retries=len(PAUSES),
            base_wait_time=PAUSES[0],
            retry_on_exceptions=(),
            retry_on_status_codes=_BUSY,
        ) as response:
            chunks = response.raise_for_status().iter_bytes(_CHUNK)
            expected = int(response.headers.get("content-length", 0))
            if prefix:
                expected, chunks = _leading_tensors(chunks, prefix)
            for chunk in chunks:
                file.write(chunk)
                report(file.tell(), expected)
    except (httpx.ConnectError, httpx.ProxyError, httpx.TimeoutException) as error:
        raise HostDown("no answer") from error
    except (httpx.HTTPStatusError, HfHubHTTPError) as error:
        raise OSError(f"status {error.response.status_code}") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise OSError("the transfer broke off") from error


def _leading_tensors(chunks: Iterator[bytes], prefix: str) -> tuple[int, Iterator[bytes]]:
    """The length and the bytes of a safetensors file that ends after the last tensor with this prefix."""
    first = next(chunks, b"")
    start = 8 + int.from_bytes(first[:8], "little")
    try:
        kept = {name: place for name, place in json.loads(first[8:start]).items() if name.startswith(prefix)}
        length = max(place["data_offsets"][1] for place in kept.values())
    except (ValueError, AttributeError, LookupError, TypeError) as error:
        raise OSError("another file than the maker's") from error
    header = json.dumps(kept, separators=(",", ":")).encode()

    def content() -> Iterator[bytes]:
        yield len(header).to_bytes(8, "little") + header
        left, chunk = length, first[start:]
        while True:
            yield chunk[:left]
            left -= len(chunk)
            if left <= 0 or not (chunk := next(chunks, b"")):
                return

    return 8 + len(header) + length, content()


@dataclass
class _Bar:
    """A progress bar, as pooch expects one."""

    file: BinaryIO
    report: Report
    total: int = 0

    def update(self, _: int = 0) -> None:
        self.report(self.file.tell(), self.total)

    reset = close = update


def from_url(url: str, file: BinaryIO, report: Report) -> None:
    """pooch's own retries would also wait for a dead host, and it logs them."""
    import pooch
    import requests

    download = pooch.HTTPDownloader(_Bar(file, report), _CHUNK, timeout=(CONNECT_SECONDS, READ_SECONDS))
    for pause in (*PAUSES, None):
        try:
            download(url, file, None)
            return
        except (requests.ConnectionError, requests.Timeout) as error:
            raise HostDown("no answer") from error
        except requests.HTTPError as error:
            status = None if error.response is None else error.response.status_code
            if pause is None or status not in _BUSY:
                raise OSError(f"status {status}") from error
            time.sleep(pause)


def download_wheel(requirement: str, folder: Path) -> None:
    """Through pip, which follows the user's own index settings."""
    command = [sys.executable, "-m", "pip", "download", requirement, "--dest", str(folder)]
    command += ["--no-deps", "--only-binary=:all:", "--python-version=3.11", "--no-input"]
    command += ["--platform=manylinux_2_28_x86_64", "--disable-pip-version-check"]
    command += ["--retries=0", f"--timeout={READ_SECONDS}"]
    subprocess.run(command, capture_output=True, check=False)
