# /// script
# requires-python = ">=3.11"
# dependencies = ["balance==0.23.0"]
# ///
"""Weights each poll to the place that was polled, by balance's quickstart and at its defaults."""

import sys
from functools import lru_cache
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from balance import Sample, set_warnings
from balance.stats_and_plots.weighted_stats import (
    ci_of_weighted_mean,
    var_of_weighted_mean,
    weighted_mean,
)

# The size of the target in balance's quickstart.
PEOPLE = 10_000


class Refusal(Exception):
    """Why an area has no answer."""


def read(file):
    """Everything is read as text, so that labels such as NA and 01 stay as they are."""
    return pd.read_csv(file, dtype=str, keep_default_na=False, na_values=[""])


def rows_of(area, file):
    table = read(file) if file.exists() else pd.DataFrame({"area": []})
    return table[table["area"] == area].reset_index(drop=True)


def target_of(area, folder):
    """The population with a row for each person, which is how balance takes it."""
    records = rows_of(area, folder / "records.csv")
    if len(records):
        return records.assign(weight=records["count"].astype(float))
    cells = rows_of(area, folder / "cells.csv")
    if cells.empty:
        raise Refusal("needs the population's records or cells")
    # Given a row for each cell, IPW would cross-validate over cells, and then barely weight at all.
    counts = cells["count"].astype(float)
    people = np.ceil(PEOPLE * counts / counts.sum()).astype(int)
    return cells.assign(weight=counts / people).loc[cells.index.repeat(people)]


@lru_cache(16)
def adjusted_weights(method, numeric, poll_csv, target_csv):
    """The tables come as text, so that the questions of one poll share one fit."""

    def as_sample(text):
        table = read(StringIO(text)).astype(dict.fromkeys(["weight", *numeric], float))
        # A covariate may be called id, but never count.
        table["count"] = table.index
        return Sample.from_frame(table, id_column="count", weight_column="weight")

    adjusted = as_sample(poll_csv).set_target(as_sample(target_csv)).adjust(method=method)
    return adjusted.df["weight"].to_numpy(float)


def answer(area, folder):
    if not rows_of(area, folder / "polls.csv")["election"].isna().any():
        raise Refusal("weights a poll only to the place that was polled")
    poll = rows_of(area, folder / "latest.csv")
    covariates = read(folder / "covariates.csv")
    if poll.empty or covariates.empty:
        raise Refusal("needs a poll with respondents and covariates")
    target = target_of(area, folder)

    # Turnout belongs in the weights if the population is of voters, and in the votes if not.
    of_voters = read(folder / "task.csv")["voters"][0] == "True"
    turnout = poll["turnout"].astype(float)
    base = poll["base_weight"].astype(float).fillna(1) if "base_weight" in poll else 1.0
    poll["weight"] = base * turnout if of_voters else base
    poll["voting"] = 1.0 if of_voters else turnout
    poll = poll[poll["weight"] > 0]
    options = read(folder / "options.csv")["option"]
    absent = rows_of(area, folder / "absent.csv")["option"]
    counted = poll["vote"].isin(set(options) - set(absent)) & (poll["voting"] > 0)
    if counted.sum() < 2:
        raise Refusal("needs two or more respondents")

    columns = [*covariates["variable"].unique(), "weight"]
    weights = adjusted_weights(
        read(folder / "parameters.csv")["method"][0],
        tuple(covariates.loc[covariates["level"].isna(), "variable"]),
        poll[columns].to_csv(index=False),
        target.loc[target["weight"] > 0, columns].to_csv(index=False),
    )
    weights = (weights * poll["voting"])[counted].reset_index(drop=True)
    votes = pd.DataFrame(poll.loc[counted, "vote"].to_numpy()[:, None] == options.to_numpy()) * 1.0
    lower, upper = np.clip(list(ci_of_weighted_mean(votes, weights)), 0, 1).T
    figures = {
        "estimate": weighted_mean(votes, weights).to_numpy(),
        "se": np.sqrt(var_of_weighted_mean(votes, weights).to_numpy()),
    }
    return pd.DataFrame(
        {"area": area, "option": options, **figures, "lower": lower, "upper": upper}
    )


def answer_or_refuse(area, folder):
    try:
        return answer(area, folder)
    except Refusal as refusal:
        return pd.DataFrame({"area": [area], "reason": str(refusal)})


set_warnings("ERROR")
for line in sys.stdin:
    task = Path(line.removesuffix("\n"))
    answers = [answer_or_refuse(area, task) for area in read(task / "areas.csv")["area"]]
    pd.concat(answers).to_csv(task / "estimates.csv", index=False)
    print("pollbench: finished", task, flush=True)
