"""The urns of many areas are consistent worlds, and show what theory says they should."""

import numpy as np
import pytest
from scipy.special import logit

from pollbench_benchmarks.urns.areas import Areas, realigned_votes
from pollbench_benchmarks.urns.campaign import Campaign
from pollbench_plugins.estimators.area_regression import AreaRegression
from pollbench_plugins.estimators.proportional_swing import ProportionalSwing
from support import rng

YELLOW = 2
NAMES = ("area", "age", "education", "tenure", "vote")


def table(result, task):
    return np.array([result[area] for area in task.local_areas])


def estimated(estimator, task):
    answers = estimator.estimate(task, rng()).answers
    return np.array([answers[area].shares for area in task.local_areas])


def slope(shares, task):
    return np.polyfit(table(task.history[0].result, task)[:, YELLOW], shares[:, YELLOW], 1)[0]


@pytest.mark.parametrize("urn", [Areas(), Areas(interactions=5), Campaign()], ids=lambda u: u.label)
def test_the_parts_of_a_case_agree(urn):
    for case in urn.waves(rng()):
        task, standing = case.task, case.task.standing(case.task.local_areas)
        assert standing.sum(axis=0).tolist() == [200, 200, 200, 25]
        for result in (case.truth, task.history[0].result):
            assert ((table(result, task) > 0) == standing).all()
            assert task.add_up(table(result, task)) == pytest.approx(result["nation"])
        assert case.truth["nation"] == pytest.approx([0.42, 0.39, 0.15, 0.04])
        previous = table(task.history[0].result, task)[:, YELLOW]
        assert [*task.predictors["previous_yellow"].values()] == pytest.approx(logit(previous))

        cells = case.populations["urn"].cells().to_frame()
        sizes = cells.groupby("area", observed=True)["count"].sum()
        renters = cells[cells["tenure"] == "rents"].groupby("area", observed=True)["count"].sum()
        assert sizes.to_dict() == task.sizes
        assert (renters / sizes).to_dict() == pytest.approx(case.traits["renters"])

        (poll,) = task.polls
        assert (poll.area, poll.end, poll.n) == ("nation", task.date, 5000)
        assert standing[poll.respondents["area"], poll.respondents["vote"]].all()


def test_selection_is_biased_and_ignorable():
    cases = [Areas().draw(rng(seed)) for seed in range(40)]
    people = np.concatenate([[c.task.polls[0].respondents[n] for n in NAMES] for c in cases], 1)
    counts = np.zeros((200, 3, 2, 2, 4))
    np.add.at(counts, tuple(people), 1)
    frame = np.zeros((200, 3, 2, 2))
    cells = cases[0].populations["urn"].cells()
    frame[tuple(cells[name] for name in NAMES[:-1])] = cells["count"]
    # Response does not depend on the area, so weighting the nation's 12 cells is enough.
    by_cell = counts.sum(axis=0) / counts.sum(axis=(0, 4))[..., None]
    weighted = np.tensordot(frame.sum(axis=0), by_cell, 3) / frame.sum()
    truth = np.array(cases[0].truth["nation"])
    assert weighted == pytest.approx(truth, abs=0.004)
    assert np.abs(np.bincount(people[-1]) / people.shape[1] - truth).max() > 0.03


@pytest.mark.parametrize("interactions", [0, 1.5])
def test_the_interactions_are_all_that_is_not_additive(interactions):
    votes = realigned_votes(interactions).reshape(200, 3, 2, 2, 4)
    red = np.log(votes[..., 1] / votes[..., 0])
    young_renter = red[:, 0, :, 1] - red[:, 0, :, 0] - red[:, 1, :, 1] + red[:, 1, :, 0]
    assert young_renter == pytest.approx(interactions)
    task = Areas().draw(rng()).task
    heartland = table(task.history[0].result, task)[:, 1] > 0.4
    graduate = red[:, 2, 1, 0] - red[:, 2, 0, 0]
    assert graduate == pytest.approx(0.2 + interactions * heartland)


@pytest.mark.slow
def test_one_model_moves_from_proportional_toward_uniform_swing():
    replicates = [Campaign().draw(rng(seed)) for seed in range(6)]
    waves = replicates[0]
    dates = [case.task.date for case in waves]
    assert dates == sorted(set(dates))
    assert dates[-1] == waves[0].election

    def slopes(estimator):
        found = [
            [slope(estimated(estimator, c.task), c.task) for c in waves] for waves in replicates
        ]
        return np.mean(found, axis=0)

    true = np.array([slope(table(case.truth, case.task), case.task) for case in waves])
    model, proportional = slopes(AreaRegression(draws=100)), slopes(ProportionalSwing())
    assert (np.diff(true) > 0).all()
    assert (np.diff(model) > 0).all()
    assert model == pytest.approx(true, abs=0.08)
    assert model[0] == pytest.approx(proportional[0], abs=0.08)
    assert model[-1] == pytest.approx(1, abs=0.08)
    assert (proportional < 0.8).all()
