"""`adjust` and `average` treat anybody's estimator as it declares, and know none by name."""

import ast
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from support import census, cli, people

SHY = """
import pollbench as pb

class Shy(pb.AreaEstimator):
    name = "shy"
    reluctance: float = 0.1
    {declared}

    def sensitivity_to(self):
        note = "The shy are {{hidden}} of the voters."
        return pb.Sensitivity("reluctance", (0, 0.5), diagnostics=("hidden",), note=note)

    def estimate_area(self, task, rng):
        {first}
        counts = task.poll.counts().astype(float)
        counts[0] /= 1 - self.reluctance
        answer = pb.Answer(counts / counts.sum(), se=task.poll.se(), diagnostics={{"hidden": 0.25}})
        return pb.Estimate.from_answer(answer, task)

@pb.hookimpl
def pollbench_estimators():
    return [Shy()]
"""
WRAPPER = """
from dataclasses import replace
import pollbench as pb

class Wide(pb.Estimator):
    name = "wide"
    wraps = "inner"
    inner: pb.Estimator | None = None
    {declared}

    def estimate(self, task, rng):
        answers = {{
            area: pb.Answer(answer.shares, se=3 * answer.se, interval="total error")
            for area, answer in self.inner.answers(task, rng).items()
        }}
        return pb.Estimate(task.options, answers)

@pb.hookimpl
def pollbench_estimators():
    return [Wide()]
"""
POLL, CELLS = people().drop(columns="area"), census().drop(columns="area")
TOPLINES = pd.DataFrame({"date": ["2020-10-01", "2020-10-08"], "n": 900, "a": 45, "b": 55})


@pytest.fixture
def plugin(tmp_path):
    def write(text, declared="", first=""):
        (tmp_path / "mine.py").write_text(text.format(declared=declared, first=first))
        return tmp_path / "mine.py"

    return write


def test_a_third_partys_estimator_is_quoted_and_has_a_sensitivity_table(plugin):
    found = pb.adjust(POLL, "vote", CELLS, plugins=plugin(SHY, "quote_priority = 40"))
    assert found.lead == "total-error:of=shy"
    first, second = POLL["vote"].value_counts()[found.estimates["option"][:2]]
    assert found.estimates["estimate"][0] == pytest.approx(first / (first + 0.9 * second))
    mubp, shy = found.sensitivity
    assert (mubp.estimator, shy.estimator) == ("mubp", "shy")
    assert shy.declared.note == "The shy are 0.25 of the voters."
    assert shy.rows["estimate"][::2].tolist() == pytest.approx(
        [first / (first + second), first / (first + second / 2)]
    )
    assert found.phi["phi"].unique().tolist() == [0, 0.25, 0.5, 0.75, 1]


def test_a_sensitivity_table_has_the_diagnostics_of_each_fit(plugin):
    mine = plugin(SHY.replace('"hidden": 0.25', '"hidden": self.reluctance / 2'))
    (table,) = pb.adjust(POLL, "vote", CELLS, estimators="shy", plugins=mine).sensitivity
    assert table.rows["hidden"][::2].tolist() == [0, 0.25]
    assert table.declared.note == "The shy are 0.00 to 0.25 of the voters."


@pytest.mark.parametrize(
    ("values", "reason"),
    [("1 / 0", "ZeroDivisionError"), ('("low", "high")', "'low'"), ('("nan",)', "finite number")],
)
def test_a_faulty_sensitivity_costs_only_its_own_table(plugin, values, reason):
    found = pb.adjust(POLL, "vote", CELLS, plugins=plugin(SHY.replace("(0, 0.5)", values)))
    assert [table.estimator for table in found.sensitivity] == ["mubp"]
    assert "shy" in set(found.estimates["estimator"])
    (failure,) = found.not_applicable.query("status == 'failed'").itertuples()
    assert (failure.estimator, reason in failure.reason) == ("shy sensitivity", True)


def test_a_value_at_which_the_fit_fails_is_reported(plugin, tmp_path):
    mine = plugin(SHY, first="assert self.reluctance < 0.5, 'too shy'")
    POLL.to_csv(poll := tmp_path / "poll.csv", index=False)
    CELLS.to_csv(cells := tmp_path / "cells.csv", index=False)
    options = ["--outcome", "vote", "--population", cells, "--plugin", mine, "-e", "shy"]
    result = cli("adjust", poll, *options)
    assert result.exit_code == 1
    assert "Failed: shy at reluctance = 0.5: AssertionError: too shy" in result.stderr
    assert "shy across reluctance" in result.stdout


@pytest.mark.parametrize(
    ("declared", "first", "averaged"),
    [
        ("", "", "blend"),
        ("quote_priority = 15", "", "blend"),
        ("quote_priority = 40; averages_series = True", "", "total-error:of=shy"),
        ("quote_priority = 40", "raise pb.NotApplicable", "blend"),
        ("quote_priority = 40; claims = ('meets-margins',)", "1 / 0", "blend"),
    ],
)
def test_who_is_quoted(plugin, declared, first, averaged):
    mine = plugin(SHY, declared, first)
    margins = CELLS.groupby("sex", as_index=False)["count"].sum().rename(columns={"sex": "level"})
    found = pb.adjust(POLL, "vote", margins.assign(variable="sex"), plugins=mine)
    assert found.lead == "blend:of=raking"
    assert pb.average(TOPLINES, plugins=mine).lead == averaged


@pytest.mark.parametrize(
    ("declared", "named", "lead"),
    [
        ("", (), "blend:of=raking"),
        ("quote_priority = 40", (), "wide:inner=raking"),
        ("quote_priority = 1; adds_total_error = True", "raking", "wide:inner=raking"),
    ],
)
def test_a_third_partys_wrapper_goes_around_the_best(plugin, declared, named, lead):
    found = pb.adjust(POLL, "vote", CELLS, estimators=named, plugins=plugin(WRAPPER, declared))
    se = found.estimates.groupby("estimator")["se"].first()
    assert (found.lead, se["wide:inner=raking"]) == (lead, pytest.approx(3 * se["raking"]))
    assert "wide:inner=raking" not in found.weights


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("wraps = 'of'", "`wraps` must name its parameter"),
        ("adds_total_error = True", "`wraps` must name its parameter"),
        ("quote_priority = 'high'", "`quote_priority` must be a number"),
    ],
)
def test_a_wrong_declaration_is_named(plugin, declared, message):
    result = cli("list", "--plugin", plugin(SHY, declared))
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_framework_names_no_built_in():
    # `unweighted`, `pollster` and `mean` are also columns of the tables, and `past-vote` a level
    # of information.
    names = set(pb.list_plugins()["name"]) - {"unweighted", "pollster", "mean", "past-vote"}
    named = [
        (path.name, node.value)
        for path in Path(pb.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and str(node.value).partition(":")[0] in names
    ]
    assert named == []
