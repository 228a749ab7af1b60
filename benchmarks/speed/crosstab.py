"""A crosstab of 20 questions by 5 variables under raking's weights, beside R's svyby."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from effort import Effort
from figures import Figure, agreement, duration
from measuring import timed
from simulation import LEVELS, Election

import pollbench as pb

QUESTIONS = [f"q{number:02}" for number in range(20)]


def crosstab(effort: Effort, folder: Path) -> Iterator[Figure]:
    for people in (2000, max(effort.of(50_000), 500)):
        yield from _beside_svyby(Election(1, people), effort, folder)


def _beside_svyby(election: Election, effort: Effort, folder: Path) -> Iterator[Figure]:
    rng, cells = np.random.default_rng(0), election.cells.to_frame()
    poll = election.interviews.to_frame()[list(LEVELS)]
    for question in QUESTIONS:
        leaning = election.interviews[str(rng.choice(list(LEVELS)))]
        codes = (leaning + rng.binomial(5, 0.5, len(poll))) % 4
        poll[question] = pd.Categorical.from_codes(codes, pd.Index(list("abcd")))
    totals = {name: cells.groupby(name, observed=True)["count"].sum() for name in LEVELS}
    shares = pd.concat(totals, names=["variable", "level"]) / cells["count"].sum()
    margins = shares.reset_index(name="share")
    poll.to_csv(folder / "poll.csv", index=False)
    margins.to_csv(folder / "margins.csv", index=False)

    seconds, found = timed(
        lambda: pb.adjust(poll, QUESTIONS, margins, by=LEVELS, estimators="raking", progress=False),
        effort.budget,
    )
    yield duration(f"pollbench, {len(poll):,} respondents", seconds)
    if theirs := (yield from peers.beside("svyby", seconds, 10, folder, effort.budget)):
        keys = ["group", "question", "option"]
        ours = found.estimates.query("estimator == 'raking' and by in @LEVELS").set_index(keys)
        ours, other = ours.align(pd.DataFrame(theirs["cells"]).set_index(keys), axis=0)
        yield agreement(f"{len(ours):,} shares", ours["estimate"], other["estimate"], 1e-6)
        yield agreement("their se", ours["se"], other["se"], 1e-6)
