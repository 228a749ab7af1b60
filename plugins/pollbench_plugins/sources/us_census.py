"""A census frame for each presidential election since 1960."""

from __future__ import annotations

from pollbench import Cells, DataFile, NotApplicable, Population, Request, Source, Variable
from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_columns import r_columns
from pollbench_plugins.sources.census88 import AGE

ADULTS = DataFile(
    "jamesdunham/dgo/5ba4ddf34616702bcd45767a1801092707dba9c1/data/targets.rda",
    "c3080c2fecbcc7480dbdd75dafea9a7fb7fb6ec1f6b5dbd1b98407078084be77",
    fetched_by="us-census",
    credit="The frames to 2008: US Census Bureau; tabulated by Dunham, Caughey and Warshaw (GPL-3)",
)
CITIZENS = {
    year: DataFile(
        "rtrangucci/mrp_2016_election/172d5fffc4f926d2c2541c4848920780dd761a8d"
        f"/mrp/data/pstrat_{year}_modeled.RDS",
        sha256,
        fetched_by="us-census",
        credit="The frames from 2012: US Census Bureau; by Trangucci, Ali, Gelman and Rivers",
    )
    for year, sha256 in {
        2012: "9cf50fa5bad959dc5f72e6630cd650dff59dcbd5ecfc67a1332b60afa23e33b4",
        2016: "d46849a6262ee87a661b4f9c6218aa10271b92ddcab8d3b531afd7837046af5c",
    }.items()
}
# The older frames have no level for Hispanic people, and count most of them as White.
OLD_RACE = Variable("race", ("white|hispanic", "black", "other"))
# The frame of 2016 is the latest, and stands in for those after it.
_YEARS = (*range(1960, 2021, 4), 2022, 2024)
_AGES = ("[18,30)", "[30,45)", "[45,65)", "[65,Inf)")
_SCHOOLING = ("No High School", "High School", "Some College", "College", "Post Graduate")


class UsCensus(Source):
    """Adults of the states by sex, age, education and race, in presidential years and 2022."""

    name = "us-census"
    country = us.COUNTRY
    years = _YEARS
    files = (ADULTS, *CITIZENS.values())

    def population(self, request: Request) -> Population:
        if request.date.year not in _YEARS:
            raise NotApplicable(f"there is no frame for {request.date.year}")
        frame = cells(request.date.year)
        # With no states, a task has no sizes to add the nation up by.
        if tuple(request.areas) == (us.COUNTRY,):
            frame = _added_up(frame.assign(area=us.COUNTRY))
        return Cells(frame, election=None)


def variables(year: int) -> tuple[Variable, ...]:
    """Those of the frame for `year`."""
    return us.SEX, AGE, us.EDUCATION, OLD_RACE if year < min(CITIZENS) else us.RACE


def cells(year: int) -> pd.DataFrame:
    """The frame for `year`: `area`, the four variables and `count`."""
    if year < min(CITIZENS):
        return _adults(year)
    return _citizens(CITIZENS[min(year, max(CITIZENS))])


def _adults(year: int) -> pd.DataFrame:
    """Shares of the nation. The codes of age and education have no labels, and are inferred."""
    columns = ("state", "year", "female", "age", "education", "race", "proportion")
    rows = parsed_once(ADULTS, r_columns, columns)
    rows = rows[rows["year"] == year].reset_index(drop=True)
    return pd.DataFrame(
        {
            "area": rows["state"],
            "sex": rows["female"],
            "age": rows["age"].astype(int).map(dict(enumerate(AGE.levels, 1))),
            "education": rows["education"].astype(int).map(dict(enumerate(us.EDUCATION.levels, 1))),
            "race": rows["race"].replace("white", OLD_RACE.levels[0]),
            "count": rows["proportion"],
        }
    )


def _citizens(file: DataFile) -> pd.DataFrame:
    """Eligible adults. The file's other numbers come from a model of the vote."""
    rows = parsed_once(file, r_columns, ("state", "gender", "age", "educ", "race", "N_elig"))
    labels = rows.drop(columns="N_elig").astype(str)
    frame = {
        "area": labels["state"],
        "sex": labels["gender"].str.lower(),
        "age": labels["age"].map(dict(zip(_AGES, AGE.levels, strict=True))),
        "education": labels["educ"].map(dict(zip(_SCHOOLING, us.EDUCATION.levels, strict=True))),
        "race": labels["race"].str.lower(),
        "count": rows["N_elig"].astype(float),
    }
    return _added_up(pd.DataFrame(frame))


def _added_up(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.groupby(["area", *us.DEMOGRAPHICS], dropna=False)["count"].sum().reset_index()
