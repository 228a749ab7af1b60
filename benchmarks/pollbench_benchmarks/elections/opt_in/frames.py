"""The census frames that no installed source has for the place polled."""

from __future__ import annotations

from collections.abc import Collection

from pollbench import Cells
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.gb_results import returns
from pollbench_benchmarks.elections.opt_in.files import CENSUS_AGES, CENSUS_EDUCATION
from pollbench_plugins.datasets import ca, gb
from pollbench_plugins.sources import gb_census

_SCHOOL = "no-hs|hs"
# The file's columns for each level, by position.
_EDUCATION = {_SCHOOL: [7, 8], "college": [9, 10, 11], "degree": [12]}


def britain(year: int) -> Cells:
    """The seats of `gb-census` as one, each counted by its electorate in `year`."""
    return Cells(gb_census.cells(), election=None).added_up(
        dict(returns(year)["electorate"]), gb.COUNTRY
    )


def canada(area: str, provinces: Collection[str]) -> Cells:
    """The adults of these provinces in 2016. Age is taken to be unrelated to sex and education."""
    ages = pd.read_csv(CENSUS_AGES.local())
    ages = ages[ages["jurisdiction"].isin(provinces)]
    # "Under 1 year" is read as 1, and is a child all the same.
    years = ages["age.group"].str.extract(r"(\d+)", expand=False).astype(float)
    adults = ages["total"].groupby(ca.age_bands(years).rename("age")).sum()

    rows = pd.read_csv(CENSUS_EDUCATION.local(), encoding="latin-1")
    rows = rows[rows["Geographic_name"].isin(provinces) & (rows["Sex"] != "Both sexes")]
    rows = rows[rows["Age"] == "All ages, 15-plus"]
    counts = pd.DataFrame({level: rows.iloc[:, at].sum(axis=1) for level, at in _EDUCATION.items()})
    counts = counts.groupby(rows["Sex"].str.lower().rename("sex")).sum()
    # The table starts at 15. Its minors are taken to have no more than high school.
    minors = ages.loc[years.between(15, 17), "total"].sum()
    counts[_SCHOOL] -= minors * counts.sum(axis=1) / counts.to_numpy().sum()

    cells = counts.reset_index().melt("sex", var_name="education", value_name="count")
    cells = cells.merge((adults / adults.sum()).reset_index(name="share"), how="cross")
    cells["count"] *= cells.pop("share")
    return Cells(cells.assign(area=area), election=None)
