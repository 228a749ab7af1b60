"""The American National Election Study of 2020, from David Kane's extract."""

from __future__ import annotations

from functools import cache

from pollbench import DataFile, Population, Records, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.r_files import r_table

FILE = DataFile(
    "PPBDS/primer.data/4dc746b0f3584388d487ce73e6d0d3125bd5c618/data/nes.rda",
    "9c937884e8fd9e4d267db543557e3143e1be170d2686e85947f4ba15390baa26",
    fetched_by="anes",
    credit="The 2020 ANES: American National Election Studies; extract by David Kane (MIT)",
)
_EDUCATION = {
    **dict.fromkeys(("Elementary", "Some Highschool", "Highschool", "Highschool +"), "no-hs|hs"),
    "Some College": "some-college",
    "College": "bachelor",
    "Adv. Degree": "postgraduate",
}
_RACE = {
    **{race: race.lower() for race in ("White", "Black", "Hispanic")},
    **dict.fromkeys(("Asian", "Native American", "Other"), "other"),
}
# Leaners count as partisans, as they do in the ABC polls.
_PARTY = {
    **dict.fromkeys(("Strong Democrat", "Weak Democrat", "Independent - Democrat"), "democrat"),
    **dict.fromkeys(
        ("Strong Republican", "Weak Republican", "Independent - Republican"), "republican"
    ),
    "Independent - Independent": "other",
}


class Anes(Source):
    """The voters of 2020 by state, with their party, from the ANES. Unweighted. Hindsight."""

    name = "anes"
    country = us.COUNTRY
    years = (2020,)
    files = (FILE,)

    def population(self, request: Request) -> Population:
        # The file is checked on every request, though it is parsed only once.
        FILE.local()
        voters = _voters()
        records = {
            "area": voters["state"],
            "sex": voters["sex"].str.lower(),
            # An age of 0 is a refusal.
            "age": voters["age"].where(voters["age"] > 0).astype("category"),
            "education": voters["education"].astype(object).map(_EDUCATION),
            "race": voters["race"].map(_RACE),
            # The extract's `ideology` holds party identification.
            "party": voters["ideology"].astype(object).map(_PARTY),
        }
        return Records(pd.DataFrame(records), election=us.ELECTIONS[2020], voters=True)


@cache
def _voters() -> pd.DataFrame:
    """The voters whose state is known. Cached, since parsing the file takes seconds."""
    return r_table(FILE).query("year == 2020 and voted == 'Yes'").dropna(subset="state")
