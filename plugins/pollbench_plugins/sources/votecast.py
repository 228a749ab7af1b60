"""AP VoteCast 2020, by NORC, as recoded by West and Andridge. It surveyed the election itself."""

from typing import ClassVar

from pollbench import DataFile, Population, Records, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import us, west_andridge

FILE = DataFile(
    f"{west_andridge.FOLDER}/norc_all.csv",
    "c6cdf3d7e9bdf98a66dc6d1683ff71b590346a9c1853a0d98f481a854c3f458c",
    fetched_by="us-2020-abc",
    credit="VoteCast: AP/NORC; recoded by West and Andridge",
)


class VoteCast(Source):
    """Likely voters in eight states, from AP VoteCast 2020. Hindsight for that election."""

    name = "votecast"
    country = us.COUNTRY
    years = (2020,)
    files = (FILE,)
    likely_only: ClassVar[bool] = True

    def population(self, request: Request) -> Population:
        rows = pd.read_csv(FILE.local())
        rows = rows[rows["likely"] == 1] if self.likely_only else rows
        records = west_andridge.decode(rows)
        return Records(records, election=us.ELECTIONS[2020], voters=self.likely_only)


class VoteCastRegistered(VoteCast):
    """All registered voters in VoteCast 2020, which reproduces West and Andridge. Hindsight."""

    name = "votecast-registered"
    likely_only = False
