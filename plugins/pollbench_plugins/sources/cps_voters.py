"""The voters of 2016 in a 10,000-row sample of the Current Population Survey."""

from pollbench import Population, Records, Request, Source
from pollbench_plugins.datasets import cps, us

# Michigan's sample has no Hispanic voter, and a variable has the same levels in every area.
_RACE = dict.fromkeys(("hispanic", "other"), "hispanic|other")


class Cps(Source):
    """The voters of 2016 by state, from a small sample of the CPS, for the election after it."""

    name = "cps"
    country = us.COUNTRY
    years = (2020,)
    files = (cps.FILE,)

    def population(self, request: Request) -> Population:
        rows = cps.records(single_years=True)
        voters = rows[rows["voted"]].drop(columns="voted")
        voters["race"] = voters["race"].astype(str).replace(_RACE)
        return Records(voters, election=us.ELECTIONS[2016], voters=True)
