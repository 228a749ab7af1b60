"""Who is held to the laws of selection, at which settings, and on what polls."""

from typing import ClassVar

import numpy as np
import pytest

import pollbench as pb
from pollbench.testing import Sketch
from pollbench.testing.checking import Checker
from pollbench.testing.world import SketchWorld
from pollbench_plugins.estimators import Pollster, Raking, TotalError
from support import estimator_of


class Dial(Raking):
    """Raking at a `turn` of 1, and the unweighted poll at 0."""

    name = "dial"
    turn: float = 0

    def estimate_area(self, task, rng):
        raked = super().estimate_area(task, rng).answers[task.area].shares
        shares = self.turn * raked + (1 - self.turn) * task.poll.shares()
        return pb.Estimate.from_shares(shares, task)


class Declared(Dial):
    ignorable_at: ClassVar = {"turn": 1}


class OptedOut(Dial):
    ignorable_at = None


class Committee(pb.Estimator):
    name = "committee"
    members: dict[str, list[pb.Estimator]]

    def estimate(self, task, rng):
        return self.members["chair"][0].estimate(task, rng)


WRAPPERS = pytest.mark.parametrize(
    "wrap", [lambda e: e, lambda e: TotalError(of=e), lambda e: Committee(members={"chair": [e]})]
)


def status(estimator, law="reduces-bias"):
    return pb.check(estimator, laws=law, replicates=10)["status"][0]


@WRAPPERS
def test_an_estimator_is_tried_at_the_settings_that_it_declares(wrap):
    assert [status(wrap(kind())) for kind in (Dial, Declared)] == ["failed", "passed"]


@WRAPPERS
def test_one_that_assumes_otherwise_opts_out(wrap):
    held = ["reduces-bias" in Checker(wrap(kind())).names for kind in (Dial, OptedOut)]
    assert held == [True, False]


def test_a_wrapper_follows_base_weights_only_if_what_it_wraps_does():
    class Wrapper(TotalError):
        uses_base_weights = True

    held = ["follows-base-weights" in Checker(Wrapper(of=e)).names for e in (Raking(), Pollster())]
    assert held == [True, False]


@pytest.mark.parametrize(
    ("declared", "message"),
    [("turn=1", "must be None or parameters"), ({"trun": 1}, "Did you mean 'turn'")],
)
def test_a_mistyped_declaration_is_bad_input(declared, message):
    class Mistyped(Dial):
        ignorable_at = declared

    with pytest.raises(pb.InputError, match=message):
        pb.check(Mistyped())


def test_refusing_a_selected_poll_is_excused_but_not_after_a_claim_and_nor_is_a_crash():
    class Boastful(Raking):
        claims = ("removes-bias",)

    assert status(Raking(max_weight=2)) == "not applicable"
    assert status(Boastful(max_weight=2), "removes-bias") == "refused"
    assert status(estimator_of("crashing", lambda task, rng: 1 / 0)) == "refused"


def test_a_replicate_is_another_poll_of_the_same_people():
    first, second = (SketchWorld(Sketch(replicate=replicate)) for replicate in (0, 1))
    assert first.result() == second.result()
    assert first.task.polls[0].counts().tolist() != second.task.polls[0].counts().tolist()


def test_the_base_weights_of_a_designed_sample_undo_its_bias():
    world = SketchWorld(Sketch(sample="designed", sizes=(50_000,)))
    (poll,), truth = world.task.polls, world.result()["area-1"][0]
    blue, weights = poll.interviews["vote"] == 0, poll.interviews["base_weight"]
    assert blue.mean() > truth + 0.2
    assert np.average(blue, weights=weights) == pytest.approx(truth, abs=0.01)
