"""The worked example in R agrees with `raking`, whatever things are called."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from support import AGE, DAY, SEX, census, people, poll_of, rng, run, task_of

ROOT = Path(__file__).parents[3]
PLUGIN = ROOT / "examples/r-raking/r_raking.py"


@pytest.fixture(scope="module")
def both(r_survey):
    return [
        Registry(PLUGIN).get(pb.Estimator, name) for name in ("r-raking", "raking:missing=drop")
    ]


def assert_agreement(both, task, answered):
    in_r, in_python = (pb.Estimate(task.options, e.answers(task, rng())).to_frame() for e in both)
    assert in_r["status"].tolist() == in_python["status"].tolist(), in_r["reason"].tolist()
    assert set(in_r["area"][in_r["status"] == "ok"]) == set(answered)
    np.testing.assert_allclose(
        in_r[["estimate", "se"]], in_python[["estimate", "se"]], rtol=0, atol=1e-6
    )


def test_it_agrees_in_a_run(both):
    rows = run("urn-mar", estimators=both, replicates=1).estimates
    in_r, in_python = (rows[rows["estimator"] == e.label][["estimate", "se"]] for e in both)
    np.testing.assert_allclose(in_r, in_python, rtol=0, atol=1e-6, equal_nan=False)


def test_labels_survive_the_round_trip(both, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    areas = ("NA", "01", "1", 'Ynys "Môn", 東京', " two\nlines\\")
    names = {"a": "NA", "b": "Sinn Féin's", "f": "NA", "m": "TRUE", "18-34": "01", "35-59": "1.0"}
    renamed = {"age": "âge, banded"}
    covariates = [
        pb.Variable(renamed.get(v.name, v.name), [names.get(n, n) for n in v.levels])
        for v in (SEX, AGE)
    ]
    *polls, cells = (
        frame.replace(names).rename(columns=renamed)
        for frame in [*(people(300, i, area) for i, area in enumerate(areas)), census(areas)]
    )
    polls = [poll_of(p, covariates, ("NA", names["b"]), p["area"][0]) for p in polls]
    assert_agreement(both, task_of(*polls, population=cells, areas=areas), areas)


@pytest.mark.parametrize("voters", [False, True])
def test_it_agrees_on_untidy_polls_and_refuses_the_same_areas(both, voters):
    draw = rng(1)
    frame = pd.concat([people(500, i, area) for i, area in enumerate("XYZ")], ignore_index=True)
    frame = frame.assign(base_weight=draw.uniform(0.5, 2, 1500), turnout=draw.random(1500))
    frame.loc[::5, "vote"] = draw.choice(["c", pb.NOT_VOTING, pb.UNDECIDED], 300)
    frame.loc[::31, "age"] = None
    frame.loc[frame["area"] == "Z", "sex"] = "f"
    outside = (pb.NOT_VOTING, pb.UNDECIDED)
    poll = pb.Poll.from_frame(frame, [*"abc"], [SEX, AGE], area="US", end=DAY, outside=outside)
    task = task_of(
        poll,
        population=pb.Cells(census("WXYZ"), election=None, voters=voters),
        areas=(*"WXYZ", "US"),
        nation="US",
        sizes=dict(zip("WXYZ", (1, 2, 3, 4), strict=True)),
        absent={"Y": ["c"]},
    )
    assert_agreement(both, task, ["X", "Y", "US"])


def test_the_manual_shows_the_plugin():
    assert PLUGIN.read_text("utf-8") in (ROOT / "docs/plugins.md").read_text("utf-8")
