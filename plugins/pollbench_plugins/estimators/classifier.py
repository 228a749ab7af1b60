"""Assumes that within a cell respondents vote like everybody else, and that the classifier's
chances are right for every cell. The interval is a bootstrap, which cannot see the model's bias.
"""

import ast
import pkgutil
from dataclasses import replace
from importlib.util import find_spec
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field, field_validator

from pollbench import (
    Answer,
    Cells,
    Estimate,
    Estimator,
    NotApplicable,
    Poll,
    Table,
    Task,
    Unanswered,
    Variable,
)
from pollbench_plugins.models.bootstrap import BASE, fit_classifier
from pollbench_plugins.models.cells import model_cells
from pollbench_plugins.models.chain import Chain, Model, Stage
from pollbench_plugins.models.frame import area_draws, estimate_from
from pollbench_plugins.weighting.sample import KEPT

# Longer than any campaign, so that the polls are pooled.
_ONE_PERIOD = 100_000
_BLANK = "(no answer)"


class Classifier(Estimator):
    """A scikit-learn classifier on all the polls' respondents, post-stratified to the population.

    `model` is an object, or a class's dotted name with any parameters, as in
    `sklearn.tree.DecisionTreeClassifier(max_depth=4)`. Each of the `draws` fits it again.
    """

    name = "classifier"
    uses_population = True
    by_default = False
    joins_adjust = False
    reports_groups = True
    uses_base_weights = True
    claims = ("narrows-with-n", "absent-gets-zero", "doubts-unanimous-poll")
    model: Any = "sklearn.linear_model.LogisticRegression(solver='newton-cholesky')"
    draws: Annotated[int, Field(ge=25, le=10_000)] = 150

    @field_validator("model")
    @classmethod
    def _is_classifier(cls, model: object) -> object:
        if find_spec("sklearn"):
            _built(model)
        return model

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if find_spec("sklearn") is None:
            raise NotApplicable(
                "needs the extra pollbench[sklearn]: pip install scikit-learn, "
                "or uv sync --extra sklearn"
            )
        model = _built(self.model)
        everybody, lacking = _with_everybody(task)
        data = model_cells(everybody, _ONE_PERIOD)
        names = ["area", *(v.name for v in task.covariates), *task.predictors, *task.nesting]
        names = [name for name in names if name in data.frame]

        def fit(stage: Stage) -> Model:
            return fit_classifier(model, names, stage, self.draws, rng)

        chain = Chain(data.tally, fit, rng)
        draws = area_draws(chain, data.frame, len(task.options), self.draws, rng)
        found = estimate_from(task, draws, data.diagnostics | ({KEPT: lacking} if lacking else {}))
        return replace(found, answers={area: _widened(a) for area, a in found.answers.items()})


def _widened(answer: Answer | Unanswered) -> Answer | Unanswered:
    """The usual quantiles of few draws hold too little: 88% with 25. These allow for that."""
    if isinstance(answer, Unanswered) or answer.draws is None:
        return answer
    low, high = np.quantile(answer.draws, [0.025, 0.975], axis=0, method="weibull")
    return replace(
        answer, lower=np.minimum(low, answer.shares), upper=np.maximum(high, answer.shares)
    )


def _built(model: object) -> Any:
    """The classifier that an object is, or that text describes. No text is run as code."""
    from sklearn.base import BaseEstimator, is_classifier

    if isinstance(model, str):
        name, bracket, rest = model.partition("(")
        try:
            call = ast.parse(f"model({rest}" if bracket else "model()", mode="eval").body
            if not isinstance(call, ast.Call) or call.args or not isinstance(call.func, ast.Name):
                raise SyntaxError
            parameters = {str(given.arg): ast.literal_eval(given.value) for given in call.keywords}
        except (SyntaxError, ValueError):
            raise ValueError("write it as CLASS(NAME=VALUE, ...), with text in quotes") from None
        try:
            kind = pkgutil.resolve_name(name.strip())
            if isinstance(kind, type) and issubclass(kind, BaseEstimator):
                model = kind(**parameters)
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(str(error)) from None
    if not (
        isinstance(model, BaseEstimator)
        and is_classifier(model)
        and hasattr(model, "predict_proba")
    ):
        raise ValueError(f"{model} is not a scikit-learn classifier with predict_proba")
    return model


def _with_everybody(task: Task) -> tuple[Task, int]:
    """The task with no blanks, and base weights among the covariates so that cells keep them.

    A missing category is a level of its own, and a missing number is the mean. With the task comes
    the number of interviews that had a blank.
    """
    population, frame = task.population, task.population.cells()
    if not (task.polls and len(frame)):
        return task, 0
    poll = Poll.pool(task.polls)
    table = poll.interviews
    base = table.weights("base_weight")
    if np.count_nonzero(base * poll.turnout() * (table["vote"] < len(task.options))) < 2:
        raise NotApplicable(
            "needs two or more respondents with a base weight and a chance of voting"
        )
    # The bootstrap applies the base weights, so the tally must not.
    people = _filled(table.select(name for name in table.variables if name != "base_weight"))
    polls = [poll.with_interviews(people.assign(BASE, base / base[base > 0].mean()))]
    frame = _filled(frame).assign(BASE, np.ones(len(frame)))
    cells = Cells(frame, election=population.election, voters=population.voters)
    filled = replace(task.with_covariates([]), polls=polls).with_population(cells)
    return filled, int(np.sum(~table.complete()))


def _filled(table: Table) -> Table:
    for variable in table.covariates:
        values, known = table[variable.name], table.known(variable.name)
        if not known.any():
            raise NotApplicable(f"every respondent lacks {variable.name}")
        if variable.levels:
            wider = Variable(variable.name, (*variable.levels, _BLANK))
            table = table.assign(wider, np.where(known, values, len(variable.levels)))
        else:
            table = table.assign(variable, np.where(known, values, values[known].mean()))
    return table
