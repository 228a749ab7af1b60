"""What `adjust` does about many areas, many cells and large files."""

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.parts import votes
from pollbench.user_data import defaults
from pollbench.user_data.adjust import adjusting
from support import census, people, rng


def in_areas(count, n=150):
    poll = pd.concat(people(n, seed=i, area=f"A{i}") for i in range(count))
    return poll, pd.concat(census().assign(area=f"A{i}") for i in range(count))


def test_an_estimator_that_is_slow_on_many_areas_runs_only_if_it_is_named(monkeypatch):
    poll, cells = in_areas(3)
    assert "mubp" in set(pb.adjust(poll, "vote", cells).estimates["estimator"])
    monkeypatch.setattr(defaults, "MOST_AREAS_FOR_SELECTION", 2)
    assert "mubp" not in set(pb.adjust(poll, "vote", cells).estimates["estimator"])
    assert pb.adjust(poll, "vote", cells, estimators="mubp").lead == "total-error:of=mubp"


def test_only_large_files_get_a_progress_bar(monkeypatch, capsys):
    def errors(**options):
        pb.adjust(people(), "vote", census(), **options)
        return capsys.readouterr().err

    assert errors(estimators="raking") == ""
    monkeypatch.setattr(adjusting, "_LARGE", 100)
    assert "100%" in errors(estimators="raking")
    assert errors(estimators="raking", progress=False) == ""


def test_a_sample_of_a_large_frames_cells_gives_what_all_of_them_do(monkeypatch):
    draw, names = rng(), ["area", "v", "w", "x", "y", "z"]
    codes = np.indices((2, 5, 5, 6, 6, 7)).reshape(6, -1)
    cells = pd.DataFrame({name: [f"{name}{c}" for c in codes[i]] for i, name in enumerate(names)})
    logits = sum(draw.normal(0, 0.5, 7)[column] for column in codes)
    asked = draw.integers(len(cells), size=1500)
    chosen = np.digitize(logits[asked] + draw.logistic(size=1500), [0, 3])
    poll = cells.iloc[asked].assign(vote=np.array(["a", "b", "c"])[chosen])
    cells["count"] = draw.gamma(1, 100, len(cells))

    def estimates():
        found = pb.adjust(poll, "vote", cells, estimators="mrp:draws=400")
        return found.estimates.query("estimator == 'mrp:draws=400'")

    whole = estimates()
    monkeypatch.setattr(votes, "_ENOUGH_CELLS", 0)
    sampled = estimates()
    assert not sampled["se"].equals(whole["se"])
    assert (sampled["estimate"] - whole["estimate"]).abs().max() < 0.05 * whole["se"].min()
    assert sampled["se"].tolist() == pytest.approx(whole["se"].tolist(), rel=0.04)


def test_a_regular_frame_does_not_lead_the_sample_to_the_same_cells_in_every_area():
    place = np.arange(20).repeat(4000)
    shares, means = np.full(len(place), 1 / 4000), np.full((len(place), 2), 0.5)
    means[:3, 1], means[3:4000, 1] = 0.9, 0
    picked = votes._sampled(place, shares, means, 2000, rng())
    assert picked[::2].sum() / picked.sum() == pytest.approx(0.5, abs=0.01)
    # In the first area, three cells have all of one option's votes.
    assert picked[:3] == pytest.approx(shares[:3], rel=0.01)
