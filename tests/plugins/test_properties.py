"""What must hold of every built-in estimator, on any task."""

import pickle
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import pollbench as pb
from pollbench.registry import Registry
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

EXACT = [
    *["unweighted", "unweighted:interval=wald", "unweighted:interval=hoeffding", "pollster"],
    *["last-result", "raking", "mubp:fit=two-step", "mean", "ema", "ema:of=raking,by_size=true"],
    "poststratification",
]
SAMPLERS = ["mubp:draws=2000", "mubp:draws=2000,interval=paper", "mrp:draws=1000"]
ESTIMATORS = Registry().choose(pb.Estimator, EXACT + SAMPLERS)


@dataclass(frozen=True)
class World:
    """Polls as (days before, size), and the seed that fills in their respondents."""

    options: tuple[str, ...]
    polls: list[tuple[int, int]]
    seed: int
    lean: float

    def task(self, shuffle=False, scale=1.0):
        draw, polls = rng(self.seed), []
        step = -1 if shuffle else 1
        covariates = [pb.Variable(v.name, v.levels[::step]) for v in (SEX, AGE)][::step]
        for days_before, n in self.polls:
            sex, age = draw.integers(2, size=n), draw.integers(3, size=n)
            liking = draw.gumbel(size=(n, len(self.options)))
            liking[:, 0] += self.lean + 1.5 * sex - age
            frame = pd.DataFrame(
                {
                    "sex": np.array(SEX.levels)[sex],
                    "age": np.array(AGE.levels)[age],
                    "vote": np.array(self.options)[liking.argmax(axis=1)],
                    "weight": scale * draw.lognormal(size=n),
                    "base_weight": scale * draw.lognormal(sigma=0.3, size=n),
                }
            )
            polls.append(poll_of(frame[::step], covariates, self.options[::step], "X", days_before))
        past = pb.Election(
            date(2016, 11, 8), {"X": draw.dirichlet([2] * len(self.options))[::step]}
        )
        cells = census().assign(count=scale * draw.uniform(1, 3, 6))[::step]
        return task_of(*polls[::step], population=cells, history=[past])


def worlds(sizes, leans):
    return st.builds(
        World,
        st.sampled_from([("a", "b"), ("a", "b", "c")]),
        st.lists(st.tuples(st.integers(0, 2), sizes), min_size=1, max_size=3),
        st.integers(0, 1000),
        leans,
    )


awkward = worlds(st.sampled_from([1, 2, 3, 8, 30, 300]), st.sampled_from([0, 3, -3, 50]))
ordinary = worlds(st.integers(300, 600), st.floats(0, 1))


def test_every_built_in_is_held_to_these_properties():
    assert {e.name for e in ESTIMATORS.values()} == set(Registry().all(pb.Estimator))


@pytest.mark.parametrize("label", ESTIMATORS)
@given(awkward)
@example(World(("a", "b"), [(0, 1)], 0, 0))
@example(World(("a", "b"), [(0, 300)], 0, 50))
def test_it_answers_soundly_or_refuses_with_a_reason(label, world):
    task = world.task()
    before = pickle.dumps([poll.respondents for poll in task.polls])
    found = answer(ESTIMATORS[label], task)
    assert pickle.dumps([poll.respondents for poll in task.polls]) == before
    if isinstance(found, pb.Unanswered):
        assert found.status == "skipped", found.reason
        return
    again = answer(pickle.loads(pickle.dumps(ESTIMATORS[label])), task)
    assert again.shares.tolist() == found.shares.tolist()
    if found.lower is not None and "wald" not in label:
        n = sum(poll.n for poll in task.polls)
        if world.lean == 50:
            assert found.lower[0] < 1, "a unanimous poll does not make the result certain"
        if not label.startswith("mrp"):
            assert (found.upper - found.lower > 1 / (n + 4)).all()


@pytest.mark.parametrize("label", ESTIMATORS)
@given(ordinary)
def test_order_and_scale_do_not_matter(label, world):
    """Rows, polls, covariates, levels and options are reversed, and weights and counts scaled."""
    first = answer(ESTIMATORS[label], world.task())
    second = answer(ESTIMATORS[label], world.task(shuffle=True, scale=37.5))
    # Five Monte Carlo errors of a difference, for samplers worth 300 independent draws.
    tolerance = 5 * np.sqrt(2 / 300) * first.se.max() if label in SAMPLERS else 1e-6
    assert first.shares == pytest.approx(second.shares[::-1], abs=tolerance)
    if label in EXACT and first.se is not None:
        assert first.se == pytest.approx(second.se[::-1], abs=tolerance)


@pytest.mark.parametrize("label", ["raking", "poststratification", "mubp:fit=two-step", *SAMPLERS])
@given(ordinary)
def test_a_representative_poll_is_left_alone(label, world):
    frame = replace(world, polls=world.polls[:1]).task().polls[0].respondents.to_frame()
    itself = pb.Records(frame[["area", "sex", "age"]], election=None)
    poll = poll_of(frame.drop(columns="base_weight"), options=world.options)
    found = answer(ESTIMATORS[label], task_of(poll, population=itself))
    tolerance = poll.se().max() / 3 if label in SAMPLERS else 1e-8
    assert found.shares == pytest.approx(poll.shares(), abs=tolerance)


@pytest.mark.parametrize("label", sorted(set(ESTIMATORS) - {"last-result", "mubp:fit=two-step"}))
@given(ordinary)
def test_the_interval_narrows_as_the_poll_grows(label, world):
    small, large = (replace(world, polls=[(0, n)]).task() for n in (150, 6000))
    frame = large.polls[0].respondents.to_frame()[["area", "sex", "age"]]
    # A population like the poll's, since MUBP's doubt about φ does not shrink with n.
    population = pb.Records(frame, election=None)
    wide, narrow = (
        answer(ESTIMATORS[label], t.with_population(population)) for t in (small, large)
    )
    assert (narrow.upper - narrow.lower < wide.upper - wide.lower).all()


ADJUSTERS = ["raking", "poststratification", "mubp:fit=two-step", "mubp:draws=2000"]


@pytest.mark.parametrize("label", [*ADJUSTERS, "ema:of=raking,by_size=true"])
def test_an_option_that_does_not_stand_gets_exactly_zero(label):
    task = replace(World(("a", "b", "c"), [(0, 500)], 1, 0).task(), absent={"X": ["b"]})
    found = answer(ESTIMATORS[label], task)
    assert found.shares[1] == 0
    assert found.upper is None or found.upper[1] == found.se[1] == 0
    assert found.diagnostics["named_absent_option"] == task.polls[0].counts()[1]

    frame = task.polls[0].respondents.to_frame()
    outside = pb.Poll.from_frame(frame, "ac", [SEX, AGE], area="X", end=task.date, outside="b")
    expected = answer(ESTIMATORS[label], task_of(outside, population=task.population))
    assert found.shares[[0, 2]] == pytest.approx(expected.shares)


@pytest.mark.parametrize("label", ADJUSTERS)
@pytest.mark.parametrize("voters", [False, True])
def test_every_interview_is_counted_once(label, voters):
    outside = (pb.NOT_VOTING, pb.UNDECIDED)
    votes = ["a"] * 150 + ["b"] * 140 + ["c"] * 10 + [outside[0]] * 70 + [outside[1]] * 30
    frame = people().assign(vote=votes, turnout=[0] * 5 + [0.8] * 395)
    frame.loc[[20, 310], "age"] = None
    poll = pb.Poll.from_frame(frame, "abc", [SEX, AGE], area="X", end=DAY, outside=outside)
    cells = pb.Cells(census(), election=None, voters=voters)
    found = answer(ESTIMATORS[label], task_of(poll, population=cells, absent={"X": ["c"]}))
    expected = {
        "respondents": (289, 284),
        "named_absent_option": (10, 10),
        "outside_the_options": (99, 30),
        "left_out_as_not_voting": (0, 75),
        "left_out_for_missing_covariate": (2, 1),
    }
    for name, counts in expected.items():
        assert found.diagnostics.get(name, 0) == counts[voters]
    if found.weights is not None:
        assert (len(found.weights), np.isnan(found.weights).sum()) == (400, (2, 76)[voters])


@pytest.mark.parametrize("label", ADJUSTERS)
def test_a_poll_in_which_nobody_will_vote_is_refused(label):
    task = task_of(poll_of(people().assign(turnout=0.0)), population=census())
    assert "a chance of voting" in answer(ESTIMATORS[label], task).reason
