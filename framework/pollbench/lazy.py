"""Libraries that are imported only on first use: pandas, and those of the extras.

A module that loads whenever plugins are looked up takes `pd` from here, and needs
`from __future__ import annotations`. SciPy waits by itself, given a plain `import scipy`.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__all__ = ["missing_extra", "pd"]


def missing_extra(name: str, module: str) -> str | None:
    """The end of a sentence on how to install an extra, or None if its `module` is installed."""
    if find_spec(module):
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
