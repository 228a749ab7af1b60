"""Total error, and `blend`'s weights, are learnt apart for each kind of sample and question."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Blend, TotalError, Unweighted
from support import DAY, answer

TODAY, LONG_AGO = date(2026, 1, 1), date(1950, 1, 1)
WIDENED = TotalError(of=Unweighted())


def poll(sampling, day, share=0.5, n=1000):
    votes = pd.DataFrame({"vote": np.where(np.arange(n) < round(share * n), "a", "b")})
    return pb.Poll.from_frame(votes, "ab", area="X", end=day, sampling=sampling)


def task(sampling, is_vote=True, day=TODAY, share=0.5, history=()):
    polls = [poll(sampling, day, share)]
    return pb.Task(
        date=day, areas=["X"], options="ab", polls=polls, is_vote=is_vote, history=history
    )


def tau(*args, **more):
    return answer(WIDENED, task(*args, **more)).diagnostics["tau"]


def test_with_no_case_of_its_kind_it_is_the_stated_prior():
    # Probability samples have half a century in the record by then.
    before_any = date(2015, 1, 1)
    assert tau("opt-in", day=before_any) == pytest.approx(0.06)
    assert tau("opt-in", False, day=before_any) == pytest.approx(0.105)
    assert tau("probability", day=LONG_AGO) == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("is_vote", "kind", "prior", "units"),
    [(True, "opt-in-vote", 0.06, 9), (False, "opt-in-question", 0.105, 4)],
)
def test_each_election_or_study_of_its_kind_counts_once(is_vote, kind, prior, units):
    rows = []
    for fact in (fact for fact in task("opt-in").record if fact.kind == kind):
        whole = fact.areas.index(fact.nation) if fact.nation else 0
        figure = "raw" if np.isnan(fact.shares("published")).all() else "published"
        shares, se, result = fact.shares(figure)[whole], fact.se(figure)[whole], fact.result[whole]
        middle = (200 * (shares + result) / 2 + 2) / 204
        excess = np.mean(((shares - result) ** 2 - se**2) / (4 * middle * (1 - middle)))
        rows.append((f"{fact.place} {fact.date}", excess))
    by_unit = pd.DataFrame(rows).groupby(0)[1].mean()
    assert len(by_unit) == units
    expected = (by_unit.sum() + 4 * prior**2) / (units + 4)
    assert tau("opt-in", is_vote) ** 2 == pytest.approx(expected)


def test_a_probability_samples_other_questions_take_its_votes_and_say_so():
    assert tau("probability", False) == tau("probability") < tau("opt-in") < tau("opt-in", False)
    vote, other = (answer(WIDENED, task("probability", is_vote)) for is_vote in (True, False))
    assert "no evidence" in " ".join(other.notes)
    assert "no evidence" not in " ".join(vote.notes)


@pytest.mark.parametrize("is_vote", [True, False])
def test_a_poll_of_another_area_does_not_make_it_an_average(is_vote):
    one = task("opt-in", is_vote)
    elsewhere = pb.Poll.from_frame(
        pd.DataFrame({"vote": ["a", "b"]}), "ab", area="Y", end=TODAY, sampling="opt-in"
    )
    two = replace(one, areas=["X", "Y"], polls=[*one.polls, elsewhere])
    assert answer(WIDENED, two).diagnostics["tau_shared"] == tau("opt-in", is_vote)
    series = replace(one, polls=[*one.polls] * 2)
    assert series.kind == ("average" if is_vote else "opt-in-question")


def missed(sampling):
    """Earlier elections that this kind of sample missed by 20 points."""
    days = [DAY - timedelta(400 * back) for back in range(1, 9)]
    return [pb.Election(day, {"X": (0.5, 0.5)}, [poll(sampling, day, 0.7)]) for day in days]


@pytest.mark.parametrize(("own", "other"), [("opt-in", "probability"), ("probability", "opt-in")])
def test_a_history_teaches_only_its_own_kind(own, other):
    assert tau(own, history=missed(own)) > 0.15
    assert tau(own, history=missed(other)) == tau(own)
    assert tau(own, False, history=missed(own)) == tau(own, False)


def test_blend_trusts_the_last_result_by_kind_of_sampling():
    def weight(sampling, day):
        last = pb.Election(day - timedelta(1000), {"X": (0.4, 0.6)})
        found = answer(Blend(), task(sampling, day=day, history=[last]))
        return found.diagnostics["weight_last"]

    before_any = date(2015, 1, 1)
    assert weight("opt-in", before_any) == pytest.approx(weight("probability", before_any))
    assert abs(weight("opt-in", TODAY) - weight("probability", TODAY)) > 0.01


@pytest.mark.parametrize("share", [0.002, 0.03, 0.09, 0.2])
def test_a_rare_answer_reaches_as_low_as_a_symmetric_interval(share):
    rare = task("opt-in", False, share=share)
    found = answer(WIDENED, rare)
    symmetric = found.shares - 1.96 * found.se
    assert found.lower[0] <= max(symmetric[0], 0) + 1e-5
    assert found.upper[1] == pytest.approx(1 - found.lower[0])
    assert found.upper[0] - share < 0.5 * np.sqrt(share + 0.015)
    assert ("untested on shares under 10%" in " ".join(found.notes)) == (share < 0.1)
    assert "untested" not in " ".join(answer(WIDENED, replace(rare, is_vote=True)).notes)


def test_polls_that_are_pooled_are_opt_in_if_any_is():
    mixed = [poll("probability", DAY), poll("opt-in", DAY)]
    assert pb.Poll.pool(mixed).sampling == "opt-in"
    assert pb.Poll.pool([mixed[0]] * 2).sampling == "probability"
    with pytest.raises(pb.InputError, match="'quota'"):
        poll("quota", DAY)
