"""The only code in pollbench that downloads a data file."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import sleep

import pooch
import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from pollbench.core.errors import InputError

# The seconds to wait after each failure, unless the server asks for longer.
_PAUSES = (1, 2, 4, 8)
_LONGEST_PAUSE = 60
_BUSY = (429, 500, 502, 503, 504)
_CUT = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class _CutOrWrong(requests.ConnectionError):
    """A download of no stated length whose hash is wrong."""


def retrieve(url: str, sha256: str, target: Path) -> None:
    """Download a file and verify it. A busy server or a cut connection is tried again."""
    pooch.get_logger().setLevel("WARNING")
    for pause in (*_PAUSES, None):
        try:
            _download(url, sha256, target)
            # pooch's temporary file is private, and a data folder may be shared.
            with suppress(OSError):
                target.chmod(target.parent.stat().st_mode & 0o644)
            return
        except requests.RequestException as error:
            asked = _wait_asked(error)
            if pause is None or asked is None or asked > _LONGEST_PAUSE:
                later = f". The server asks you to try again in {asked:.0f} s" if asked else ""
                raise InputError(f"Could not download {url}: {_cause(error)}{later}") from error
            sleep(max(pause, asked))
        except (OSError, ValueError) as error:
            raise InputError(f"Could not store {url} in {target.parent}: {error}") from error


def _download(url: str, sha256: str, target: Path) -> None:
    headers: list[Mapping[str, str]] = []
    hooks = {"response": lambda response, **_: headers.append(response.headers)}
    downloader = pooch.HTTPDownloader(hooks=hooks)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
    except ValueError as error:
        # Where the server gave no length, a wrong hash is the only sign of a cut.
        if headers and "Content-Length" not in headers[-1]:
            raise _CutOrWrong from error
        raise


def _cause(error: requests.RequestException) -> str:
    if isinstance(error, _CutOrWrong):
        return "its SHA-256 does not match, so it was cut short or is another file"
    return type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"


def _wait_asked(error: requests.RequestException) -> float | None:
    """The seconds that the server wants before another try, or None if that would be no use."""
    if error.response is None:
        return 0 if isinstance(error, _CUT) else None
    if error.response.status_code not in _BUSY:
        return None
    with suppress(KeyError, InvalidHeader):
        return Retry().parse_retry_after(error.response.headers["Retry-After"])
    return 0
