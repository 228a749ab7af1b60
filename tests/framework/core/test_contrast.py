"""An answer's covariance, the lead that follows from it, and designs in a poll."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import pollbench as pb
from support import people, poll_of, rng

SHARES = np.array([0.4, 0.3, 0.2, 0.1])


def test_a_lead_follows_the_covariance_the_draws_or_else_the_counts():
    noise = rng().normal(0, [0.01, 0.002, 0.02, 0.004], (50_000, 4))
    draws = SHARES + noise - noise.mean(axis=1, keepdims=True)
    gaps = draws[:, 0] - draws[:, 1]
    for answer in (
        pb.Answer.from_draws(draws),
        pb.Answer(SHARES, se=draws.std(0, ddof=1), covariance=np.cov(draws.T)),
    ):
        lead = pb.contrast(answer, 0, 1)
        assert lead.se == pytest.approx(gaps.std(ddof=1))
        assert lead[1:3] == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=5e-4)
    counted = pb.Answer(SHARES, se=np.sqrt(SHARES * (1 - SHARES) / 1000))
    assert pb.contrast(counted, 0, 1).se == pytest.approx(np.sqrt((0.7 - 0.1**2) / 1000), 1e-5)
    assert np.isnan(pb.contrast(pb.Answer(SHARES), 0, 1)[1:]).all()


def test_a_widened_se_widens_the_lead():
    covariance = (np.diag(SHARES) - np.outer(SHARES, SHARES)) / 500
    answer = pb.Answer(SHARES, se=np.sqrt(covariance.diagonal()), covariance=covariance)
    assert replace(answer, se=None, lower=None, upper=None).lower is None
    wider = replace(answer, se=3 * answer.se, lower=None, upper=None)
    assert pb.contrast(wider, 0, 1).se == pytest.approx(3 * pb.contrast(answer, 0, 1).se)


@pytest.mark.parametrize("votes", [18, 20])
def test_of_two_options_the_lead_is_the_share_rescaled(votes):
    shares = np.array([votes, 20 - votes]) / 20
    lead = pb.contrast(pb.Answer(shares, *pb.wilson(shares, 20)), 0, 1)
    ends = np.array(proportion_confint(votes, 20, method="wilson"))
    assert lead[1:3] == pytest.approx(2 * ends - 1, abs=1e-5)


@pytest.mark.parametrize(
    "matrix", [[[1, 2], [2, 1]], [[1, 0], [0.5, 1]], [[-1, 0], [0, 1]], [1, 1]]
)
def test_nonsense_is_no_covariance(matrix):
    with pytest.raises(ValueError, match="covariance"):
        pb.Answer([0.5, 0.5], covariance=np.array(matrix) / 100)


def test_pooled_polls_share_no_cluster():
    frames = [people(200, seed).assign(design_cluster=np.arange(200) % 20) for seed in (1, 2)]
    frames[1] = frames[1].assign(design_stratum="only")
    pooled = pb.Poll.pool([poll_of(frame) for frame in frames])
    means = [(frame["vote"] == "a").groupby(frame["design_cluster"]).mean() for frame in frames]
    variance = sum(part.var() / 20 for part in means) / 4
    assert pooled.se() == pytest.approx(np.sqrt(variance))
