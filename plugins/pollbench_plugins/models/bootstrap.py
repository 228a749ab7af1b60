"""A stage of the chain, fitted by a scikit-learn classifier to bootstrap samples of its cells."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from pollbench import Floats, Table, Variable
from pollbench_plugins.models.chain import Chances, Model, Stage

# The cells' base weights, which average 1.
BASE = Variable("the base weight")
# Up to this many numbers, a dense matrix is quicker than a sparse one.
_SMALL = 100_000


def fit_classifier(
    model: Any, names: Sequence[str], stage: Stage, draws: int, rng: Generator
) -> Model:
    """A copy of the `model` for each draw, with the variables in `names` as its features."""
    from sklearn import clone, config_context
    from sklearn.utils import get_tags
    from sklearn.utils.validation import has_fit_parameter

    features = _features(names, stage, get_tags(model).input_tags.sparse)
    x, base = features(stage.cells), stage.cells[BASE.name]
    counts = np.array([(stage.trials - stage.successes).clip(0), stage.successes])
    # Half a respondent each way, as in Jeffreys's prior, so that a unanimous stage leaves doubt.
    counts += 0.5 * (stage.trials + 1e-9) / (stage.trials + 1e-9).sum()
    takes_weights = has_fit_parameter(model, "sample_weight")
    seeds = [name for name in model.get_params() if name.endswith("random_state")]

    def draw() -> Callable[[Any], Floats]:
        # A cell's gamma is the sum of its respondents' weights in a Bayesian bootstrap.
        weights = rng.gamma(counts) * base
        if not takes_weights:
            weights = rng.poisson(counts * base).astype(float)
        chose, rows = np.nonzero(weights > 1e-6)
        if len(set(chose)) < 2:
            return lambda x: np.full(x.shape[0], chose.mean() if len(chose) else 0.5)
        fitted, weights = clone(model), weights[chose, rows]
        fitted.set_params(**dict.fromkeys(seeds, int(rng.integers(2**31))))
        if takes_weights:
            fitted.fit(x[rows], chose, sample_weight=weights)
        else:
            copies = weights.astype(np.intp)
            fitted.fit(x[rows.repeat(copies)], chose.repeat(copies))
        return lambda x: fitted.predict_proba(x)[:, 1]

    with config_context(assume_finite=True):
        fits = [draw() for _ in range(draws)]

    def chances(cells: Table) -> Chances:
        x = features(cells)
        with config_context(assume_finite=True):
            return np.column_stack([fit(x) for fit in fits]).astype(np.float32)

    return chances


def _features(names: Sequence[str], stage: Stage, may_be_sparse: bool) -> Callable[[Table], Any]:
    """What turns cells into an indicator for each level, and numbers that the poll standardises."""
    weights = stage.trials + 1e-9
    scales = {}
    for name in (name for name in names if not stage.cells.variables[name].levels):
        values = stage.cells[name]
        mean = np.average(values, weights=weights)
        spread = np.sqrt(np.average((values - mean) ** 2, weights=weights))
        scales[name] = mean, spread if np.ptp(values) else np.inf
    sizes = [len(stage.cells.variables[name].terms) for name in names]
    starts = np.cumsum([0, *sizes])
    dense = not may_be_sparse or len(stage.cells) * starts[-1] <= _SMALL

    def features(cells: Table) -> Any:
        values = np.ones((len(cells), len(names)))
        columns = np.tile(starts[:-1], (len(cells), 1)).astype(np.int32)
        for j, name in enumerate(names):
            if name in scales:
                values[:, j] = (cells[name] - scales[name][0]) / scales[name][1]
            else:
                values[:, j] = cells.known(name)
                columns[:, j] += cells[name].clip(0)
        rows = np.arange(0, values.size + 1, len(names), dtype=np.int32)
        x = sparse.csr_array((values.ravel(), columns.ravel(), rows), (len(cells), starts[-1]))
        return x.toarray() if dense else x

    return features
