"""The 64,600 people of the 2016 CCES, offline, from Steven Miller's `stevedata`."""

from __future__ import annotations

from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import rdataset

VARIABLES = (us.SEX, us.AGE, us.DEGREE, us.RACE)
RECALLED_OPTIONS = ("Trump", "Other")


def people() -> pd.DataFrame:
    """Each one's `area` and `VARIABLES`, and `votetrump`, which was asked after the election."""
    rows = rdataset("stevedata", "TV16")
    race = rows["racef"].str.lower()
    return pd.DataFrame(
        {
            "area": us.area_codes(rows["state"]),
            "sex": rows["female"].map({1: "female", 0: "male"}),
            "age": us.age_bands(rows["age"]),
            "education": rows["collegeed"].map(dict(enumerate(us.DEGREE.levels))),
            "race": race.where(race.isin(us.RACE.levels), "other"),
            "votetrump": rows["votetrump"],
        }
    )


def voters() -> pd.DataFrame:
    """The `people` who said how they voted, with that `vote` as one of `RECALLED_OPTIONS`."""
    rows = people().dropna(subset="votetrump")
    return rows.assign(vote=rows["votetrump"].map({1: "Trump", 0: "Other"}))
