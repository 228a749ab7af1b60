"""Which methods to choose for each kind of job, by the standings."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer
from pollbench.core.intervals import Z95
from pollbench.core.leagues import FULL_INFORMATION
from pollbench.core.poll import Poll
from pollbench.core.seeds import stream
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator
from pollbench.plugin.registry import Registry
from pollbench.user_data import defaults

RESPONDENTS = 1000


@dataclass(frozen=True)
class Advice:
    """One league's `methods` that cannot be told from the best, least error first.

    Each is the label of a method's best row. Those in `need_past_vote` are tied only with it.
    `removed` is the part of the raw poll's error that each row removes. `raw_is_tied` says
    that the raw poll cannot be told from the best either. `margin` is that of a share of 50% among
    `RESPONDENTS`, with total error.
    """

    league: str
    elections: int
    methods: list[str]
    need_past_vote: list[str]
    removed: list[float]
    raw_is_tied: bool
    margin: float


def advice(overall: pd.DataFrame) -> list[Advice]:
    """For each league of a table that is ranked by error."""
    widened = Registry().get(Estimator, f"{defaults.TOTAL_ERROR}:of={defaults.RAW}")
    by_league = []
    for league, table in overall[overall["tied"]].groupby("league", sort=False):
        tied = table.assign(method=table["estimator"].str.partition(":")[0])
        # Total error only widens another method's interval.
        others = tied[~tied["method"].isin([defaults.TOTAL_ERROR, defaults.RAW])]
        best_rows = others.sort_values("mae").drop_duplicates("method")
        tied_without = set(others.loc[~others["covariates"].isin(FULL_INFORMATION), "estimator"])
        labels = list(best_rows["estimator"])
        by_league.append(
            Advice(
                league=str(league),
                elections=int(table["elections"].iloc[0]),
                methods=labels,
                need_past_vote=[label for label in labels if label not in tied_without],
                removed=list(best_rows["pbr"]),
                raw_is_tied=defaults.RAW in set(tied["method"]),
                margin=_margin(widened, _even_race(str(league))),
            )
        )
    return by_league


def _margin(estimator: Estimator, task: Task) -> float:
    answer = estimator.answers(task, stream("margin"))[task.areas[0]]
    return Z95 * answer.se[0] if isinstance(answer, Answer) and answer.se is not None else np.nan


def _even_race(league: str) -> Task:
    """A league's job, on a poll of today in which each area's respondents are evenly split."""
    today, options = date.today(), ("one", "other")
    areas = ["first", "second"] if league == "small-areas" else ["first"]
    if league == "toplines":
        poll = Poll.topline(dict.fromkeys(options, 0.5), RESPONDENTS, area=areas[0], end=today)
    else:
        votes = np.tile(options, len(areas) * RESPONDENTS // 2)
        poll = Poll.from_frame(
            pd.DataFrame({"area": np.repeat(areas, RESPONDENTS), "vote": votes}),
            options,
            area="whole",
            end=today,
            sampling="opt-in" if league in ("opt-in", "questions") else "probability",
        )
    is_vote = league != "questions"
    return Task(date=today, areas=areas, options=options, polls=[poll], is_vote=is_vote)
