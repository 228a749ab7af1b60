"""Which estimators `adjust` and `average` run and quote, and how anybody's take part."""

import ast
from pathlib import Path

import pandas as pd
import pytest

import pollbench as pb
from support import census, cli, people
from support_adjust import TARGETS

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
import pollbench as pb

class Wide(pb.Estimator):
    name = "wide"
    of: pb.Estimator | None = None

    def estimate(self, task, rng):
        answers = {{
            area: pb.Answer(
                answer.shares[::-1], se=3 * answer.se, interval="total error", notes="It is swapped"
            )
            for area, answer in self.of.answers(task, rng).items()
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
    found = pb.adjust(POLL, "vote", CELLS, plugins=plugin(SHY), estimators=["shy", "mubp"])
    assert found.lead == "total-error:of=shy"
    first, second = POLL["vote"].value_counts()[found.estimates["option"][:2]]
    assert found.estimates["estimate"][0] == pytest.approx(first / (first + 0.9 * second))
    shy, mubp = found.sensitivity
    assert (mubp.estimator, shy.estimator) == ("mubp", "shy")
    assert shy.declared.note == "The shy are 0.25 of the voters."
    assert shy.rows["estimate"][::2].tolist() == pytest.approx(
        [first / (first + second), first / (first + second / 2)]
    )
    assert mubp.rows["value"].unique().tolist() == [0, 0.25, 0.5, 0.75, 1]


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
    mine = plugin(SHY.replace("(0, 0.5)", values))
    found = pb.adjust(POLL, "vote", CELLS, plugins=mine, estimators=["mubp", "shy"])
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


@pytest.mark.parametrize("declared", ["quote_priority = 99", "claims = ('meets-margins',)"])
def test_a_plugin_that_is_not_named_changes_nothing(plugin, declared):
    mine = plugin(SHY, declared)
    for command, inputs in ((pb.adjust, (POLL, "vote", CELLS)), (pb.average, (TOPLINES,))):
        assert command(*inputs, plugins=mine).estimates.equals(command(*inputs).estimates)


def test_by_default_it_runs_only_what_a_user_reads():
    def estimators(population, **options):
        found = pb.adjust(POLL.assign(w=1), "vote", population, **options)
        assert found.not_applicable.empty
        return list(found.estimates["estimator"].unique())

    measured = ["total-error:of=raking", "raking", "unweighted"]
    assert estimators(CELLS) == [*measured, "mubp", "mrp"]
    assert estimators(TARGETS) == measured
    assert estimators(TARGETS, published_weight="w") == [*measured, "pollster"]
    own = ["total-error:of=pollster", "pollster", "unweighted"]
    assert estimators(None, published_weight="w") == own


def test_the_model_is_quoted_where_it_answers_more_areas():
    poll = pd.concat([people(area="X"), people(seed=1, area="Y").query("sex == 'f'")])
    found = pb.adjust(poll, "vote", census(["X", "Y"]), by="age")
    assert (found.lead, found.weighted_by) == ("total-error:of=mrp", "raking")
    assert found.not_applicable[["area", "estimator"]].values.tolist() == [["Y", "raking"]]


def test_an_estimator_that_suits_one_question_leaves_the_others_to_the_weights():
    poll, last = POLL.assign(issue=["yes", "no"] * 200), pd.DataFrame({"a": [1], "b": [3]})
    for questions in (["vote", "issue"], ["issue", "vote"]):
        found = pb.adjust(poll, questions, TARGETS, previous=last, estimators="last-result")
        quoted = {name: headline.estimator for name, headline in found.headlines.items()}
        assert quoted == {"vote": "last-result", "issue": "raking"}
        refusals = found.not_applicable[["estimator", "question"]]
        assert refusals.values.tolist() == [["last-result", "issue"]]
    with pytest.raises(pb.InputError, match="last-result does not apply"):
        pb.adjust(poll, ["vote", "issue"], TARGETS, estimators="last-result")


def test_a_wrapper_gives_its_own_reasons_and_not_those_of_blend(plugin, tmp_path):
    POLL.assign(w=1).to_csv(poll := tmp_path / "poll.csv", index=False)
    CELLS.to_csv(cells := tmp_path / "cells.csv", index=False)
    command = ["adjust", poll, "--outcome", "vote", "--population", cells, "--by", "sex"]
    command += ["--published-weight", "w", "--plugin", plugin(WRAPPER)]
    mine, blend = (cli(*command, "-e", f"{name}:of=raking").output for name in ("wide", "blend"))
    assert "wide:of=raking: It is swapped" in mine
    assert "under raking's weights" in mine
    assert "blend:of=raking: It starts halfway" in blend
    assert not any(words in mine for words in ("halfway", "trusts", "earlier results"))


def test_only_the_table_of_defaults_names_a_built_in():
    # `unweighted`, `pollster` and `mean` are also columns of the tables, and `past-vote` a level
    # of information.
    names = set(pb.list_plugins()["name"]) - {"unweighted", "pollster", "mean", "past-vote"}
    named = [
        (path.name, node.value)
        for path in Path(pb.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and str(node.value).partition(":")[0] in names
    ]
    elsewhere = {pair for pair in named if pair[0] != "defaults.py"}
    # The leagues measure against the last result.
    assert elsewhere == {("leagues.py", "last-result")} < set(named)
