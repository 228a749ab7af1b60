"""Memory grows with the input, and not with the product of its sizes. Nothing here is timed."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import pollbench as pb
from pollbench.user_data.adjust import choosing
from pollbench_plugins.estimators import Blend, Kalman, Mrp, Raking, TotalError
from pollbench_plugins.models import draws
from support import answer, census, people, poll_of, rng, task_of, topline


def test_mubp_runs_on_very_many_cells_and_levels_only_if_it_is_named(monkeypatch):
    def estimators(**settings):
        poll, cells = people().drop(columns="area"), census().drop(columns="area")
        return set(pb.adjust(poll, "vote", cells, **settings).estimates["estimator"])

    monkeypatch.setattr(choosing, "_MOST_NUMBERS_FOR_SELECTION", 6 * 5)
    assert "mubp" in estimators()
    monkeypatch.setattr(choosing, "_MOST_NUMBERS_FOR_SELECTION", 6 * 5 - 1)
    assert "mubp" not in estimators()
    assert "mubp" in estimators(estimators="mubp")


def test_a_design_that_would_take_gigabytes_is_refused():
    town = pb.Variable("town", tuple(map(str, range(1000))))
    rows = pb.Table({town: np.arange(250_000) % 1000})
    with pytest.raises(pb.NotApplicable, match="250,000 rows by 1,000 levels"):
        pb.DesignMatrix(rows, np.ones(len(rows)))


@pytest.mark.parametrize(
    ("estimator", "count", "noted"),
    [
        (Mrp(), 150, False),
        (Mrp(draws=2000), 2000, False),
        (TotalError(of=Mrp(draws=2000)), 150, True),
        (TotalError(of=Raking()), 150, True),
        (Blend(), 150, True),
    ],
)
def test_many_areas_get_fewer_draws_unless_a_number_is_named(monkeypatch, estimator, count, noted):
    areas = ("X", "Y", "Z")
    polls = [poll_of(people(100, seed, area), area=area) for seed, area in enumerate(areas)]
    task = task_of(*polls, population=census(areas), areas=areas, seats=dict.fromkeys(areas, 1))
    monkeypatch.setattr(draws, "_MOST_NUMBERS", 150 * len(areas) * len(task.options))
    found = answer(estimator, task)
    assert len(found.draws) == count
    assert any(note.endswith("from 150 draws") for note in found.notes) == noted


def test_the_largest_task_has_hundreds_of_draws_and_a_parliament_has_all():
    assert (draws.draws_for(20_000, 5), draws.draws_for(651, 30)) == (500, 2000)


def test_house_effects_take_no_table_of_pollsters_by_pollsters():
    def peak(pollsters):
        polls = [
            replace(topline(share, days_before=k % 300), pollster=str(k % pollsters))
            for k, share in enumerate(rng().uniform(0.45, 0.55, 1500))
        ]
        task = task_of(*polls)
        Kalman().estimate(task, rng())
        tracemalloc.start()
        effects = Kalman().estimate(task, rng()).effects["pollster"]
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(effects) == pollsters
        return most

    assert peak(1000) < 3 * peak(100)
