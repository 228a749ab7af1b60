"""Who voted in 2016: 10,000 rows of the Current Population Survey's voting supplement."""

from __future__ import annotations

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.r_files import r_table

FILE = DataFile(
    "Reed-EVIC/cpsvote/18c063722ec92c6cbc00e3d88183ef7ff18a6799/data/cps_2016_10k.rda",
    "7359b9770d82d5f94030f369495e8f7f428f140e6f4a3186be10a0ca423d9f54",
    fetched_by="acs-voters",
    credit="The 2016 CPS voting supplement: US Census Bureau, by way of cpsvote (MIT)",
)


def records(*, single_years: bool = False) -> pd.DataFrame:
    """The 5,274 adult citizens of the states and DC who said whether they voted.

    The columns are `area`, the variables of `acs` in its levels, `weight` and `voted`. With
    `single_years`, every age is a level, so that it fits any poll's bands.

    The question is not put to children, non-citizens or empty households (3,855 rows). The 871 who
    refused, did not know or gave no response are left out, where the Census Bureau counts them as
    not voting. Turnout is therefore 72% here, against its 61%.
    """
    rows = r_table(FILE)
    rows = rows[rows["VRS_VOTE"].isin([1, 2])].reset_index(drop=True)
    race = rows["RACE"].map({1: "white", 2: "black"}).fillna("other")
    schooling = pd.cut(rows["EDUCATION"], [30, 38, 39, 42, 43, 46], labels=us.EDUCATION.levels)
    labels = {
        us.SEX: rows["SEX"].map({1: "male", 2: "female"}),
        us.AGE: us.age_bands(rows["AGE"]),
        us.EDUCATION: schooling,
        us.RACE: race.mask(rows["HISPANIC"] == 1, "hispanic"),
    }
    table = pd.DataFrame(
        {
            "area": rows["STATE"].map(us.FIPS).astype("category"),
            **{v.name: pd.Categorical(col, v.levels, ordered=False) for v, col in labels.items()},
            # The file's weights have four implied decimals.
            "weight": rows["WEIGHT"].astype(float) / 10_000,
            "voted": (rows["VRS_VOTE"] == 1).astype(bool),
        }
    )
    return table.assign(age=rows["AGE"].astype("category")) if single_years else table
