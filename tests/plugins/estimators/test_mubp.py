import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import pollbench as pb
from pollbench_plugins.estimators import Mubp, Raking
from pollbench_plugins.selection.probit import Probit
from pollbench_plugins.selection.probit_normal import tail_draws
from pollbench_plugins.selection.probit_sampler import sample_probit
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

Z = pb.Variable("z")
DESIGN = np.array([[1, -1], [1, 0], [1, 2.0]] * 2)
MODEL = Probit(DESIGN, np.repeat([1.0, -1.0], 3), np.array([16, 30, 60, 50, 25, 2.0]))


def test_the_probit_fit_agrees_with_statsmodels():
    rows = np.repeat(np.arange(6), MODEL.sizes.astype(int))
    expected = sm.Probit(MODEL.signs[rows] > 0, DESIGN[rows]).fit(disp=0)
    assert MODEL.fit() == pytest.approx(expected.params)
    assert np.log(MODEL.p_value(MODEL.fit())) == pytest.approx(np.log(expected.llr_pvalue))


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


@pytest.mark.parametrize("as_moments", [False, True])
def test_phi_0_is_raking_however_lumpy_the_proxy(as_moments):
    frame = people(5000)
    frame.loc[frame["age"] == "60+", "vote"] = "b"
    task = task_of(poll_of(frame), population=census())
    raked = answer(Raking(), task)
    if as_moments:
        moments = {"X": task.population.moments()}
        task = task_of(*task.polls, population=pb.Moments([SEX, AGE], moments, election=None))
    found, paper = (answer(Mubp(phi=0, interval=i), task) for i in ("posterior", "paper"))
    assert found.shares == pytest.approx(raked.shares, abs=2e-4)
    assert found.se == pytest.approx(raked.se, rel=0.02)
    assert abs(paper.shares[0] - raked.shares[0]) > 0.005


def test_a_rare_option_has_the_skewed_interval_of_a_proportion():
    frame = people().assign(vote=["a"] * 4 + ["b"] * 396)
    itself = pb.Cells(frame.value_counts(["area", "sex", "age"]).reset_index(), election=None)
    found = answer(Mubp(phi=0), task_of(poll_of(frame), population=itself))
    jeffreys = stats.beta(4.5, 396.5).interval(0.95)
    assert (found.lower[0], found.upper[0]) == pytest.approx(jeffreys, abs=0.002)


def test_the_band_runs_from_phi_0_to_phi_1_and_is_no_interval():
    task = task_of(poll_of(people()), population=census())
    ends = sorted(answer(Mubp(phi=phi), task).shares[0] for phi in (0, 1))
    found = answer(Mubp(interval="band"), task)
    assert found.band[:, 0] == pytest.approx(ends, abs=0.003)
    assert found.lower is found.upper is found.se is None


def test_with_half_the_population_polled_only_the_other_half_is_estimated():
    frame = people()
    polled = frame.value_counts(["area", "sex", "age"]).reset_index()
    rest = census().assign(count=lambda cells: 4 * cells["count"])
    unpolled = answer(Mubp(fit="two-step"), task_of(poll_of(frame), population=rest)).shares
    task = task_of(poll_of(frame), population=pd.concat([polled, rest]))
    found = answer(Mubp(fit="two-step", population_size=800), task)
    assert found.shares == pytest.approx((unpolled + task.polls[0].shares()) / 2)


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


def on_a_grid(model, *axes):
    """The posterior mean and SD of β."""
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    log_density = stats.norm.logcdf(model.signs * (grid @ model.design.T)) @ model.sizes
    log_density += stats.norm.logpdf(grid, scale=5).sum(axis=1)
    weights = np.exp(log_density - log_density.max())
    mean = np.average(grid, axis=0, weights=weights)
    return mean, np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=weights))


@pytest.mark.parametrize("size", [30, 3000])
def test_a_run_of_the_usual_length_explores_a_separated_posterior(size):
    """Everybody in the second category says yes, and everybody in the third says no."""
    design = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1.0]])
    model = Probit(design, np.array([1, -1, 1, -1.0]), np.full(4, float(size)))
    slopes = np.linspace(0, 22, 100)
    mean, sd = on_a_grid(model, np.linspace(-4, 4, 21) / np.sqrt(size), slopes, -slopes)
    runs = [sample_probit(model, 5000, rng(seed))[0] for seed in range(10)]
    for betas in runs:
        # Four Monte Carlo errors of 200 independent draws.
        assert (np.abs(betas.mean(axis=0) - mean) < 4 * sd / np.sqrt(200)).all()
    assert np.vstack(runs).std(axis=0) == pytest.approx(sd, rel=0.06)


def test_the_sampler_takes_fractional_sizes():
    model = Probit(DESIGN, MODEL.signs, np.array([3.3, 7.5, 12.2, 10.6, 5.1, 0.4]))
    mean, sd = on_a_grid(model, *[np.linspace(-2, 3, 200)] * 2)
    betas = sample_probit(model, 100_000, rng())[0]
    assert betas.mean(axis=0) == pytest.approx(mean, abs=0.01)
    assert betas.std(axis=0) == pytest.approx(sd, rel=0.02)


def test_under_separation_the_seed_and_the_prior_stay_out_of_the_answer():
    frame = people(4000)
    frame["vote"] = frame["age"].map({"18-34": "a", "60+": "b"}).fillna(frame["vote"])
    poll = poll_of(frame)
    task = task_of(poll, population=census())
    found = [answer(Mubp(), task, seed) for seed in range(8)]
    assert np.std([each.upper[0] for each in found]) < found[0].se[0] / 5
    itself = pb.Records(frame.drop(columns="vote"), election=None)
    assert answer(Mubp(), task_of(poll, population=itself)).se[0] < 1.5 * poll.se()[0]


@pytest.mark.parametrize("fit", ["two-step", "bayesian"])
@pytest.mark.parametrize("options", ["abc", "abcdefg"])
def test_several_options_recover_the_population_under_selection_on_z(fit, options):
    draw, k = rng(), len(options)

    def electorate(mean, n):
        z = draw.normal(mean, 1, n).round(1)
        liking = np.outer(z, np.linspace(-0.6, 0.6, k)) + draw.normal(size=(n, k))
        return pd.DataFrame({"z": z, "vote": np.array(list(options))[liking.argmax(axis=1)]})

    truth = electorate(0, 200_000)["vote"].value_counts(normalize=True).sort_index().to_numpy()
    poll = poll_of(electorate(0.6, 40_000), [Z], tuple(options))
    moments = pb.Moments([Z], {"X": ([0], [[1]])}, election=None)
    mubp = Mubp(phi=0, fit=fit, **({"draws": 400} if fit == "bayesian" else {}))
    assert np.abs(poll.shares() - truth).max() > 0.06
    assert answer(mubp, task_of(poll, population=moments)).shares == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("answers", ["abc", "abcdefg", ["a", "b", pb.NOT_VOTING]])
def test_several_options_have_the_sampling_error_of_a_multinomial(answers):
    chances = np.array([8, 8] + [1] * (len(answers) - 2))
    frame = people(2000).assign(vote=rng(1).choice(list(answers), 2000, p=chances / chances.sum()))
    options = [option for option in answers if option != pb.NOT_VOTING]
    outside = list(answers[len(options) :])
    poll = pb.Poll.from_frame(frame, options, [SEX, AGE], area="X", end=DAY, outside=outside)
    itself = pb.Records(frame.drop(columns="vote"), election=None)
    found = answer(Mubp(phi=0), task_of(poll, population=itself))
    assert found.se == pytest.approx(poll.se(), rel=0.1)


@pytest.mark.parametrize("fit", ["two-step", "bayesian"])
@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("voters", [False, True])
def test_turnout_is_allowed_for_whichever_the_population(fit, stated, voters):
    """Response, turnout and the vote all rise with z. Turnout is an answer or a stated chance."""
    draw = rng()

    def adults(mean, n):
        z = draw.normal(mean, 1, n).round(1)
        vote = np.where(0.7 * z + draw.normal(size=n) > 0, "a", "b")
        return pd.DataFrame({"area": "X", "z": z, "vote": vote, "turnout": stats.norm.cdf(0.6 * z)})

    everybody, frame = adults(0, 100_000), adults(0.4, 30_000)
    truth = np.average(everybody["vote"] == "a", weights=everybody["turnout"])
    if not stated:
        frame.loc[draw.random(len(frame)) > frame.pop("turnout"), "vote"] = pb.NOT_VOTING
    poll = pb.Poll.from_frame(frame, "ab", [Z], area="X", end=DAY, outside=[pb.NOT_VOTING])
    records = everybody[["area", "z"]].assign(weight=everybody["turnout"] if voters else 1.0)
    task = task_of(poll, population=pb.Records(records, election=None, voters=voters))
    mubp = Mubp(phi=0, fit=fit, **({"draws": 400} if fit == "bayesian" else {}))
    assert answer(mubp, task).shares[0] == pytest.approx(truth, abs=0.012)


def test_an_option_that_nobody_named_gets_wilsons_interval():
    found = answer(Mubp(), task_of(poll_of(people(), options="abc"), population=census()))
    assert found.shares[2] == 0
    assert found.upper[2] == pytest.approx(
        stats.binomtest(0, 400).proportion_ci(method="wilson").high
    )


def test_the_two_step_fit_refuses_to_divide_by_a_useless_proxy():
    task = task_of(
        poll_of(people().assign(vote=rng(1).choice(["a", "b"], 400))), population=census()
    )
    assert "covariates that predict the vote" in answer(Mubp(fit="two-step", phi=1), task).reason
    assert answer(Mubp(fit="two-step", phi=0), task).shares[0] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("bound", [-9, -2.6, -1, 0, 1.3, 2.4, 3, 9])
def test_latents_have_the_moments_of_a_truncated_normal(bound):
    n = 2_000_000
    total, total_square = tail_draws(float(bound), n, rng())
    mean, square, fourth = (stats.truncnorm(bound, np.inf).moment(k) for k in (1, 2, 4))
    assert total / n == pytest.approx(mean, abs=4 * np.sqrt((square - mean**2) / n))
    assert total_square / n == pytest.approx(square, abs=4 * np.sqrt((fourth - square**2) / n))
