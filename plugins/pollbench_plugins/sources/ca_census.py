"""Canada's adults, as Barro and Lee tabulate them from its censuses."""

from __future__ import annotations

from pathlib import Path

from pollbench import Cells, DataFile, NotApplicable, Population, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import ca
from pollbench_plugins.datasets.parsed import parsed_once

FILES = {
    sex: DataFile(
        "barrolee/BarroLeeDataSet/ee575b42f659bad7445dfc26d19816ede8000e47"
        f"/BLData/BL2013_{sex[0].upper()}_v2.2.csv",
        sha256,
        fetched_by="ca-census",
        credit="The Canadian frame: Barro and Lee, from national censuses and UNESCO (MIT)",
    )
    for sex, sha256 in {
        "female": "2617799f2e75fe6f8a5f9aaa64fe3b4a15b671f69d04e54cd90e247d3a21ce5d",
        "male": "d07551d2d912a602c6334bb7d56d79ddae47d18a52d3a79be6f4e7890e56e725",
    }.items()
}
# The youngest band is 15-19, of whom two years in five are adults.
_YOUNGEST, _ADULTS_AMONG_YOUNGEST = 15, 2 / 5


class CaCensus(Source):
    """Adults of Canada as a whole by sex, age and education, for every fifth year to 2010."""

    name = "ca-census"
    country = ca.COUNTRY
    years = range(1950, 2020)
    files = tuple(FILES.values())

    def population(self, request: Request) -> Population:
        bands = pd.concat(parsed_once(file, _bands).assign(sex=sex) for sex, file in FILES.items())
        bands = bands[bands["year"] <= request.date.year]
        if bands.empty:
            raise NotApplicable(f"it has no year as early as {request.date.year}")
        return Cells(_cells(bands[bands["year"] == bands["year"].max()]), election=None)


def _bands(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, usecols=["country", "year", "agefrom", "ageto", "lsc", "lh", "pop"])
    # The open bands that start below 75 are totals of the others.
    return rows.query("country == 'Canada' and (ageto < 999 or agefrom == 75)")


def _cells(bands: pd.DataFrame) -> pd.DataFrame:
    people = 1000 * bands["pop"].to_numpy()
    people[bands["agefrom"] == _YOUNGEST] *= _ADULTS_AMONG_YOUNGEST
    percents = 100 - bands["lsc"] - bands["lh"], bands["lsc"], bands["lh"]
    bands = bands.assign(area=ca.COUNTRY, age=ca.age_bands(bands["ageto"]))
    cells = pd.concat(
        bands.assign(education=level, count=people * percent / 100)
        for level, percent in zip(ca.EDUCATION.levels, percents, strict=True)
    )
    names = ["area", "sex", "age", "education"]
    return cells.groupby(names, observed=True)["count"].sum().reset_index()
