"""Pinned data files."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from pollbench.core.errors import MissingData

_ORIGIN = "https://raw.githubusercontent.com"


def data_folder() -> Path:
    """`POLLBENCH_DATA`, or else the user's cache."""
    folder = os.environ.get("POLLBENCH_DATA") or platformdirs.user_cache_dir("pollbench")
    return Path(folder).expanduser()


@dataclass(frozen=True)
class DataFile:
    """A file on GitHub, as `OWNER/REPO/COMMIT/PATH`, and the name that `fetch` gets it by.

    `credit` says what it holds, who collected it and any licence. Reports print it.
    """

    path: str
    sha256: str
    fetched_by: str
    credit: str = field(default="", kw_only=True)

    def local(self) -> Path:
        """The verified file on disk. Raises `MissingData` if it is absent or corrupt."""
        path = data_folder() / self.path
        if not path.is_file():
            fault = "is not downloaded"
        elif sha256_of(path) != self.sha256:
            fault = "is corrupt (its SHA-256 is wrong)"
        else:
            return path
        raise MissingData(f"{path.name} {fault}: run `pollbench fetch {self.fetched_by}`")

    def download(self) -> bool:
        """Get the file unless a sound copy is here, and say whether it was needed."""
        try:
            self.local()
        except MissingData:
            # Only `fetch` pays for importing the network's libraries.
            from pollbench.plugin.retrieval import retrieve

            origin = (os.environ.get("POLLBENCH_MIRROR") or _ORIGIN).rstrip("/")
            retrieve(f"{origin}/{self.path}", self.sha256, data_folder() / self.path)
            return True
        return False


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
