"""The census frame of Gelman and Hill's 1988 example, and the coding it shares with their polls."""

from __future__ import annotations

from pollbench import Cells, DataFile, Population, Request, Source, Variable
from pollbench.lazy import pd
from pollbench_plugins.datasets import us

FOLDER = "stan-dev/example-models/2847a61097354785ceda9fba40c7f761d6664491/ARM/Ch.14"
FILE = DataFile(
    f"{FOLDER}/census88.dta",
    "d6a9ab948f14fe829543c67127a2a970fa1d28a30a104461ff6bdb3995be9ad9",
    fetched_by="census88",
    credit="The 1988 frame: US Census Bureau; assembled by Gelman and Hill",
)
AGE = Variable("age", ("18-29", "30-44", "45-64", "65+"))
EDUCATION = Variable("education", ("no-hs", "hs", "some-college", "bachelor|postgraduate"))
RACE = Variable("race", ("white|hispanic|other", "black"))
VARIABLES = (us.SEX, AGE, EDUCATION, RACE)
STATE_NUMBERS = dict(enumerate(us.STATES.values(), 1))


class Census88(Source):
    """Adults of the states and DC by sex, age, education and race, for 1988."""

    name = "census88"
    country = us.COUNTRY
    years = (1988,)
    files = (FILE,)

    def population(self, request: Request) -> Population:
        return Cells(cells(), election=None)


def cells() -> pd.DataFrame:
    """The frame: `area`, the four variables and `count`."""
    rows = pd.read_stata(FILE.local(), convert_categoricals=False)
    return decode(rows).assign(count=rows["N"].astype(float))


def decode(rows: pd.DataFrame) -> pd.DataFrame:
    """The area and the variables, from their numbers."""
    return pd.DataFrame(
        {
            "area": rows["state"].map(STATE_NUMBERS),
            "sex": rows["female"].map({1: "female", 0: "male"}),
            "age": rows["age"].map(dict(enumerate(AGE.levels, 1))),
            "education": rows["edu"].map(dict(enumerate(EDUCATION.levels, 1))),
            "race": rows["black"].map(dict(enumerate(RACE.levels))),
        }
    )
