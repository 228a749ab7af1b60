import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import pollbench as pb
from pollbench_plugins.estimators import Mubp
from pollbench_plugins.probit import Probit
from pollbench_plugins.probit_sampler import sample_probit
from support import answer, census, people, poll_of, rng, task_of

Z = pb.Variable("z")
DESIGN = np.array([[1, -1], [1, 0], [1, 2.0]] * 2)
MODEL = Probit(DESIGN, np.repeat([1.0, -1.0], 3), np.array([16, 30, 60, 50, 25, 2.0]))


def test_the_probit_fit_agrees_with_statsmodels():
    rows = np.repeat(np.arange(6), MODEL.sizes.astype(int))
    expected = sm.Probit(MODEL.signs[rows] > 0, DESIGN[rows]).fit(disp=0).params
    assert MODEL.fit() == pytest.approx(expected)


@pytest.mark.parametrize("large_group", [16, np.inf])
def test_the_sampler_agrees_with_the_posterior_on_a_grid(large_group):
    """Whether large groups' latents are drawn as sums or one by one."""
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 2, 200)] * 2), axis=-1).reshape(-1, 2)
    log_posterior = stats.norm.logcdf(MODEL.signs * (grid @ DESIGN.T)) @ MODEL.sizes
    weights = np.exp(log_posterior + stats.norm.logpdf(grid, scale=5).sum(axis=1))
    mean = np.average(grid, axis=0, weights=weights)
    betas, _, squares = sample_probit(MODEL, 100_000, rng(), large_group)
    assert betas.mean(axis=0) == pytest.approx(mean, abs=0.003)
    assert betas.std(axis=0) == pytest.approx(
        np.sqrt(np.diag(np.cov(grid.T, aweights=weights))), rel=0.02
    )
    eta = MODEL.signs * (betas[::100] @ DESIGN.T)
    expected = (1 + eta**2 + eta * stats.norm.pdf(eta) / stats.norm.cdf(eta)) @ MODEL.sizes
    assert squares.mean() == pytest.approx(expected.mean(), rel=0.02)


@pytest.mark.parametrize("fit", ["two-step", "bayesian"])
@pytest.mark.parametrize("phi", [0, 1])
def test_each_end_of_phi_undoes_its_own_kind_of_selection(fit, phi):
    """Selection that tilts z, or u, exponentially leaves both normal, so MUBP is exact."""
    draw, n = rng(phi), 40_000
    selected_on = draw.normal(0.4, 1, n)
    other = 0.7 * selected_on + draw.normal(0, np.sqrt(1 - 0.7**2), n)
    z, u = (selected_on, other) if phi == 0 else (other, selected_on)
    poll = poll_of(pd.DataFrame({"z": 50 + 10 * z, "vote": np.where(u > 0, "a", "b")}), [Z])
    moments = pb.Moments([Z], {"X": ([50], [[100]])}, election=None)
    mubp = Mubp(phi=phi, fit=fit, **({"draws": 400} if fit == "bayesian" else {}))
    assert poll.shares()[0] > 0.6
    assert answer(mubp, task_of(poll, population=moments)).shares[0] == pytest.approx(0.5, abs=0.01)


def test_the_band_runs_from_phi_0_to_phi_1_and_is_no_interval():
    task = task_of(poll_of(people()), population=census())
    ends = sorted(answer(Mubp(phi=phi), task).shares[0] for phi in (0, 1))
    found = answer(Mubp(interval="band"), task)
    assert found.band[:, 0] == pytest.approx(ends, abs=0.003)
    assert found.lower is found.upper is found.se is None


def test_a_sampling_fraction_shrinks_the_adjustment():
    task = task_of(poll_of(people()), population=census())
    whole, half = (
        answer(Mubp(fit="two-step", population_size=n), task).shares for n in (None, 800)
    )
    assert half == pytest.approx((whole + task.polls[0].shares()) / 2)


@pytest.mark.parametrize("fit", ["two-step", "bayesian"])
def test_separation_gives_a_finite_answer(fit):
    frame = people()
    frame.loc[frame["age"] == "18-34", "vote"] = "a"
    poll = poll_of(frame)
    found = answer(Mubp(phi=0, fit=fit), task_of(poll, population=census()))
    assert poll.shares()[0] < found.shares[0] < 0.8


def test_a_proxy_far_from_normal_does_not_move_a_representative_poll():
    party = pb.Variable("party", ("left", "right"))
    votes = ["a"] * 3 + ["b"] * 497 + ["a"] * 400 + ["b"] * 100
    frame = pd.DataFrame({"area": "X", "party": np.repeat(party.levels, 500), "vote": votes})
    itself = pb.Records(frame.drop(columns="vote"), election=None)
    found = answer(Mubp(), task_of(poll_of(frame, [party]), population=itself))
    assert found.shares[0] == pytest.approx(0.403, abs=0.002)
    assert (found.lower[0] + found.upper[0]) / 2 == pytest.approx(0.403, abs=0.004)


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (people().query("age != '60+'"), "no respondent has age=60+"),
        (people().query("(sex == 'f') == (age == '60+')"), "cannot separate covariates"),
        (people().assign(vote="a"), "every respondent named the same option"),
    ],
)
def test_what_the_poll_cannot_identify_is_refused(frame, reason):
    assert reason in answer(Mubp(), task_of(poll_of(frame), population=census())).reason
