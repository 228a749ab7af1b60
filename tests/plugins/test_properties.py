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
from support import AGE, SEX, answer, census, poll_of, rng, task_of

EXACT = [
    *["unweighted", "unweighted:interval=wald", "unweighted:interval=hoeffding", "pollster"],
    *["last-result", "raking", "mubp:fit=two-step", "mean", "ema", "ema:of=raking,by_size=true"],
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
    if found.lower is not None and world.lean == 50 and "wald" not in label:
        assert found.lower[0] < 1, "a unanimous poll does not make the result certain"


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


@pytest.mark.parametrize("label", ["raking", "mubp:fit=two-step", *SAMPLERS])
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
