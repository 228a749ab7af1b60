"""The British Election Study's random probability survey, taken after the election of 2019."""

from pollbench import NOT_VOTING, PAST_VOTE, DataFile, Population, Records, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import gb

FILE = DataFile(
    "manasiramnath/mrp-modelling/6c6bd49c514071f931aa28d52b427f86a4e2c420/bes-rps.sav",
    "1f15a7a82903c01d682efdf8f679c6206bad64531bf13e1fc74d9e03ef540c36",
    fetched_by="bes",
    credit="The BES of 2019: British Election Study (Ipsos, NatCen); a third party's copy",
)
_PAST_VOTE = {
    2: "Lab",
    3: "Con",
    4: "LD",
    **dict.fromkeys((5, 6), gb.NATIONALIST),
    **dict.fromkeys((7, 8, 9, 10, 13, 14), gb.OTHER),
    # 11 was not eligible. 12 spoilt the ballot, which the official result counts as no vote.
    **dict.fromkeys((1, 11, 12), NOT_VOTING),
}


class Bes(Source):
    """Great Britain's voters of 2019, from the British Election Study. Hindsight."""

    name = "bes"
    country = gb.COUNTRY
    years = (2019,)
    files = (FILE,)

    def population(self, request: Request) -> Population:
        import pyreadstat

        # The other weight, `wt_vote`, is fitted to the result.
        columns = ["b01", "wt_demog", "y09", "Age", "edlevel", "u05"]
        rows, _ = pyreadstat.read_sav(FILE.local(), usecols=columns)
        voters = rows[rows["b01"] == 1].dropna(subset="wt_demog")
        records = {
            "area": gb.COUNTRY,
            "weight": voters["wt_demog"],
            "sex": voters["y09"].map({1: "male", 2: "female"}),
            "age": gb.age_bands(voters["Age"]),
            "education": gb.education(voters["edlevel"], none=0, degree=range(4, 6)),
            PAST_VOTE: voters["u05"].map(_PAST_VOTE),
        }
        return Records(pd.DataFrame(records), election=gb.ELECTIONS[2019], voters=True)
