from datetime import timedelta

import numpy as np
import pytest
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import pollbench as pb
from pollbench_plugins.estimators import Kalman
from support import DAY, answer, rng, task_of


def poll(share, n, days_before, pollster="", area="X"):
    end = DAY - timedelta(days_before)
    return pb.Poll.topline({"a": share, "b": 1 - share}, n, area=area, end=end, pollster=pollster)


@pytest.mark.parametrize("most_in_full", [0, 10_000], ids=["sparse", "in full"])
def test_it_agrees_with_a_filter_whose_state_holds_every_area_and_house(most_in_full, monkeypatch):
    monkeypatch.setattr("pollbench_plugins.series.walk._MOST_IN_FULL", most_in_full)
    draw, days = rng(), 40
    rows = [
        (
            draw.uniform(0.47, 0.53),
            draw.integers(300, 2000),
            *draw.integers([3, 0, 0], [days, 3, 2]),
        )
        for _ in range(45)
    ]
    polls = [poll(p, n, int(age), "PQR"[house], "XY"[area]) for p, n, age, house, area in rows]
    seen, design = np.full((days, len(rows)), np.nan), np.zeros((len(rows), 5))
    for i, (share, _, age, house, area) in enumerate(rows):
        seen[days - 1 - age, i], design[i, [area, 2 + house]] = share, 1
    peer = KalmanFilter(len(rows), 5, design=design, transition=np.eye(5), selection=np.eye(5))
    peer["obs_cov"] = np.diag([0.25 / row[1] for row in rows])
    peer["state_cov"] = np.diag([0.003**2] * 2 + [0] * 3)
    peer.initialize_known(np.array([0.5, 0.5, 0, 0, 0]), np.diag([100, 100] + [0.02**2] * 3))
    peer.bind(seen)
    filtered = peer.filter()

    found = Kalman(house_sd=0.02).answers(task_of(*polls, areas=["X", "Y"]), rng())
    for i, area in enumerate("XY"):
        assert found[area].shares[0] == pytest.approx(filtered.filtered_state[i, -1], abs=1e-6)
        assert found[area].se[0] ** 2 == pytest.approx(
            filtered.filtered_state_cov[i, i, -1], rel=0.01
        )


def test_a_house_effect_learnt_in_one_area_is_taken_out_in_another():
    leans = {"high": 0.04, "low": -0.04}
    polls = [poll(0.5 + lean, 5000, d, name) for name, lean in leans.items() for d in range(10)]
    task = task_of(*polls, poll(0.64, 5000, 0, "high", "Y"), areas=["X", "Y"])
    assert answer(Kalman(), task, area="Y").shares[0] == pytest.approx(0.6, abs=0.003)
    assert answer(Kalman(house_sd=0), task, area="Y").shares[0] == pytest.approx(0.64)
