"""The 2011 census by seat, as modelled by Hanretty, Lauderdale and Vivyan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pollbench import Cells, DataFile, Population, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import gb

FILE = DataFile(
    "chrishanretty/hrrtrials/fcefd80df136cab11532b7ce89547de417ee2c99"
    "/mwe_two_categorical_preds/working/munged_psw.rds",
    "2fdd28338fc8c7d8231887a8dd47c7e36f86a476288391cb6c147a2cd3866359",
    fetched_by="gb-census",
    credit="The British census frame: Hanretty, Lauderdale and Vivyan",
)
# The band called 16-19 holds two years' worth of people (3.3%, to 8.5% in the five years after
# it), so it is read as 18-19.
_AGE = {"16-19": "18-24", "20-24": "18-24"}
_EDUCATION = {
    "No qualifications": "no-qualifications",
    **dict.fromkeys(("Level 1", "Level 2", "Level 3", "Other"), "below-degree"),
    "Level 4/5": "degree",
}


class GbCensus(Source):
    """Adults of Great Britain's 632 seats by age and education, from the 2011 census."""

    name = "gb-census"
    country = gb.COUNTRY
    years = range(2011, 2020)
    files = (FILE,)

    def population(self, request: Request) -> Population:
        return Cells(cells(), election=None)


def cells() -> pd.DataFrame:
    """The frame: `area`, `age`, `education` and a `count` that sums to 1 in each seat."""
    import rdata

    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": _without_matrices}
    rows = rdata.read_rds(FILE.local(), constructor_dict=constructors)
    frame = pd.DataFrame(
        {
            "area": rows["group"].astype(str),
            "age": pd.Categorical(rows["age"].astype(str).replace(_AGE), gb.AGE.levels),
            "education": pd.Categorical(rows["education"].map(_EDUCATION), gb.EDUCATION.levels),
            "count": rows["w8"],
        }
    )
    return frame.groupby(["area", "age", "education"], observed=True).sum().reset_index()


def _without_matrices(columns: Mapping[str, Any], attributes: object) -> pd.DataFrame:
    """An R data frame, less its matrix columns, which a DataFrame cannot hold."""
    return pd.DataFrame({str(name): data for name, data in columns.items() if data.ndim == 1})
