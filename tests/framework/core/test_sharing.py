"""Work is done once where it would be done alike, and that changes no result."""

import numpy as np
import pytest

import pollbench as pb
from pollbench.core.sharing import sharing
from pollbench_plugins.estimators import Raking
from pollbench_plugins.selection import posterior
from support import census, people, rng, run


def counting(calls):
    def total(values, *rest):
        calls.append(1)
        return values.sum()

    return total


def test_only_equal_arguments_are_reused_and_only_in_a_run():
    total = counting(calls := [])
    with sharing({}):
        found = [pb.reused(total, np.array(values)) for values in ([1, 2], [1, 3], [1, 2])]
    assert (found, len(calls)) == ([3, 4, 3], 2)
    pb.reused(total, np.array([1, 2]))
    assert len(calls) == 3


def test_old_results_are_dropped_and_what_cannot_be_compared_is_done_again():
    total = counting(calls := [])
    with sharing({}):
        for size in (1, 2, 1):
            pb.reused(total, np.ones(size), keep=1)
        for _ in range(2):
            pb.reused(total, np.ones(1), lambda: None)
    assert len(calls) == 5


@pytest.fixture
def fits(monkeypatch):
    calls, fit = [], posterior.bayesian
    monkeypatch.setattr(posterior, "bayesian", lambda *given: calls.append(1) or fit(*given))
    return calls


def test_the_values_of_phi_share_a_fit_and_get_what_they_would_alone(fits):
    def estimates(*estimators):
        options = {"replicates": 3, "in_process": True, "progress": False}
        rows = pb.run("urn-mar", estimators=estimators, **options).estimates
        return rows.query("estimator == 'mubp:phi=1'")[["estimate", "lower", "upper"]].to_numpy()

    together = estimates("mubp", "mubp:phi=0,interval=paper", "mubp:phi=1")
    # A job's turn can end between two entries.
    assert 3 <= len(fits) < 6
    assert np.array_equal(together, estimates("mubp:phi=1"))


def test_the_sensitivity_table_needs_no_fit_of_its_own(fits):
    poll, cells = people().drop(columns="area"), census().drop(columns="area")
    (table,) = pb.adjust(poll, "vote", cells, estimators="mubp").sensitivity
    assert (table.rows["value"].nunique(), len(fits)) == (5, 1)


def test_total_error_does_not_run_the_estimator_again():
    calls = []

    class Noisy(pb.AreaEstimator):
        name = "noisy"

        def estimate_area(self, task, rng):
            calls.append(share := rng.uniform(0.4, 0.6))
            return pb.Estimate.from_shares([share, 1 - share], task, se=[0.01, 0.01])

    poll, cells = people().drop(columns="area"), census().drop(columns="area")
    found = pb.adjust(poll, "vote", cells, estimators=Noisy())
    assert found.lead == "total-error:of=noisy"
    assert calls == [found.estimates["estimate"][0]]


def test_work_is_shared_though_a_turn_ends_between_two_entries(fits, monkeypatch):
    monkeypatch.setattr("pollbench.harness.workers.protocol.TURN_SECONDS", -1)
    counts = []
    for estimators in ("mubp:phi=0,draws=100", "mubp:phi=[0,1],draws=100"):
        fits.clear()
        run("urn-mar", estimators=estimators, replicates=1, in_process=True)
        counts.append(len(fits))
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize("shape", [(1,), (2, 3), (401, 4)])
def test_quantiles_are_numpys(shape):
    draws, levels = rng().normal(size=shape), (0, 0.025, 0.5, 0.975, 1)
    assert pb.quantiles(draws, *levels) == pytest.approx(np.quantile(draws, levels, axis=0))


def test_entries_that_wrap_raking_share_its_weights_and_none_can_edit_anothers():
    class Vandal(pb.Estimator):
        name = "vandal"
        uses_population = True

        def estimate(self, task, rng):
            found = Raking().estimate(task, rng)
            for answer in found.answers.values():
                answer.shares[:], answer.weights[:] = 0.5, 1
                answer.weighting.values.clip(max=1, out=answer.weighting.values)
            return found

    poll, cells = people().drop(columns="area"), census().drop(columns="area")
    alone = pb.adjust(poll, "vote", cells, estimators="raking")
    after = pb.adjust(poll, "vote", cells, estimators=[Vandal(), "raking"])
    shares = [
        found.estimates.query("estimator == 'raking'")["estimate"] for found in (alone, after)
    ]
    assert shares[0].tolist() == shares[1].tolist() != [0.5, 0.5]
    assert alone.weights["raking"].equals(after.weights["raking"])
