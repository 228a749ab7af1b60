"""Entries go round the same areas, and `reused` serves as many of them as it can hold."""

import weakref

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.sharing import sharing
from pollbench_plugins.selection import posterior
from support import census, people

KEEP, ROUNDS = 48, 6


class Fits:
    """Counts the calls, and the most results that were alive at once."""

    def __init__(self):
        self.count, self.most_alive, self._alive = 0, 0, weakref.WeakValueDictionary()

    def __call__(self, area):
        self.count += 1
        self._alive[self.count] = result = np.array(area)
        self.most_alive = max(self.most_alive, len(self._alive))
        return result

    def go_round(self, areas):
        for _ in range(ROUNDS):
            assert [int(pb.reused(self, area, keep=KEEP)) for area in areas] == list(areas)


@pytest.mark.parametrize("areas", [1, 48, 49, 50, 96, 500])
def test_only_the_areas_that_cannot_be_held_are_fitted_again(areas):
    fits = Fits()
    with sharing({}):
        fits.go_round(range(areas))
    assert fits.count == areas + (ROUNDS - 1) * max(areas - KEEP, 0)
    assert fits.most_alive <= KEEP + 1


@pytest.mark.parametrize("then", [range(100, 148), range(48)], ids=["new", "dropped"])
def test_results_that_nobody_wants_give_way(then):
    fits = Fits()
    with sharing({}):
        fits.go_round(range(100))
        fits.count = 0
        fits.go_round(then)
    # Calls that come round again first have to show that the others do not.
    assert fits.count == (48 if then.start else 96)


def test_one_area_too_many_costs_mubp_only_its_own_fits(monkeypatch):
    calls, fit = [], posterior.bayesian
    monkeypatch.setattr(posterior, "bayesian", lambda *given: calls.append(1) or fit(*given))
    monkeypatch.setattr(posterior, "_MOST_AREAS", 3)
    areas = list("WXYZ")
    poll = pd.concat([people(100, seed, area) for seed, area in enumerate(areas)])
    found = pb.adjust(poll, "vote", census(areas), area="area", estimators="mubp:draws=100")
    assert len(calls) == len(areas) + found.sensitivity[0].rows["value"].nunique()
