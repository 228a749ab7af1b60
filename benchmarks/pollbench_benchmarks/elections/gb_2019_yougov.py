"""The second wave of Jack Bailey's YouGov panel of November 2019."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from pollbench import NOT_VOTING, PAST_VOTE, UNDECIDED, Benchmark, Case, DataFile, Poll
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.gb_results import returns
from pollbench_benchmarks.elections.common.gb_seats import case_files, seat_case
from pollbench_plugins.datasets import gb

PANEL = DataFile(
    "jackobailey/surveys_bias_econ_percs/3989357ef661909d1d77ffecb49191f16e6c93e3"
    "/_data/surveys_bias_econ_percs.sav",
    "af1a8a9f671bb208f84c6de6aecd0582f72e6851f17ea7807bc9324a13f20024",
    fetched_by="gb-2019-yougov",
    credit="The 2019 YouGov panel: YouGov, for Jack Bailey",
)
START, END = date(2019, 11, 13), date(2019, 11, 21)
DEMOGRAPHICS = ("age", "education")
_SEAT = "xprofile_pcon_2010_new"
_VOTE = {1: "Con", 2: "Lab", 3: "LD", 5: gb.NATIONALIST, 6: gb.OTHER, 7: NOT_VOTING, 8: UNDECIDED}
_PAST_VOTE = {
    1: "Con",
    2: "Lab",
    3: "LD",
    **dict.fromkeys((4, 5), gb.NATIONALIST),
    **dict.fromkeys((6, 7, 8, 9, 98), gb.OTHER),
}


class Gb2019YouGov(Benchmark):
    """Five options' shares in 2019 in the 632 seats and the nation, from one small YouGov poll."""

    name = "gb-2019-yougov"
    country = gb.COUNTRY
    years = (2019,)
    files = (PANEL, *case_files(2019))
    line_up = ("bart",)
    leagues = ("opt-in", "small-areas")

    def cases(self) -> Iterator[Case]:
        poll = Poll.from_frame(
            _interviews(),
            gb.PARTIES,
            (gb.SEX, gb.AGE, gb.EDUCATION, gb.VOTE_2017),
            area=gb.COUNTRY,
            start=START,
            end=END,
            pollster="YouGov",
            outside=(NOT_VOTING, UNDECIDED),
            sampling="opt-in",
        )
        covariate_sets = {"demographics": DEMOGRAPHICS, "past-vote": (*DEMOGRAPHICS, PAST_VOTE)}
        sources = {"demographics": "gb-census", "past-vote": "past-vote:of=gb-census"}
        yield replace(seat_case(2019, [poll], covariate_sets), league_sources=sources)


def _interviews() -> pd.DataFrame:
    import pyreadstat

    rows, about = pyreadstat.read_sav(PANEL.local())
    # The others took the first wave alone, which did not ask everybody for a vote.
    rows = rows.dropna(subset="votingintention_wave2")
    codes = {_folded(name): area for area, name in returns(2017)["name"].items()}
    seat_names = rows[_SEAT].map(about.variable_value_labels[_SEAT])
    # 19 does not know, and 20 prefers not to say.
    qualification = rows["profile_education_level"].where(lambda code: code < 19)
    past_vote = rows["pastvote_2017"].map(_PAST_VOTE)
    return pd.DataFrame(
        {
            "area": seat_names.map(_folded).map(codes),
            "vote": rows["votingintention_wave2"].map(_VOTE),
            "sex": rows["profile_gender"].map({1: "male", 2: "female"}),
            "age": gb.age_bands(rows["age"]),
            "education": gb.education(qualification, none=1, degree=range(13, 18)),
            PAST_VOTE: past_vote.mask(rows["voted2017"] == 2, NOT_VOTING),
        }
    )


def _folded(name: str) -> str:
    """A seat's name without its accents, case, punctuation and word order."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(sorted(re.findall(r"[a-z]+", plain.lower().replace("&", " and "))))
