"""Files that are slow to parse are parsed once, into the user's cache."""

from __future__ import annotations

import gzip
import hashlib
import inspect
import pickle
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import platformdirs

from pollbench import DataFile
from pollbench.lazy import pd


def parsed_once(file: DataFile, parse: Callable[..., pd.DataFrame], *args: object) -> pd.DataFrame:
    """`parse(path, *args)`, kept for as long as the file, `args` and the code stay the same.

    The data folder may be shared or read-only, so nothing is written there.
    """
    path = file.local()
    code = _readers(), inspect.getsource(inspect.getmodule(parse) or parse), parse.__name__
    key = hashlib.sha256(repr((file.sha256, code, args)).encode()).hexdigest()
    kept = platformdirs.user_cache_path("pollbench-parsed") / f"{path.stem}-{key[:16]}.pickle.gz"
    # An install with pyarrow keeps text in a form that one without it cannot import. The checksum
    # of gzip catches a damaged copy.
    with suppress(OSError, ImportError, EOFError, zlib.error):
        return pd.DataFrame(pickle.loads(gzip.decompress(kept.read_bytes())))
    table = parse(path, *args)
    # A cache that cannot be written costs only time.
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_suffix(f".{uuid.uuid4().hex}")
        draft.write_bytes(gzip.compress(pickle.dumps(table), compresslevel=1))
        draft.replace(kept)
    return table


@cache
def _readers() -> list[str]:
    """The shared code that parses files, and the versions of its libraries."""
    sources = [file.read_text("utf-8") for file in sorted(Path(__file__).parent.glob("*.py"))]
    return [*sources, *map(version, ("pandas", "pyreadstat", "rdata"))]
