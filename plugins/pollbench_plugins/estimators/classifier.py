"""Assumes that within a cell respondents vote like everybody else, and that the classifier's
chances are right for every cell. The interval is a bootstrap, which cannot see the model's bias.
"""

import ast
import pkgutil
from typing import Annotated, Any

from numpy.random import Generator
from pydantic import Field, field_validator

from pollbench import Estimate, Estimator, Floats, NotApplicable, Task, poststratify
from pollbench.lazy import missing_extra


class Classifier(Estimator):
    """A scikit-learn classifier on all the polls' respondents, post-stratified to the population.

    `model` is an object, or a class's dotted name with any parameters, as in
    `sklearn.tree.DecisionTreeClassifier(max_depth=4)`. Each of the `draws` fits it again.
    """

    name = "classifier"
    uses_population = True
    by_default = False
    reports_groups = True
    uses_base_weights = True
    claims = ("narrows-with-n", "absent-gets-zero", "doubts-unanimous-poll")
    model: Any = "sklearn.linear_model.LogisticRegression(solver='newton-cholesky')"
    draws: Annotated[int, Field(ge=25, le=10_000)] = 150

    @field_validator("model")
    @classmethod
    def _is_classifier(cls, model: object) -> object:
        if not missing_extra("sklearn", "sklearn"):
            _built(model)
        return model

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if advice := missing_extra("sklearn", "sklearn"):
            raise NotApplicable(advice)
        from sklearn import clone, config_context
        from sklearn.utils import get_tags
        from sklearn.utils.validation import has_fit_parameter

        model = _built(self.model)
        copies = not has_fit_parameter(model, "sample_weight")
        seeds = [name for name in model.get_params() if name.endswith("random_state")]

        def fit(x: Any, y: Any, weights: Floats) -> Any:
            fitted = clone(model).set_params(**dict.fromkeys(seeds, int(rng.integers(2**31))))
            fitted.fit(x, y, **({} if copies else {"sample_weight": weights}))
            return fitted.predict_proba

        sparse = get_tags(model).input_tags.sparse
        with config_context(assume_finite=True):
            return poststratify(
                task,
                fit,
                rng,
                draws=self.draws,
                copies=copies,
                matrix="sparse" if sparse else "dense",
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
