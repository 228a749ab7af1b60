"""A results folder on disk: one writer at a time, nothing half-written, and no result lost."""

import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from pollbench.core.errors import InputError
from pollbench.results.record import read_record
from pollbench.results.schemas import TABLES

# The subfolder for the lock, the cache and files that are still being written.
_WORK = ".pollbench"
_TABLES = [f"{name}.csv" for name in TABLES]
_DERIVED = ["leaderboard.csv", "overall.csv"]
_REPORT = "report.html"
_FILES = [*_TABLES, *_DERIVED, _REPORT, "run.json"]
# What a run that has not finished leaves for the one that resumes it.
_UNFINISHED = ("command", "token")


class Folder:
    """A results folder that this process has claimed. `cache_file` holds its finished work."""

    def __init__(self, path: Path) -> None:
        self.path, self.cache_file = path, path / _WORK / "kept.sqlite"
        self._next = path / _WORK / "next"

    def token(self) -> bytes:
        """Random bytes that identify a run. They stay the same until it has finished."""
        path = self.path / _WORK / "token"
        if not (path.exists() and path.stat().st_size):
            path.write_bytes(uuid.uuid4().bytes)
        return path.read_bytes()

    def require_spared(self, inputs: Iterable[Path]) -> None:
        """Refuse a run whose results would replace any of these files, under whatever name."""
        taken = [self.path / name for name in _FILES if (self.path / name).exists()]
        for file in inputs:
            inside = file.resolve().is_relative_to((self.path / _WORK).resolve())
            if inside or any(map(file.samefile, taken)):
                raise InputError(
                    f"{file} is an input of this run, and the results in {self.path} would "
                    "replace it: choose another folder"
                )

    def publish(self, write: Callable[[Path], None]) -> None:
        """Have `write` fill an empty folder, and then make its files this folder's results."""
        draft = _emptied(self.path / _WORK / "draft")
        try:
            write(draft)
            for path in draft.iterdir():
                _flush(path)
            if self._would_lose(draft):
                earlier = self._set_aside()
                print(f"The earlier results differ, and are now in {earlier}", file=sys.stderr)
            # This rename is the commit. After a crash, the next claim moves the files in.
            draft.rename(self._next)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        self.move_in()

    def move_in(self) -> None:
        """Move any committed results into place. `run.json` is removed first and added last."""
        if self._next.is_symlink():
            self._next.unlink()
        if (self._next / "run.json").exists():
            for name in _UNFINISHED:
                (self.path / _WORK / name).unlink(missing_ok=True)
            if (self.path / "run.json").exists():
                for name in ("run.json", *_DERIVED):
                    (self.path / name).unlink(missing_ok=True)
            # A report of the old results would mislead, if the new ones get none.
            if not (self.path / _REPORT).is_dir():
                (self.path / _REPORT).unlink(missing_ok=True)
            for name in _FILES:
                if (self._next / name).exists():
                    (self._next / name).replace(self.path / name)
        shutil.rmtree(self._next, ignore_errors=True)

    def _would_lose(self, draft: Path) -> bool:
        """Whether any table in the folder has a line that the draft's lacks."""
        old = [name for name in _TABLES if (self.path / name).exists()]
        return any(_line_hashes(self.path / name) - _line_hashes(draft / name) for name in old)

    def _set_aside(self) -> Path:
        """Copy the folder's results to the next free `earlier-N`."""
        copy = _emptied(self.path / _WORK / "earlier")
        try:
            for name in _FILES:
                if (self.path / name).is_file():
                    _flush(Path(shutil.copyfile(self.path / name, copy / name)))
            places = (self.path / f"earlier-{n}" for n in count(1))
            return copy.rename(next(place for place in places if not place.exists()))
        finally:
            shutil.rmtree(copy, ignore_errors=True)


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """Lock a folder that is new, empty or pollbench's. If no work is done, leave it as it was."""
    try:
        if existed := path.exists():
            _require_usable(path)
        (path / _WORK).mkdir(parents=True, exist_ok=True)
        with _locked_then_tidied(path, remove=not existed):
            folder = Folder(path)
            folder.move_in()
            yield folder
    except Timeout:
        raise InputError(f"Another run is using {path}: wait, or choose another folder") from None
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def default_folder(command: str) -> Iterator[Path]:
    """The `results/run-N` that this command left unfinished, or else a new one."""
    results = Path("results")
    try:
        unfinished = (p for p in sorted(results.glob("run-*")) if _left_by(command, p))
        if (path := next(unfinished, None)) is None:
            results.mkdir(exist_ok=True)
            numbered = (results / f"run-{number}" for number in count(1))
            path = next(filter(_made, numbered))
            (path / _WORK).mkdir()
            (path / _WORK / "command").write_text(command, "utf-8")
    except OSError as error:
        raise _unwritable(results, error) from error
    try:
        yield path
    finally:
        # Remove the folder if the command left no work in it. Otherwise `rmdir` fails.
        with suppress(OSError):
            if (path / _WORK).exists():
                with _locked_then_tidied(path, remove=False):
                    pass
            path.rmdir()


def _lock(path: Path) -> FileLock:
    return FileLock(path / _WORK / "lock", blocking=False)


def _require_usable(path: Path) -> None:
    work, record = path / _WORK, path / "run.json"
    ours = path.is_dir() and (work.is_dir() or record.exists() or not any(path.iterdir()))
    if not ours or work.is_symlink():
        raise InputError(f"{path} already exists and holds no results: choose another folder")
    try:
        if record.exists():
            read_record(record)
    except InputError as error:
        raise InputError(f"{error}. {path} already exists: choose another folder") from None
    for name in (*_TABLES, *_DERIVED):
        if (path / name).is_dir():
            raise InputError(f"Cannot write {path / name}: it is a folder")


def _left_by(command: str, path: Path) -> bool:
    """Whether the command left this folder unfinished, and no run is using it now."""
    with suppress(OSError, ValueError):
        if (path / _WORK / "command").read_text("utf-8") == command:
            with _lock(path):
                return True
    return False


def _made(path: Path) -> bool:
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True


@contextmanager
def _locked_then_tidied(path: Path, remove: bool) -> Iterator[None]:
    """Hold the lock, and then `_tidy`. A folder whose lock is another run's is left alone."""
    lock = _lock(path)
    lock.acquire()
    try:
        yield
    finally:
        # First, since Windows cannot delete a file that is open.
        lock.release()
        _tidy(path, remove)


def _tidy(path: Path, remove: bool) -> None:
    """Remove `.pollbench` if it holds no work. With `remove`, also the folder if it is empty."""
    with suppress(OSError):
        if {file.name for file in (path / _WORK).iterdir()} <= {"lock", *_UNFINISHED}:
            shutil.rmtree(path / _WORK)
            if remove:
                path.rmdir()


def _emptied(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    return path


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _line_hashes(path: Path) -> set[int]:
    with path.open("rb") as file:
        return {hash(line.rstrip(b"\r\n")) for line in file}


def _unwritable(path: Path, error: OSError) -> InputError:
    advice = "Put that right, and run it again to resume"
    return InputError(f"Cannot write to {path}: {error.strerror or error}. {advice}")
