"""The estimators that start from the last election, against arithmetic and statsmodels."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import pollbench as pb
from pollbench_benchmarks.elections.gb_2015_seats import Gb2015Seats
from pollbench_plugins.estimators.area_regression import AreaRegression
from pollbench_plugins.estimators.last_result import LastResult
from pollbench_plugins.estimators.mean import Mean
from pollbench_plugins.estimators.proportional_swing import ProportionalSwing
from pollbench_plugins.estimators.uniform_swing import UniformSwing
from pollbench_plugins.swing.multinomial import Logit
from support import DAY, rng

OPTIONS = ("a", "b", "c")
SWINGS = [UniformSwing(), ProportionalSwing()]
ALL = [*SWINGS, AreaRegression()]
PREVIOUS = {"X": (0.5, 0.3, 0.2), "Y": (0.2, 0.4, 0.4), "Z": (0.6, 0.35, 0.05)}


def each(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: e.name)


def poll(area, counts, days_before=0):
    """Counts of the options and, if there is a fourth, of the undecided."""
    shares = dict(zip((*OPTIONS, pb.UNDECIDED), np.divide(counts, sum(counts)), strict=False))
    end = DAY - timedelta(days_before)
    return pb.Poll.topline(shares, sum(counts), area=area, end=end, outside=[*shares][3:])


def task_of(polls, previous=PREVIOUS, **more):
    more = {"areas": [*previous], "options": OPTIONS} | more
    return pb.Task(date=DAY, polls=polls, history=[pb.Election(date(2016, 1, 1), previous)], **more)


def found(estimator, task, figure="shares"):
    answers = estimator.estimate(task, rng()).answers
    return np.array([getattr(answers[area], figure) for area in task.areas])


def test_the_swings_follow_the_latest_national_poll():
    polls = [poll("N", [90, 5, 5], 9), poll("N", [50, 40, 10], 2), poll("X", [1, 1, 98])]
    task = task_of(polls, PREVIOUS | {"N": (0.4, 0.4, 0.2)}, nation="N")
    clipped = np.array([0.7, 0.35, 0]) / 1.05
    uniform = [[0.6, 0.3, 0.1], [0.3, 0.4, 0.3], clipped, [0.5, 0.4, 0.1]]
    assert found(UniformSwing(), task) == pytest.approx(np.array(uniform))
    scaled = np.array([[625, 300, 100], [250, 400, 200], [750, 350, 25], [500, 400, 100]])
    assert found(ProportionalSwing(), task) == pytest.approx(scaled / scaled.sum(1, keepdims=True))
    assert all(e.answers(task, rng())["X"].lower is None for e in SWINGS)


@each(SWINGS)
def test_untypical_areas_that_have_not_changed_show_no_swing(estimator):
    polls = [poll("X", [5, 90, 5], 9), poll("X", [50, 30, 20]), poll("Y", [200, 400, 400])]
    previous = PREVIOUS | {"N": (0.45, 0.35, 0.2)}
    task = task_of(polls, previous, nation="N")
    assert found(estimator, task) == pytest.approx(np.array([*previous.values()]))


def test_areas_polls_count_by_their_size():
    task = task_of([poll("X", [60, 20, 20]), poll("Y", [60, 120, 120])])
    assert found(UniformSwing(), task)[2] == pytest.approx([0.625, 0.325, 0.05])


def test_the_nations_previous_result_is_added_up_if_the_history_lacks_it():
    more = {"areas": [*PREVIOUS, "N"], "nation": "N", "sizes": {"X": 2, "Y": 1, "Z": 1}}
    shares = found(UniformSwing(), task_of([poll("N", [5500, 2375, 2125])], **more))
    assert shares[[0, 3]] == pytest.approx(np.array([[0.6, 0.2, 0.2], [0.55, 0.2375, 0.2125]]))


@each(SWINGS)
def test_a_new_party_gets_its_polled_share(estimator):
    task = task_of([poll("X", [45, 45, 10])], {"X": (0.5, 0.5, 0), "Y": (0.7, 0.3, 0)})
    assert found(estimator, task)[:, 2] == pytest.approx([0.1, 0.1])


def test_last_result_shares_out_the_votes_of_those_who_no_longer_stand():
    task = task_of([], PREVIOUS | {"Y": (0, 0, 1)}, absent={"X": ["c"], "Y": ["c"]})
    expected = [[0.625, 0.375, 0], [0.5, 0.5, 0], PREVIOUS["Z"]]
    assert found(LastResult(), task) == pytest.approx(np.array(expected))


@each(ALL)
def test_it_skips_with_a_reason(estimator):
    task = task_of([poll("X", [5, 3, 2]), poll("Y", [2, 4, 4])])
    for change, area, reason in [
        ({"areas": ["X"]}, "X", "needs several areas"),
        ({"history": []}, "X", "no area has a previous result"),
        ({"polls": []}, "X", "poll"),
        ({"areas": ["X", "Y", "new"]}, "new", "the area has no previous result"),
    ]:
        refusal = estimator.answers(replace(task, **change), rng())[area]
        assert refusal.status == "skipped"
        assert reason in refusal.reason


amounts = st.lists(st.sampled_from([0, 0, 1, 7, 100_000]), min_size=3, max_size=3).filter(any)


@each([*ALL, LastResult()])
@given(st.lists(st.tuples(amounts, amounts, st.sampled_from(["", "a", "bc"])), min_size=2))
def test_awkward_tasks_are_answered_and_absent_options_get_nothing(estimator, areas):
    task = task_of(
        [poll(str(i), counts) for i, (counts, _, _) in enumerate(areas)],
        {str(i): np.divide(votes, sum(votes)) for i, (_, votes, _) in enumerate(areas)},
        absent={str(i): tuple(absent) for i, (_, _, absent) in enumerate(areas)},
    )
    assert not found(estimator, task)[~task.standing(task.areas)].any()


def simulate(seed, areas=60, n=100, scatter=0.0, undecided=0.0):
    """A task, its counts and its truth."""
    draw = rng(seed)
    previous = draw.dirichlet([5, 5, 3], areas)
    truth = softmax(4 * previous + [0.2, 0, -0.3], axis=1)
    if scatter:
        truth = np.array([draw.dirichlet(line * (scatter**-2 - 1)) for line in truth])
    unsure = undecided * previous[:, 2:]
    counts = draw.multinomial(n, np.hstack([truth * (1 - unsure), unsure]))
    counts = counts if undecided else counts[:, :3]
    names = [f"area {i}" for i in range(areas)]
    polls = [poll(name, votes) for name, votes in zip(names, counts, strict=True)]
    return task_of(polls, dict(zip(names, previous, strict=True))), counts, truth


def test_the_regression_is_statsmodels_multinomial_logit():
    from statsmodels.discrete.discrete_model import MNLogit

    task, counts, _ = simulate(0, n=300, undecided=0.8)
    # Shares that sum to 1 hold an intercept already.
    previous = np.array([*task.history[0].result.values()])
    area, answer = np.divmod(np.repeat(np.arange(counts[:50].size), counts[:50].ravel()), 4)
    expected = MNLogit(answer, previous[area]).fit(disp=False).predict(previous)
    flat_prior = Logit.fit(1e3 * previous[:50], counts[:50], np.ones((50, 4), bool))
    assert flat_prior.fitted == pytest.approx(expected[:50], abs=1e-6)

    shares = found(AreaRegression(draws=4000), replace(task, polls=task.polls[:50]))
    parties = expected[:, :3] / expected[:, :3].sum(axis=1, keepdims=True)
    assert shares == pytest.approx(parties, abs=0.002)


@pytest.mark.parametrize(
    ("areas", "n", "polled", "scored"),
    [(100, 40, 66, slice(None)), (24, 1000, 8, slice(8, None))],
    ids=["many small polls", "beyond a few large polls"],
)
@pytest.mark.slow
def test_the_interval_covers_the_areas_result(areas, n, polled, scored):
    covered = []
    # Even quantiles of the prior: it is over the prior that a posterior interval covers 95%.
    for seed, scatter in enumerate(-0.1 * np.log((np.arange(80) + 0.5) / 80)):
        task, _, truth = simulate(seed, areas, n, scatter)
        task = replace(task, polls=task.polls[:polled])
        answers = AreaRegression().estimate(task, rng(seed + 100)).answers.values()
        hits = [(a.lower <= t) & (t <= a.upper) for a, t in zip(answers, truth, strict=True)]
        covered += hits[scored]
    assert 0.93 < np.mean(covered) < 0.97


def test_the_order_of_options_and_areas_does_not_matter():
    task, _, _ = simulate(1, areas=6, n=60, undecided=0.5)
    previous = {area: shares[::-1] for area, shares in task.history[0].result.items()}
    backward = task_of(task.polls[::-1], previous, options=OPTIONS[::-1], areas=task.areas[::-1])
    first, second = (found(AreaRegression(draws=100_000), t) for t in (task, backward))
    assert first == pytest.approx(second[::-1, ::-1], abs=0.002)
    # With one count a row the prior does most of the work, so a baseline category would show.
    design, counts, offered = rng().normal(size=(3, 2)), np.eye(3), np.ones((3, 3), bool)
    forward, backward = (Logit.fit(design, c, offered).fitted for c in (counts, counts[:, ::-1]))
    assert forward == pytest.approx(backward[:, ::-1])


def test_where_a_party_is_absent_its_zeros_do_not_count_against_it():
    polls = [poll(str(i), [400, 400, 200] if i < 3 else [500, 500, 0]) for i in range(20)]
    previous = {str(i): (0.5, 0.5, 0) for i in range(20)}
    task = task_of(polls, previous, absent={str(i): ["c"] for i in range(3, 20)})
    assert found(AreaRegression(), task)[0] == pytest.approx([0.4, 0.4, 0.2], abs=0.002)


def test_respondents_count_as_their_areas_latest_toplines():
    task, counts, _ = simulate(2, areas=8, undecided=0.5)
    cells = pd.MultiIndex.from_product([task.areas, [*OPTIONS, pb.UNDECIDED]])
    frame = cells.repeat(counts.ravel()).to_frame(index=False, name=["area", "vote"])
    national = pb.Poll.from_frame(frame, OPTIONS, area="N", end=DAY, outside=[pb.UNDECIDED])
    polled = replace(task, polls=[national, poll("area 0", [900, 50, 50], days_before=1)])
    for estimator in ALL:
        assert found(estimator, polled) == pytest.approx(found(estimator, task))


def test_the_nation_is_the_sum_of_joint_draws_or_is_skipped_alone():
    task, _, _ = simulate(3, areas=10)
    task = replace(task, areas=[*task.areas, "N"], nation="N")
    *areas, nation = AreaRegression().answers(task, rng()).values()
    assert all(isinstance(answer, pb.Answer) for answer in areas)
    assert (nation.status, "no sizes" in nation.reason) == ("skipped", True)
    sizes = {area: i + 1 for i, area in enumerate(task.local_areas)}
    *areas, nation = found(AreaRegression(), replace(task, sizes=sizes), "draws")
    assert nation == pytest.approx(np.average(areas, axis=0, weights=[*sizes.values()]))


@pytest.mark.real_data(*Gb2015Seats.files)
def test_the_check_figures_of_2015():
    (case,) = Gb2015Seats().cases()
    # The check figures let every party stand in each of the 631 polled seats.
    task = replace(case.task, absent={})
    seats = [area for area in task.local_areas if area in task.polls_by_area]
    lib_dem = task.options.index("LD")
    direct = {seat: task.polls_by_area[seat][-1].shares() for seat in seats}
    swings = [dict(zip(task.areas, found(swing, task), strict=True)) for swing in SWINGS]
    errors = [
        np.mean([abs(shares[seat][lib_dem] - case.truth[seat][lib_dem]) for seat in seats])
        for shares in (direct, *swings)
    ]
    assert 100 * np.array(errors) == pytest.approx([3.66, 3.20, 2.99], abs=0.01)


@each(SWINGS)
def test_a_swing_can_take_the_change_from_an_adjusted_poll(estimator):
    previous = PREVIOUS | {"N": (0.4, 0.35, 0.25)}
    polls = [poll("N", [60, 20, 20], 9), poll("N", [40, 40, 20])]
    averaged = task_of([poll("N", [100, 60, 40])], previous, nation="N")
    adjusted = type(estimator)(of=Mean())
    assert found(adjusted, task_of(polls, previous, nation="N")) == pytest.approx(
        found(estimator, averaged)
    )


@each(ALL)
def test_base_weights_undo_an_oversample(estimator):
    def survey(area, times):
        """`times` as many of a's voters were asked as their number warrants."""
        counts = np.multiply(PREVIOUS[area], [2000 * times, 2000, 2000]).round().astype(int)
        frame = pd.DataFrame({"vote": np.repeat(OPTIONS, counts)})
        frame["base_weight"] = np.where(frame["vote"] == "a", 1 / times, 1)
        return pb.Poll.from_frame(frame, OPTIONS, area=area, end=DAY)

    even, uneven = (
        estimator.answers(task_of([survey(area, times) for area in PREVIOUS]), rng())
        for times in (1, 3)
    )
    for area in PREVIOUS:
        assert uneven[area].shares == pytest.approx(even[area].shares, abs=0.01)
