"""Scores as the election nears."""

from pathlib import Path

import pandas as pd

from pollbench.results.results import Results, opened
from pollbench.results.summary import ENTRY, by_area

_FIGURES = ["mae", "coverage", "width", "score"]
_KEY = [*ENTRY, "hindsight", "days_before"]


def by_date(results: Results | str | Path) -> pd.DataFrame:
    """A row for each benchmark, level, entry and number of `days_before` the election.

    - `results`: a run's `Results`, or the path of its folder.

    So that the dates compare, an entry's figures are of the polled `areas` that it answered on
    every one. Only real elections that were scored on several dates have rows.
    """
    rows = opened(results).estimates
    rows = rows[~rows["urn"] & rows["stands"] & rows["unweighted"].notna()]
    tables = [pd.DataFrame(columns=["benchmark", "level", *_KEY, "elections", "areas", *_FIGURES])]
    for (benchmark, level), part in rows.groupby(["benchmark", "level"], sort=False):
        if part.groupby("election")["date"].nunique().max() < 2:
            continue
        marks = part.drop_duplicates([*ENTRY, "case"])
        days = (pd.to_datetime(marks["election"]) - pd.to_datetime(marks["date"])).dt.days
        marks = marks[[*ENTRY, "case", "hindsight"]].assign(days_before=days)
        areas = by_area(part[part["status"] == "ok"]).merge(marks)
        dates = areas.groupby([*ENTRY, "election", "area"])["days_before"].transform("nunique")
        groups = areas[dates == days.nunique()].groupby(_KEY)
        counts = groups.agg(elections=("election", "nunique"), areas=("area", "size"))
        table = counts.join(groups[_FIGURES].mean()).reset_index()
        tables.append(table.assign(benchmark=str(benchmark), level=str(level))[tables[0].columns])
    return pd.concat(tables[1:] or tables, ignore_index=True)
