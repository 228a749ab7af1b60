"""Libraries that are imported only on first use: pandas, and those of the extras.

A module that loads whenever plugins are looked up takes `pd` from here, and needs
`from __future__ import annotations`. SciPy waits by itself, given a plain `import scipy`.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__all__ = ["EXTRAS", "missing_extra", "pd"]

# The module that each extra of pyproject.toml brings.
EXTRAS = {
    "altair": "altair",
    "bart": "stochtree",
    "dask": "distributed",
    "parquet": "pyarrow",
    "sklearn": "sklearn",
}


def missing_extra(name: str) -> str | None:
    """The end of a sentence that says how to install an extra, or None if it is installed."""
    if find_spec(EXTRAS[name]):
        return None
    commands = f'pip install ".[{name}]" or uv sync --extra {name}'
    return f"needs the extra {name}. In pollbench's folder, run {commands}"


class _Pandas:
    def __getattr__(self, name: str) -> Any:
        import pandas

        return getattr(pandas, name)


if TYPE_CHECKING:
    import pandas as pd
else:
    pd = _Pandas()
