"""Targets and short calls for the tests of `adjust`."""

import pandas as pd
import pytest

import pollbench as pb

SEX, AGE = {"f": 0.5, "m": 0.5}, {"18-34": 0.3, "35-59": 0.4, "60+": 0.3}


def margins(**variables):
    rows = [(name, *pair) for name, levels in variables.items() for pair in levels.items()]
    return pd.DataFrame(rows, columns=["variable", "level", "share"])


TARGETS = margins(sex=SEX, age=AGE)
CELLS = pd.DataFrame(
    [(sex, age, 1000 * SEX[sex] * AGE[age]) for sex in SEX for age in AGE],
    columns=["sex", "age", "count"],
)


def raked(poll, population=TARGETS, **options):
    return pb.adjust(poll, "vote", population, **{"estimators": "raking", **options})


def share(found, estimator="raking", area=None, option="a"):
    rows = found.estimates.query("option == @option and estimator == @estimator")
    return (rows if area is None else rows[rows["area"] == area])["estimate"].item()


def refused(message, *args, **options):
    with pytest.raises(pb.InputError, match=message):
        raked(*args, **options)
