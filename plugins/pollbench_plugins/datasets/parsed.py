"""Files that are slow to parse are parsed once, into the user's cache."""

from __future__ import annotations

import hashlib
import inspect
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress

import platformdirs

from pollbench import DataFile
from pollbench.lazy import pd


def parsed_once(file: DataFile, parse: Callable[..., pd.DataFrame], *args: object) -> pd.DataFrame:
    """`parse(path, *args)`, kept for as long as the file, `args` and the module of `parse` are.

    The data folder may be shared or read-only, so nothing is written there.
    """
    path = file.local()
    code = inspect.getsource(inspect.getmodule(parse) or parse), parse.__name__
    key = hashlib.sha256(repr((file.sha256, code, args, pd.__version__)).encode()).hexdigest()
    kept = platformdirs.user_cache_path("pollbench-parsed") / f"{path.stem}-{key[:16]}.pickle"
    # An install with pyarrow keeps text in a form that one without it cannot import.
    with suppress(OSError, ImportError, EOFError, pickle.UnpicklingError):
        return pd.DataFrame(pd.read_pickle(kept))
    table = parse(path, *args)
    # A cache that cannot be written costs only time.
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        draft = kept.with_suffix(f".{uuid.uuid4().hex}")
        table.to_pickle(draft)
        draft.replace(kept)
    return table
