"""MUBP under base weights: what it estimates, and how much it claims to know."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import pollbench as pb
from pollbench_plugins.estimators import Mubp, Raking
from support import answer, census, people, poll_of, rng, task_of

Z = pb.Variable("z")
STANDARD = pb.Moments([Z], {"X": ([0], [[1]])}, election=None)
every_mode = pytest.mark.parametrize(
    "mubp",
    [
        Mubp(),
        Mubp(phi=0),
        Mubp(phi=1),
        Mubp(interval="paper"),
        Mubp(interval="band"),
        Mubp(fit="two-step"),
    ],
    ids=lambda mubp: mubp.label,
)


def adjusted(estimator, frame):
    return answer(estimator, task_of(poll_of(frame), population=census()))


def figures(mubp, frame):
    found = adjusted(mubp, frame)
    parts = found.shares, found.lower, found.upper, found.band
    return [part.tolist() for part in parts if part is not None]


def weighted_people(n=400, heavier=3):
    """Those who name a are so many times `heavier`, and the weights vary besides."""
    frame = people(n)
    weights = rng(1).lognormal(0, 0.5, n) * np.where(frame["vote"] == "a", heavier, 1)
    return frame.assign(base_weight=weights)


@every_mode
def test_equal_weights_are_exactly_no_weights(mubp):
    frame = people().assign(turnout=rng(1).random(400))
    assert figures(mubp, frame.assign(base_weight=0.37)) == figures(mubp, frame)


@every_mode
@pytest.mark.parametrize("factor", [1e-200, 37.5, 1e200])
def test_the_scale_of_the_weights_changes_nothing(mubp, factor):
    frame = weighted_people()
    scaled = frame.assign(base_weight=frame["base_weight"] * factor)
    assert figures(mubp, scaled) == figures(mubp, frame)


@every_mode
def test_a_weight_of_zero_leaves_the_respondent_out(mubp):
    frame = weighted_people()
    kept = (frame.index % 5 > 0) & ((frame["sex"] == "f") | (frame["age"] != "60+"))
    zeroed = frame.assign(base_weight=frame["base_weight"] * kept)
    assert figures(mubp, zeroed) == figures(mubp, frame[kept])


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        (np.append(1, np.zeros(399)), "two or more respondents with a base weight"),
        (1.0 * (people()["age"] != "60+"), "no respondent has age=60+"),
        (1.0 * (people()["vote"] == "a"), "every respondent named the same option"),
        (np.append(1e4, np.ones(399)), "after allowing for weights"),
    ],
)
def test_weights_that_leave_too_little_are_refused(weights, reason):
    assert reason in adjusted(Mubp(), people().assign(base_weight=weights)).reason


@every_mode
@pytest.mark.parametrize("options", ["ab", "abc"])
def test_whole_weights_give_the_estimate_of_repeated_rows(mubp, options):
    # Large, since repeated rows claim a larger n, and a posterior's median moves a little with n.
    frame = people(30_000)
    if "c" in options:
        frame.loc[frame.index % np.where(frame["sex"] == "f", 3, 10) == 0, "vote"] = "c"
    # By the vote within a category, since φ = 1 would itself undo weights by the vote alone.
    times = rng(1).integers(1, 3, 30_000) + 6 * ((frame["vote"] == "b") & (frame["age"] == "35-59"))
    weighted, repeated, ignored = (
        answer(mubp, task_of(poll_of(rows, options=options), population=census())).shares
        for rows in (frame.assign(base_weight=times), frame.loc[frame.index.repeat(times)], frame)
    )
    assert weighted == pytest.approx(repeated, abs=1e-7 if mubp.fit == "two-step" else 0.003)
    assert np.abs(ignored - repeated).max() > 0.05


@pytest.mark.parametrize("phi", [0, 0.5, 1])
def test_the_two_step_fit_is_the_papers_steps_with_statsmodels_weighted_probit(phi):
    draw = rng()
    z = draw.normal(0.4, 1.1, 500)
    y = 0.8 * z + draw.normal(size=500) > 0
    w = draw.lognormal(0.3 * z + 0.5 * y, 0.5)
    probit = sm.families.Binomial(sm.families.links.Probit())
    slope = sm.GLM(1.0 * y, sm.add_constant(z), probit, var_weights=w).fit().params[1]
    proxy = sm.stats.DescrStatsW(slope * z, w)
    a, t = stats.norm.ppf(np.average(y, weights=w)), proxy.demeaned / proxy.std
    rhos = np.linspace(0, 0.99, 2000)[:, None]
    likelihood = stats.norm.logcdf((2 * y - 1) * (a + rhos * t) / np.sqrt(1 - rhos**2)) @ w
    rho = rhos[likelihood.argmax(), 0]
    g = (phi + (1 - phi) * rho) / (phi * rho + 1 - phi)
    spread = np.sqrt(1 + g**2 * (slope**2 / proxy.var - 1))
    expected = stats.norm.cdf((a - g * proxy.mean / proxy.std) / spread)

    poll = poll_of(pd.DataFrame({"z": z, "vote": np.where(y, "a", "b"), "base_weight": w}), [Z])
    found = answer(Mubp(fit="two-step", phi=phi), task_of(poll, population=STANDARD))
    assert found.diagnostics["biserial"] == pytest.approx(rho, abs=5e-4)
    assert found.shares[0] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("heavier", [1, 5, 0.2])
def test_phi_0_is_raking_from_the_base_weights_with_its_se(heavier):
    frame = weighted_people(5000, heavier)
    found, raked = adjusted(Mubp(phi=0), frame), adjusted(Raking(), frame)
    assert found.shares == pytest.approx(raked.shares, abs=5e-4)
    assert found.se == pytest.approx(raked.se, rel=0.03)


def test_the_sampling_fraction_is_that_of_kishs_n():
    frame = weighted_people()
    weights = frame["base_weight"]
    fraction = weights.sum() ** 2 / (weights**2).sum() / 400
    itself = frame.groupby(["area", "sex", "age"])["base_weight"].sum().reset_index(name="count")
    task = task_of(poll_of(frame), population=itself)
    whole, finite = (answer(Mubp(phi=0, population_size=size), task) for size in (None, 400))
    assert finite.se[0] == pytest.approx(whole.se[0] * (1 - fraction), rel=0.01)


def test_a_few_heavy_votes_know_as_much_as_a_simple_sample_with_their_se():
    z = rng().normal(size=6000).round(1)
    y = 2 * z + rng(1).normal(size=6000) > 4
    w = np.where(y, 8.0, 1.0)
    frame = pd.DataFrame({"area": "X", "z": z, "vote": np.where(y, "a", "b"), "base_weight": w})
    moments = {"X": ([np.average(z, weights=w)], [[np.cov(z, aweights=w).item()]])}
    task = task_of(poll_of(frame, [Z]), population=pb.Moments([Z], moments, election=None))
    # The paper's interval is for the bias, which is nil here but for the error of the proxy's mean.
    weighted = answer(Mubp(phi=1, interval="paper"), task).se[0]
    share = np.average(y, weights=w)
    se = sm.WLS(1.0 * y, np.ones(6000), w).fit(cov_type="HC0").bse[0]
    n = round(share * (1 - share) / se**2)
    alike = frame.drop(columns="base_weight").sample(n, replace=True, weights=w, random_state=0)
    task = task_of(poll_of(alike, [Z]), population=task.population)
    assert weighted == pytest.approx(answer(Mubp(phi=1, interval="paper"), task).se[0], rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("oversampled", ["a", "b", "high z"])
def test_phi_0_covers_the_truth_of_an_oversample(oversampled):
    """Response rises with z, and the design invites one group four times as often."""
    draw, replicates, truth = rng(), 400, stats.norm.sf(0.5)
    covered = 0
    for seed in range(replicates):
        z = draw.normal(0.3, 1, 1500)
        vote = np.where(0.6 * z + 0.8 * draw.normal(size=1500) > 0.5, "a", "b")
        favoured = z > 0.5 if oversampled == "high z" else vote == oversampled
        frame = pd.DataFrame({"z": z, "vote": vote, "base_weight": np.where(favoured, 1, 4.0)})
        poll = poll_of(frame[draw.random(1500) < 1 / frame["base_weight"]], [Z])
        found = answer(Mubp(phi=0, draws=400), task_of(poll, population=STANDARD), seed)
        covered += found.lower[0] <= truth <= found.upper[0]
    least, most = stats.binom(replicates, 0.95).interval(0.99)
    assert least <= covered <= most
