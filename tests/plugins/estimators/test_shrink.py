"""`shrink`, against arithmetic."""

from datetime import date

import numpy as np
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Mrp, Pollster, Shrink, Unweighted
from support import DAY, answer, census, people, poll_of, task_of, topline


def after(*shares):
    return [pb.Election(date(2016, 11, 8), {"X": shares})]


def test_it_moves_a_topline_and_its_interval_a_quarter_of_the_way():
    task = task_of(topline(0.6), history=after(0.4, 0.6))
    moved, plain = answer(Shrink(), task), answer(Unweighted(), task)
    assert moved.shares == pytest.approx([0.55, 0.45])
    assert moved.lower - plain.lower == pytest.approx([-0.05, 0.05])
    assert moved.upper - plain.upper == pytest.approx([-0.05, 0.05])
    assert answer(Shrink(weight=1), task).shares == pytest.approx([0.4, 0.6])


def test_it_starts_from_the_published_weights_and_gives_none():
    frame = people(2000).assign(weight=lambda f: np.where(f["vote"] == "a", 3, 1))
    task = task_of(poll_of(frame), history=after(0.4, 0.6))
    published = np.average(frame["vote"] == "a", weights=frame["weight"])
    found = answer(Shrink(), task)
    assert found.shares[0] == pytest.approx(0.75 * published + 0.25 * 0.4)
    assert found.se == pytest.approx(answer(Pollster(), task).se)
    assert (found.weights, found.weighting) == (None, None)


def test_it_moves_another_estimators_draws():
    task = task_of(poll_of(people(2000)), population=census(), history=after(0.2, 0.8))
    found, plain = answer(Shrink(of=Mrp()), task), answer(Mrp(), task)
    assert found.shares[0] == pytest.approx(0.75 * plain.shares[0] + 0.25 * 0.2)
    assert found.draws.mean(axis=0) == pytest.approx(found.shares, abs=0.002)


def test_a_new_party_keeps_its_share_and_one_that_nobody_named_gains():
    poll = pb.Poll.topline({"a": 0.8, "b": 0, "new": 0.2}, 20, area="X", end=DAY)
    found = answer(Shrink(), task_of(poll, history=after(0.5, 0.5, 0)))
    assert found.shares == pytest.approx([0.7, 0.1, 0.2])


def test_with_no_last_result_it_says_that_the_poll_stands():
    found = answer(Shrink(), task_of(topline(0.6)))
    assert found.shares == pytest.approx([0.6, 0.4])
    assert "not moved" in found.notes[0]
