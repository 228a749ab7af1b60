"""Every urn takes parameters, and draws with replacement or without it."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_benchmarks.urns import pollbench_benchmarks
from support import cli, entry, rng, run

URNS = [urn.name for urn in pollbench_benchmarks()]
REGISTRY = Registry()


def urn(spec):
    return REGISTRY.get(pb.Benchmark, spec)


@pytest.mark.parametrize(
    ("name", "blue"), [("urn-fair", 528), ("urn-drift", 548), ("urn-mar", 577), ("urn-mnar", 655)]
)
def test_a_seed_fixes_the_starter_urns_draws(name, blue):
    assert urn(name).draw(rng()).task.polls[-1].counts() == pytest.approx([blue, 1000 - blue])


@pytest.mark.parametrize("name", URNS)
def test_a_poll_of_everybody_finds_the_truth(name):
    for case in urn(f"{name}:n=1500,population_size=1500,replacement=false").waves(rng()):
        for area, polls in case.task.polls_by_area.items():
            assert polls[-1].shares() == pytest.approx(case.truth[area])
        if "urn" in case.populations and name != "urn-proxy":
            names = [variable.name for variable in case.task.covariates]
            polled = case.task.polls[0].respondents.collapse(["area", *names])
            assert (case.populations["urn"].cells()["count"] == polled["count"]).all()


@pytest.mark.parametrize("name", URNS)
def test_with_replacement_a_poll_may_outnumber_the_population(name):
    for case in urn(f"{name}:n=3000,population_size=1000,replacement=true").waves(rng()):
        assert [poll.n for poll in case.task.polls] == pytest.approx([3000] * len(case.task.polls))


def test_equal_odds_give_the_hypergeometric():
    sampler = urn("urn-fair:n=12,population_size=20,replacement=false")
    drawn = sampler.counts(np.tile([8.0, 0, 12], (20_000, 1)), 1.0, 12, rng())
    assert (drawn.sum(axis=1) == 12).all()
    assert not drawn[:, 1].any()
    expected = stats.hypergeom(20, 8, 12).cdf(np.arange(9))
    found = np.bincount(drawn[:, 0], minlength=9).cumsum() / len(drawn)
    assert found == pytest.approx(expected, abs=1.63 / np.sqrt(len(drawn)))


def test_unequal_odds_stay_logistic_at_a_large_sampling_fraction():
    people, log_odds = np.array([2e6, 1e6, 1e6]), np.array([-1.0, 0.5, 2.0])
    expected = people * expit(log_odds - 0.3)
    sampler = urn("urn-fair:replacement=false")
    drawn = sampler.counts(people, np.exp(log_odds), round(expected.sum()), rng())
    assert (np.abs(drawn - expected) < 3 * np.sqrt(expected)).all()


def test_odds_beyond_floating_point_still_give_n():
    sampler = urn("urn-fair:replacement=false")
    drawn = sampler.counts(np.array([5.0, 5]), np.array([1, 1e-30]), 8, rng())
    assert drawn.tolist() == [5, 3]


@pytest.mark.slow
def test_a_large_sampling_fraction_shrinks_the_error_and_not_the_interval():
    spec = "urn-fair:n=750,polls=1,population_size=1000,replacement=false"
    row = entry(run(spec, estimators="unweighted").leaderboard, "unweighted")
    exact = np.sqrt(0.52 * 0.48 / 750 * 250 / 999)
    assert row["empirical_sd"] == pytest.approx(exact, abs=3 * row["empirical_sd_mcse"])
    assert row["mean_se"] == pytest.approx(2 * exact, rel=0.01)
    assert row["coverage"] > 0.99


def test_parameters_shape_the_world():
    case = urn("urn-fair:n=500,polls=10,blue=0.25").draw(rng())
    assert (len(case.task.polls), case.truth["urn"][0]) == (10, pytest.approx(0.25))
    assert urn("urn-drift:polls=1,end=0.6").draw(rng()).truth["urn"][0] == pytest.approx(0.6)
    assert len(urn("urn-campaign:polls=2,n=100").waves(rng())) == 2
    assert not urn("urn-houses:elections=0").draw(rng()).task.history
    neutral = [
        "urn-mar:strength=0",
        "urn-mnar:strength=0",
        "urn-proxy:b_z=0,b_u=0,replacement=true",
    ]
    for spec in [*neutral, "urn-people:old=0,graduate=0,white=0,female=0,replacement=true"]:
        case = urn(f"{spec},n=100000").draw(rng())
        (poll,) = case.task.polls
        assert poll.shares() == pytest.approx(case.truth["urn"], abs=3 * poll.se()[0])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("urn-fair:n=0", "n: Input should be greater"),
        ("urn-fair:strength=1", "Unknown parameter of urn-fair"),
        ("urn-mar:replacement=false", "needs a population_size"),
        ("urn-proxy:n=10001", "n=10001 cannot be drawn without replacement"),
        ("urn-proxy:correlation=2", "correlation: Input should be less"),
        ("urn-stale:n=50,population_size=100,replacement=false", "survey_size=200 cannot"),
        ("urn-areas:population_size=10", "population_size: Input should be greater"),
    ],
)
def test_a_bad_parameter_is_refused(spec, message):
    result = cli("run", spec)
    assert result.exit_code == 2
    assert message in result.stderr
