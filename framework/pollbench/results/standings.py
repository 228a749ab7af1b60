"""The scores by election that installed packages ship, from which the standings are made."""

from collections.abc import Collection

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.plugin.registry import Registry
from pollbench.results.migrations import migrated
from pollbench.results.schemas import TABLES, empty_table, typed

_KEY = ["league", "benchmark", "case", "estimator", "covariates"]


def shipped_scores(registry: Registry | None = None) -> pd.DataFrame:
    """Every shipped row of `election_scores`. Where two packages have one, the first's stands."""
    schema = TABLES["standings"]
    tables = [empty_table("standings")]
    for path in (registry or Registry()).standings:
        try:
            text = pd.read_csv(path, dtype=str, keep_default_na=False)
            # The file does not say its format, so it may be as old as the first.
            text = migrated(text, "standings.csv", 1)[list(schema)]
            tables.append(typed(text.mask(text == ""), schema))
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f"Cannot read the standings in {path}: {error}") from None
    return pd.concat(tables, ignore_index=True).drop_duplicates(_KEY)


def beside(
    shipped: pd.DataFrame, declared: pd.DataFrame, run: Collection[tuple[str, str]]
) -> pd.DataFrame:
    """The `shipped` rows of a run's `declared` cases, less each benchmark and estimator `run`."""
    rows = shipped.merge(declared[["league", "benchmark", "case"]].drop_duplicates())
    pairs = zip(rows["benchmark"], rows["estimator"], strict=True)
    return rows.loc[[pair not in run for pair in pairs]].reset_index(drop=True)
