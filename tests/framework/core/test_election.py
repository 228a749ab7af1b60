"""An earlier election at which other parties stood."""

import pickle
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators.blend import Blend
from pollbench_plugins.estimators.last_result import LastResult
from pollbench_plugins.estimators.total_error import TotalError
from support import DAY, answer, rng, task_of, topline


def election(result, polled=None, year=2010, **successors):
    day = date(year, 5, 1)
    polls = [pb.Poll.topline(polled, 10_000, area="X", end=day)] if polled else []
    return pb.Election(day, {"X": result}, polls, parties=list(result), successors=successors)


def task_after(*history):
    """Its options are a and b."""
    return task_of(topline(0.5), history=history)


@pytest.mark.parametrize(
    ("result", "successors", "share"),
    [
        pytest.param({"b": 0.7, "a": 0.3}, {}, 0.3, id="another order"),
        pytest.param({"b": 0.7, "c": 0.3}, {}, 0, id="new party"),
        pytest.param({"a": 0.2, "b": 0.6, "c": 0.2}, {}, 0.25, id="vanished party"),
        pytest.param({"b": 0.6, "c": 0.3, "d": 0.1}, {"c": "a", "d": "a"}, 0.4, id="merger"),
        pytest.param({"a": 0.1, "b": 0.6, "c": 0.3}, {"c": "a"}, 0.4, id="takeover"),
        pytest.param({"b": 0.6, "c": 0.4}, {"c": "d", "d": "a"}, 0.4, id="renamed twice"),
        pytest.param({"a": 0.4, "b": 0.6}, {"a": "b"}, 0.4, id="merger still to come"),
        pytest.param({"a": 0.2, "b": 0.6, "c": 0.2}, {"c": "d", "d": "c"}, 0.25, id="circle"),
    ],
)
def test_the_last_result_is_in_the_tasks_options(result, successors, share):
    task = task_after(election(result, **successors))
    assert answer(LastResult(), task).shares.tolist() == pytest.approx([share, 1 - share])


def test_an_area_where_no_option_stood_has_no_result():
    assert task_after(election({"c": 0.5, "d": 0.5})).history[0].result == {}


def test_its_own_result_and_polls_survive_copies_of_the_task():
    task = task_after(election({"b": 0.6, "c": 0.4}, {"c": 0.5, "b": 0.5}))
    (past,) = pickle.loads(pickle.dumps(replace(task.in_area("X"), notes=["a copy"]))).history
    assert past.polls[0].options == ("c", "b")
    assert past.among(["c", "b"]).result["X"] == pytest.approx((0.4, 0.6))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"parties": ["a", "b", "c"]}, "not a share for each"),
        ({"parties": ["a", "a"]}, "distinct"),
        ({"successors": {"c": "a"}}, "must name its parties"),
    ],
)
def test_parties_that_do_not_fit_are_refused(given, message):
    with pytest.raises(pb.InputError, match=message):
        pb.Election(DAY, {"X": (0.5, 0.5)}, **given)


@pytest.mark.parametrize("estimator", [TotalError(), Blend()], ids=["total-error", "blend"])
def test_misses_are_learnt_whatever_the_parties_were(estimator):
    def diagnostics(result, polled):
        history = (election(result, polled, year) for year in (2002, 2006, 2010))
        return answer(estimator, task_after(*history)).diagnostics

    same = diagnostics({"f": 0.4, "g": 0.6}, {"f": 0.5, "g": 0.5})
    # The polls left out e, so they are judged on the shares of the other two.
    other = diagnostics({"c": 0.32, "d": 0.48, "e": 0.2}, {"c": 0.5, "d": 0.5})
    assert other["tau_from"].startswith("3 earlier elections")
    assert other["tau"] == pytest.approx(same["tau"])
    assert other["tau"] > 2 * answer(estimator, task_after()).diagnostics["tau"]


def test_a_program_is_given_the_result_in_both_sets_of_parties(tmp_path):
    class Copier(pb.ExternalEstimator):
        name = "copier"
        command = ("sh", "-c", 'cp * "$1"', "sh", str(tmp_path))

    past = election({"b": 0.5, "c": 0.25, "d": 0.25}, {"c": 0.4, "d": 0.6}, c="a", d="a")
    Copier().answers(task_after(past), rng())

    def read(name, *columns):
        rows = pd.read_csv(tmp_path / f"{name}.csv").query("election == '2010-05-01'")
        return dict(rows[list(columns)].to_numpy())

    assert read("history", "option", "share") == {"a": 0.5, "b": 0.5}
    assert read("parties", "party", "share") == {"b": 0.5, "c": 0.25, "d": 0.25}
    assert read("polls", "answer", "count") == {"c": 4000, "d": 6000}
