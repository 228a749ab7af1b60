"""Tables that are gathered as arrays, since a DataFrame for each part would take longer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]


def labels(texts: Iterable[object]) -> NDArray[np.object_]:
    return np.array(list(texts), dtype=object)


def where(kept: NDArray[np.bool_], **values: Any) -> Columns:
    """A row for each place that is `kept`, from `values` that broadcast to its shape."""
    columns = {}
    for name, value in values.items():
        whole = np.empty(kept.shape, object if isinstance(value, str) else np.result_type(value))
        whole[...] = value
        columns[name] = whole[kept]
    return columns


def from_rows(rows: Sequence[Mapping[str, Any]], names: Iterable[str]) -> Columns:
    if not rows:
        return {}
    kinds = {name: object if isinstance(rows[0][name], str) else None for name in names}
    return {name: np.array([row[name] for row in rows], kind) for name, kind in kinds.items()}


def stacked(parts: Iterable[Columns]) -> Columns:
    """The rows of each of the `parts` in turn."""
    filled = [part for part in parts if part]
    return {n: np.concatenate([part[n] for part in filled]) for n in (filled[0] if filled else ())}


def as_frame(parts: Iterable[Columns], names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(stacked(parts), columns=list(names), copy=False)


def with_options_in(order: Sequence[str], table: Columns, cell: Sequence[str]) -> Columns:
    """The rows of each `cell` together, and in this `order` of their options."""
    if not table:
        return table
    cells = pd.DataFrame({name: table[name] for name in cell}).groupby(list(cell), sort=False)
    places = {option: place for place, option in enumerate(order)}
    rows = np.lexsort(np.array([[places[option] for option in table["option"]], cells.ngroup()]))
    return {name: column[rows] for name, column in table.items()}
