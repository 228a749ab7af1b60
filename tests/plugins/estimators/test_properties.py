"""Every built-in estimator keeps its laws, and the adjusters account for every interview."""

from importlib.util import find_spec

import numpy as np
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench.testing import Sketch, laws, reproduce
from support import AGE, DAY, SEX, answer, census, people, poll_of, rng, task_of

REGISTRY = Registry()
EXACT = [
    *["unweighted", "pollster", "last-result", "raking", "poststratification"],
    "past-vote-weighting",
    *["uniform-swing", "proportional-swing", "mean", "ema", "kalman", "total-error", "blend"],
    *["ipw", "doubly-robust", "shrink"],
]
SAMPLERS = ["mubp:draws=300", "mrp:draws=200", "area-regression:draws=200"]
VARIANTS = ["mubp:fit=two-step", "ema:of=raking,by_size=true", "raking:merge_below=5"]
CLASSIFIER = "classifier:draws=25"
BART = "bart:trees=5,burn_in=10,draws=25,thin=1,max_chains=4"
KEEPERS = ["raking", "ipw", "doubly-robust"]
ADJUSTERS = [*KEEPERS, "poststratification", "mubp:fit=two-step", "mubp:draws=2000"]


def estimators(*labels):
    return REGISTRY.choose(pb.Estimator, labels).values()


def test_every_built_in_is_held_to_the_laws():
    held = estimators(*EXACT, *SAMPLERS, BART, CLASSIFIER)
    assert {e.name for e in held} == set(REGISTRY.all(pb.Estimator))


@laws(*estimators(*EXACT), examples=6, replicates=30)
def test_exact(law):
    law.check()


@laws(*estimators(*SAMPLERS, *VARIANTS), examples=4, replicates=20)
def test_samplers_and_variants(law):
    law.check()


@pytest.mark.skipif(find_spec("stochtree") is None, reason="needs stochtree")
@laws(*estimators(BART), examples=1, replicates=10)
def test_bart(law):
    law.check()


@pytest.mark.skipif(find_spec("sklearn") is None, reason="needs scikit-learn")
@laws(*estimators(CLASSIFIER), examples=1, replicates=10)
def test_classifier(law):
    law.check()


@pytest.mark.parametrize("wrapper", ["total-error", "blend"])
def test_a_wrapped_mubp_is_tried_where_selection_is_ignorable(wrapper):
    laws = ["reduces-bias", "removes-bias"]
    table = pb.check(f"{wrapper}:of=(mubp:phi=1,draws=300)", laws=laws, replicates=20)
    # Blend takes the mean of MUBP's figure and the published weights', which here are noise.
    assert table["ok"].tolist() == [True, wrapper == "total-error"]


@pytest.mark.parametrize("label", ["raking:max_weight=2", "mubp:interval=paper,draws=300"])
def test_a_setting_that_cannot_cover_under_selection_does_not_claim_to(label):
    law = "covers-under-selection"
    assert law not in REGISTRY.get(pb.Estimator, label).claims
    assert pb.check(label, laws=law)["status"][0] != "passed"


@pytest.mark.parametrize(
    ("label", "law", "example"),
    [
        ("blend", "weight-scale", Sketch(weights="mild", unanimous=True)),
        ("mrp", "option-order", Sketch(options=3, sizes=(2,), seed=1)),
        ("raking", "row-order", Sketch(areas=3, sizes=(20, 20, 20))),
    ],
)
def test_neither_a_tie_nor_rounding_decides(label, law, example):
    reproduce(label, law, example)


@pytest.mark.parametrize("label", [*ADJUSTERS, "ema:of=raking,by_size=true"])
def test_naming_an_absent_option_counts_as_an_answer_outside_the_options(label):
    frame = people().assign(vote=rng().choice(list("abc"), 400))
    task = task_of(poll_of(frame, options="abc"), population=census(), absent={"X": ["b"]})
    found = answer(REGISTRY.get(pb.Estimator, label), task)
    assert found.shares[1] == 0
    assert found.upper is None or found.upper[1] == found.se[1] == 0
    assert found.diagnostics["named_absent_option"] == task.polls[0].counts()[1]

    outside = pb.Poll.from_frame(frame, "ac", [SEX, AGE], area="X", end=task.date, outside="b")
    expected = answer(
        REGISTRY.get(pb.Estimator, label), task_of(outside, population=task.population)
    )
    assert found.shares[[0, 2]] == pytest.approx(expected.shares)


@pytest.mark.parametrize("label", [f"{a}:missing=drop" if a in KEEPERS else a for a in ADJUSTERS])
@pytest.mark.parametrize("voters", [False, True])
def test_every_interview_is_counted_once(label, voters):
    outside = (pb.NOT_VOTING, pb.UNDECIDED)
    votes = ["a"] * 150 + ["b"] * 140 + ["c"] * 10 + [outside[0]] * 70 + [outside[1]] * 30
    frame = people().assign(vote=votes, turnout=[0] * 5 + [0.8] * 395)
    frame.loc[[20, 310], "age"] = None
    poll = pb.Poll.from_frame(frame, "abc", [SEX, AGE], area="X", end=DAY, outside=outside)
    cells = pb.Cells(census(), election=None, voters=voters)
    found = answer(
        REGISTRY.get(pb.Estimator, label), task_of(poll, population=cells, absent={"X": ["c"]})
    )
    expected = {
        "respondents": (289, 284),
        "named_absent_option": (10, 10),
        "outside_the_options": (99, 30),
        "left_out_as_not_voting": (0, 75),
        "left_out_for_missing_covariate": (2, 1),
    }
    for name, counts in expected.items():
        assert found.diagnostics.get(name, 0) == counts[voters]
    if found.weights is not None:
        assert (len(found.weights), np.isnan(found.weights).sum()) == (400, (2, 76)[voters])


@pytest.mark.parametrize("label", ADJUSTERS)
def test_a_poll_in_which_nobody_will_vote_is_refused(label):
    task = task_of(poll_of(people().assign(turnout=0.0)), population=census())
    assert "a chance of voting" in answer(REGISTRY.get(pb.Estimator, label), task).reason
