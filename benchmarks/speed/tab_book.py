"""A whole questionnaire, from its file to a workbook."""

from collections.abc import Iterator
from pathlib import Path

import commands
import numpy as np
import pandas as pd
from effort import Effort
from figures import Figure, at_most
from simulation import LEVELS, Election

ANSWERS = np.array(["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree", ""])
MORE_BANNERS = {"region": 11, "income": 8, "tenure": 4, "work": 5, "place": 3}


def tab_book(effort: Effort, folder: Path) -> Iterator[Figure]:
    people, questions = max(effort.of(50_000), 500), max(effort.of(200), 4)
    election, rng = Election(1, people), np.random.default_rng(0)
    banners = election.interviews.to_frame()[list(LEVELS)]
    for name, levels in MORE_BANNERS.items():
        banners[name] = [f"{name} {level}" for level in rng.integers(levels, size=people)]
    answers = {}
    for number in range(questions):
        leaning = election.interviews[str(rng.choice(list(LEVELS)))]
        codes = (leaning + rng.binomial(6, 0.5, people)) % 5
        answers[f"q{number}"] = ANSWERS[np.where(rng.random(people) < 0.05, 5, codes)]
    pd.concat([banners, pd.DataFrame(answers)], axis=1).to_csv(folder / "poll.csv", index=False)
    election.cells.to_frame().drop(columns="area").to_csv(folder / "cells.csv", index=False)

    adjust = [
        "adjust",
        folder / "poll.csv",
        "--population",
        folder / "cells.csv",
        "--outcome",
        "q*",
    ]
    for name in banners:
        adjust += ["--by", name]
    seconds, peak = commands.current().seconds_and_peak(*adjust, "--tab-book", folder / "tabs.xlsx")
    yield at_most(f"{questions} questions by 10 banners, {people:,} respondents", seconds, 30, " s")
    yield at_most("  at its peak", peak / 1e9, 1, " GB")
