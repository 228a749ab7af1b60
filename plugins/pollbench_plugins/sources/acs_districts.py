"""The American Community Survey of 2018 by congressional district, as reshaped by Blue Ripple."""

from __future__ import annotations

from pollbench import Cells, DataFile, Population, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import us

FILE = DataFile(
    "blueripple/data-sets/07281f70566e9b8c71f108931b819d72c7bc35a4"
    "/data/demographic/ageSexRaceDemographics2010-2018.csv",
    "ab544e844209b454977a7bf80a00afed5ad4575277934d84da17354106d2f031",
    fetched_by="acs-districts",
    credit="The ACS by district: US Census Bureau; reshaped by Blue Ripple Politics (BSD-3)",
)
_AGE = {
    "18To24": "18-24",
    "25To44": "25-44",
    "45To64": "45-64",
    "65To74": "65-74",
    "75AndOver": "75+",
}


class AcsDistricts(Source):
    """Adults of each district and state by sex, age and White or not, from the 2018 ACS."""

    name = "acs-districts"
    country = us.COUNTRY
    # The file's earlier years are on Pennsylvania's old map.
    years = (2018,)
    needs = (us.WHITE.name,)
    files = (FILE,)

    def population(self, request: Request) -> Population:
        cells = _district_cells()
        # Every statewide race has all the state's districts, whose cells add up.
        races = [
            cells.assign(area=list(map(us.race_code, cells["state"], seats)))
            for seats in (cells["district"], ["sen"] * len(cells), ["gov"] * len(cells))
        ]
        return Cells(pd.concat(races).drop(columns=["state", "district"]), election=None)


def _district_cells() -> pd.DataFrame:
    """`state`, `district`, the three variables and `count`."""
    rows = pd.read_csv(FILE.local()).query("Year == 2018")
    # The file gives a state's only district the number 0.
    rows = rows.assign(
        state=rows["StateAbbreviation"], district=rows["CongressionalDistrict"].clip(1)
    )
    counts = rows.pivot(index=["state", "district"], columns="ACSKey", values="ACSCount")
    cells: dict[tuple[str, str, str], pd.Series[int]] = {}
    for sex in us.SEX.levels:
        for key, age in _AGE.items():
            # The plain key counts everybody, White people included.
            everybody, white = (counts[f"{sex.title()}{w}{key}"] for w in ("", "WhiteNonHispanic"))
            cells |= {(sex, age, "white"): white, (sex, age, "non-white"): everybody - white}
    return pd.concat(cells, names=["sex", "age", us.WHITE.name]).reset_index(name="count")
