"""A cell's odds as a product, against the plain sum of its logits."""

import numpy as np
import pytest
from scipy.special import expit

import pollbench as pb
from pollbench_plugins.models.design import Design
from pollbench_plugins.models.formula import parse
from pollbench_plugins.models.laplace import matrix
from pollbench_plugins.models.prediction import fitted

AREA, AGE = pb.Variable("area", tuple("ABCD")), pb.Variable("age", ("young", "middle", "old"))
AREAS = np.repeat(np.arange(4), 3)
FRAME = pb.Table(
    {AREA: AREAS, AGE: np.tile(np.arange(3), 4), pb.Variable("income"): 100.0 * (1 + AREAS)}
)


def assert_is_the_logit(design, coefficients):
    model = fitted(design, coefficients.astype(np.float32), FRAME)
    expected = expit(matrix(design.terms(FRAME)) @ coefficients)
    # Two chunks with the same kinds of people, and then others.
    for rows in ([0, 1, 2], [3, 4, 5], [11, 6, 7], [9], range(12)):
        assert model(FRAME.take(np.array(rows))) == pytest.approx(expected[rows], abs=1e-4)
    typical = expit(matrix(design.terms(FRAME)) @ coefficients.mean(axis=1, keepdims=True))
    assert model.centre(FRAME) == pytest.approx(typical, abs=1e-4)


@pytest.mark.parametrize(
    "formula", ["1", "0 + (1|area)", "(1|age)", "scale(income) + (1|age) + (1 + age|area)"]
)
def test_the_chances_are_those_of_the_summed_logits(formula):
    design = Design(parse(formula), FRAME, FRAME)
    width = sum(term.size for term in design.terms(FRAME))
    assert_is_the_logit(design, np.random.default_rng(0).normal(0, 2, (width, 20)))


def test_huge_logits_of_area_and_person_cancel():
    design = Design(parse("0 + income + income:age"), FRAME, FRAME)
    assert_is_the_logit(design, np.array([[1.0], [-1.001], [-0.999], [-2.0]]))
