"""Past-vote weighting, and what `blend` makes of past vote."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Blend, PastVoteWeighting, Pollster, Raking
from support import AGE, SEX, answer, census, people, poll_of, rng, task_of

PAST = pb.Variable(pb.PAST_VOTE, ("a", "b", pb.NOT_VOTING))
LAST = pb.Election(date(2016, 11, 8), {"X": (0.45, 0.55)})
LOYALTY = {"a": 0.9, "b": 0.1, pb.NOT_VOTING: 0.5}


def recalling(n=2000, seed=0, shares=(0.5, 0.3, 0.2), area="X"):
    draw, frame = rng(seed), people(n, seed + 10**6, area)
    frame[pb.PAST_VOTE] = draw.choice(PAST.levels, n, p=shares)
    vote = np.where(draw.random(n) < frame[pb.PAST_VOTE].map(LOYALTY), "a", "b")
    return frame.assign(vote=vote, weight=draw.uniform(0.5, 1.5, n))


def task_with(frame, history=(LAST,)):
    cells = census().merge(pd.DataFrame({pb.PAST_VOTE: PAST.levels}), how="cross")
    return task_of(poll_of(frame, (SEX, AGE, PAST)), population=cells, history=history)


@pytest.mark.parametrize("strength", [0, 0.5, 1])
def test_past_voters_move_to_the_result_and_the_rest_keep_their_share(strength):
    frame = recalling()
    frame.loc[:99, pb.PAST_VOTE] = None
    found = answer(PastVoteWeighting(of=Pollster(), strength=strength), task_with(frame))
    totals = frame.groupby(pb.PAST_VOTE)["weight"].sum()[["a", "b"]]
    factors = frame[pb.PAST_VOTE].map([0.45, 0.55] * (totals.sum() / totals)).fillna(1)
    weights = frame["weight"] * (1 + strength * (factors - 1))
    assert found.weights == pytest.approx(weights.to_numpy())
    assert found.shares[0] == pytest.approx(np.average(frame["vote"] == "a", weights=weights))


def test_what_it_wraps_does_not_use_past_vote():
    task = task_with(recalling())
    plain = task.with_covariates(["sex", "age"]).with_population(task.population)
    found = answer(PastVoteWeighting(strength=0), task)
    assert found.shares == pytest.approx(answer(Raking(), plain).shares)


@pytest.mark.parametrize("strength", [0.5, 1])
@pytest.mark.slow
def test_its_se_is_the_scatter_of_its_estimates(strength):
    estimator = PastVoteWeighting(of=Pollster(), strength=strength)
    found = [answer(estimator, task_with(recalling(500, seed))) for seed in range(300)]
    scatter = np.std([one.shares[0] for one in found])
    assert np.mean([one.se[0] for one in found]) == pytest.approx(scatter, rel=0.1)
    assert scatter < 0.92 * np.sqrt(0.25 / 500)


def test_it_refuses_without_past_vote_or_a_result_of_those_parties():
    bare = task_of(poll_of(people()), population=census(), history=[LAST])
    assert "needs the covariate past_vote" in answer(PastVoteWeighting(), bare).reason
    assert (
        "no earlier result in X" in answer(PastVoteWeighting(), task_with(recalling(), ())).reason
    )


def test_blend_goes_part_of_the_way_to_past_vote_and_to_the_last_result():
    task = task_with(recalling())
    found = answer(Blend(of=Raking()), task)
    learnt, published = found.diagnostics, answer(Pollster(), task).shares[0]
    raked = answer(PastVoteWeighting(strength=0), task).shares[0]
    start = (published + raked) / 2
    pulls = {
        "adjusted": raked - start,
        "recalled": answer(PastVoteWeighting(of=Pollster()), task).shares[0] - published,
        "last": 0.45 - start,
    }
    moved = sum(learnt[f"weight_{name}"] * pull for name, pull in pulls.items())
    assert found.shares[0] == pytest.approx(start + moved)
    assert 0 < learnt["weight_recalled"] < 1
    assert 0 < learnt["weight_last"] < 1
