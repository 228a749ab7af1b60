"""`blend` on users' inputs, which are unlike the elections that it learns from."""

import numpy as np
import pandas as pd
import pytest

import pollbench as pb

BLEND = "blend:of=raking"


def quoted(found):
    assert found.lead.startswith("blend")
    rows = found.estimates.query("estimator == @found.lead and option == 'Yes'")
    return rows.set_index("area")[["estimate", "lower", "upper"]]


def interviews(n, share, **columns):
    votes = np.where(np.arange(n) < round(n * share), "Yes", "No")
    return pd.DataFrame({"sex": np.tile(["m", "f"], n // 2), "vote": votes, **columns})


def toplines(*rows):
    table = pd.DataFrame(rows, columns=["area", "day", "n", "Yes"])
    days = table.pop("day")
    return table.assign(
        No=100 - table["Yes"],
        date=[f"2024-05-{d:02}" for d in days],
        pollster=days.map("P{}".format),
    )


def test_a_thin_area_with_most_of_the_people_does_not_move_the_well_measured():
    sizes = {"A": 1, "B": 1, "C": 1, "D": 7}
    parts = [*(interviews(4000, 0.5, area=area) for area in "ABC"), interviews(40, 0.25, area="D")]
    cells = [(area, sex, 5000 * size) for area, size in sizes.items() for sex in "mf"]
    census = pd.DataFrame(cells, columns=["area", "sex", "count"])
    shares = quoted(
        pb.adjust(pd.concat(parts, ignore_index=True), "vote", census, estimators=BLEND)
    )["estimate"]
    assert shares[["A", "B", "C"]].tolist() == pytest.approx([0.5] * 3, abs=0.01)
    summed = np.average(shares[list(sizes)], weights=list(sizes.values()))
    assert [shares["all"], summed] == pytest.approx([0.3 * 0.5 + 0.7 * 0.25] * 2)


def test_two_adjustments_that_disagree_both_lie_in_the_interval():
    poll = interviews(2000, 0.5).assign(w=lambda table: np.where(table["vote"] == "Yes", 3, 1))
    census = pd.DataFrame({"sex": ["m", "f"], "count": [500, 500]})
    _, lower, upper = quoted(
        pb.adjust(poll, "vote", census, published_weight="w", estimators=BLEND)
    ).iloc[0]
    assert lower < 0.5 < 0.75 < upper


def test_each_area_of_an_average_is_what_it_would_be_alone():
    rising = [("A", day, 1000, 38 + day) for day in (1, 5, 10, 15, 20)]
    level = [(area, 20, 1000, 50) for area in "BCDE"]
    polls = toplines(*rising, *level, ("F", 20, 500, 56))
    together = quoted(pb.average(polls))
    for area in "ABF":
        alone = quoted(pb.average(polls[polls["area"] == area]))
        assert together.loc[area].tolist() == pytest.approx(alone.loc[area].tolist())
    assert together.loc["F", "estimate"] == pytest.approx(0.56)


def test_one_small_poll_after_a_pause_counts_for_less_than_all_before_it():
    polls = toplines(*(("A", day, 2000, 50) for day in range(1, 12)), ("A", 20, 400, 60))
    share, lower, _ = quoted(pb.average(polls)).iloc[0]
    assert lower < 0.5 < share < 0.545
