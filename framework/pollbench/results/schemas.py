"""The columns of each table of the results, and their types.

A change here needs an entry in `migrations.MIGRATIONS`, or stored folders will no longer open.
"""

from collections.abc import Mapping

import pandas as pd

Schema = Mapping[str, type]
_ENTRY = ["estimator", "source", "covariates"]
_BY_OPTION = dict.fromkeys(["benchmark", "case", "election", "date", *_ENTRY, "option"], str)
LEAGUE_CASE = ["league", "election", "benchmark", "case"]
# The figures in which a league gives an unanswered area the unweighted poll's.
FILLED = ["score", "mae", "pseudo_rmse", "width"]
TABLES: dict[str, Schema] = {
    "estimates": {
        **dict.fromkeys(["benchmark", "case", "area", "option", *_ENTRY, "status", "reason"], str),
        **dict.fromkeys(["estimate", "lower", "upper", "se", "truth", "unweighted", "pbr"], float),
        **dict.fromkeys(["pseudo_rmse", "covered", "score", "unweighted_se"], float),
        **dict.fromkeys(["band_lower", "band_upper", "win_probability", "called", "n"], float),
        **dict.fromkeys(["published", "crps", "truth_quantile", "brier", "truth_se"], float),
        **dict.fromkeys(["stands", "pbr_unstable", "hindsight", "urn"], bool),
        **dict.fromkeys(["election", "date", "level", "notes", "diagnostics"], str),
    },
    "twins": {
        **dict.fromkeys(["benchmark", "case", "level", *_ENTRY], str),
        **dict.fromkeys(["replicate", "asked", "intervals", "covered", "failed"], float),
        "reason": str,
    },
    "seats": {
        **_BY_OPTION,
        **dict.fromkeys(["seats", "truth", "mean", "lower", "upper"], float),
        **dict.fromkeys(["most_probability", "majority_probability", "draws"], float),
        **dict.fromkeys(["total", "unanswered", "at_least"], float),
        "urn": bool,
        "distribution": str,
    },
    "swing": {
        **_BY_OPTION,
        **dict.fromkeys(["slope", "lower", "upper", "proportional"], float),
        **dict.fromkeys(["true_slope", "true_proportional", "areas", "answered"], float),
        "urn": bool,
        "interval": str,
    },
    "areas": {
        **dict.fromkeys(["benchmark", "case", "area", "label", "trait"], str),
        "value": float,
    },
    "polls": {
        **dict.fromkeys(["benchmark", "case", "area", "pollster", "date", "option"], str),
        **dict.fromkeys(["poll", "share", "n"], float),
    },
    "leagues": dict.fromkeys([*LEAGUE_CASE, "level", "information", "source", "covariates"], str),
    "standings": {
        **dict.fromkeys([*LEAGUE_CASE, "estimator", "covariates"], str),
        **dict.fromkeys(["areas", "answered", "intervals", "covered", *FILLED], float),
        **dict.fromkeys(["urn_intervals", "urn_covered", "pollster_mae"], float),
        **dict.fromkeys([f"unweighted_{name}" for name in FILLED], float),
        "extra_variance": float,
    },
}


def typed(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """The table with its columns in the schema's types. Missing text is empty."""
    kinds = {name: kind for name, kind in schema.items() if name in table}
    gaps = [name for name, kind in kinds.items() if kind is str and table[name].hasnans]
    filled = {name: table[name].astype(object).where(table[name].notna(), "") for name in gaps}
    return table.assign(**filled).astype(kinds)


def empty_table(name: str) -> pd.DataFrame:
    """One of the `TABLES`, with no rows."""
    return pd.DataFrame(columns=list(TABLES[name])).astype(TABLES[name])
