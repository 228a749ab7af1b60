"""The New York Times/Siena College live polls of the 2018 midterms, with every respondent."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

import scipy

from pollbench import UNDECIDED, Benchmark, Case, Poll, Task, Variable
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common import us_midterms
from pollbench_benchmarks.elections.common.siena_files import WAVES
from pollbench_benchmarks.elections.common.us_results import OTHER, PARTIES, two_options
from pollbench_plugins.datasets import us

_REFUSED = "[DO NOT READ] Don't know/Refused"
# Each variable's column, and the level of each label there. Any other label is missing.
_CODING = {
    "sex": ("gender_combined", {"Female": "female", "Male": "male"}),
    "age": (
        "age_combined",
        {"18 to 29": "18-29", "30 to 44": "30-44", "45 to 64": "45-64", "65 and older": "65+"},
    ),
    "education": (
        "educ4",
        {
            "High School Grad. or Less": "no-hs|hs",
            "Some College Educ.": "some-college",
            "4-year College Grad.": "bachelor",
            "Postgraduate Degree": "postgraduate",
            _REFUSED: "unknown",
        },
    ),
    "race": (
        "file_race",
        {r: r.lower() for r in ("White", "Black", "Hispanic", "Asian", "Other", "Unknown")},
    ),
    us.WHITE.name: (
        "file_race",
        {"White": "white"} | dict.fromkeys(("Black", "Hispanic", "Asian", "Other"), "non-white"),
    ),
    "party": (
        "file_party",
        {"Democratic": "democrat", "Republican": "republican", "Other": "other"},
    ),
    "turnout_class": (
        "turnout_class",
        {
            "Less than 50 percent": "low",
            "50 to 85 percent": "middle",
            "85 percent or higher": "high",
        },
    ),
}
_VOTE = {"Dem": PARTIES[0], "Rep": PARTIES[1], "Und": UNDECIDED}
# Timestamps are in UTC, where an evening's calls run on until 07:00.
_AFTER_MIDNIGHT = timedelta(hours=8)


class Us2018Siena(Benchmark):
    """The two-party vote in 65 races of 2018, from 94 New York Times/Siena College polls."""

    name = "us-2018-siena"
    country = us.COUNTRY
    years = (2018,)
    files = (*WAVES.values(), *us_midterms.FILES)

    def cases(self) -> Iterator[Case]:
        polls = _polls()
        races = us_midterms.races().loc[sorted({poll.area for poll in polls})]
        leans = races["place"].map(us_midterms.lean_shares())
        yield Case(
            name="2018",
            election=us.ELECTIONS[2018],
            task=Task(
                date=us.ELECTIONS[2018],
                areas=list(races.index),
                options=PARTIES,
                polls=polls,
                predictors={"previous": dict(leans.map(scipy.special.logit))},
                nesting={name: dict(races[name]) for name in ("office", "state")},
            ),
            truth=two_options(races[PARTIES[0]] / races[list(PARTIES)].sum(axis=1)),
            covariate_sets={
                "demographics": us.DEMOGRAPHICS,
                "all": (*us.DEMOGRAPHICS, "party", "region", "turnout_class"),
                "census": ("sex", "age", us.WHITE.name),
            },
            labels=dict(races["place"] + " " + races["office"]),
        )


def _polls() -> list[Poll]:
    rows = _rows()
    interviews = pd.DataFrame(
        {
            # Every other candidate has a number.
            "vote": rows["response"].map(_VOTE).fillna(OTHER),
            "weight": rows["final_weight"],
            **{name: rows[column].map(levels) for name, (column, levels) in _CODING.items()},
            # Each race has regions of its own, and names such as "Rest" recur.
            "region": rows["race"] + " " + rows["region"],
        }
    )
    levels_of = {name: dict.fromkeys(levels.values()) for name, (_, levels) in _CODING.items()}
    variables = [Variable(name, tuple(levels)) for name, levels in levels_of.items()]
    variables.append(Variable("region", tuple(sorted(set(interviews["region"])))))
    days = pd.to_datetime(rows["timestamp"]) - _AFTER_MIDNIGHT
    return [
        Poll.from_frame(
            interviews.loc[wave.index],
            PARTIES,
            variables,
            area=wave["race"].iloc[0],
            start=days[wave.index].min().date(),
            end=days[wave.index].max().date(),
            pollster="Siena College/The New York Times",
            outside=(OTHER, UNDECIDED),
        )
        for _, wave in rows.groupby("wave")
    ]


def _rows() -> pd.DataFrame:
    """Every interview, with its `race` and `wave`."""
    columns = {"response", "final_weight", "timestamp", "region"}
    columns |= {column for column, _ in _CODING.values()}
    waves = (
        pd.read_csv(file.local(), usecols=list(columns)).assign(wave=wave, race=wave.split("-")[0])
        for wave, file in WAVES.items()
    )
    return pd.concat(waves, ignore_index=True)
