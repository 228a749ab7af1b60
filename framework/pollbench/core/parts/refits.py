"""A stage of the chain, fitted by any model to bootstrap samples of its cells."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import scipy
from numpy.random import Generator

from pollbench.core.parts.chain import Chances, Model, Stage
from pollbench.core.table import Floats, Ints, Table, Variable

# The cells' base weights, which average 1.
BASE = Variable("the base weight")
# Up to this many numbers, a dense matrix is quicker than a sparse one.
_SMALL = 100_000
Matrix = Literal["dense", "sparse", "full-rank"]
Predict = Callable[[Any], Any]
Fit = Callable[[Any, Ints, Floats], Predict]


def refitted(
    fit: Fit,
    names: Sequence[str],
    stage: Stage,
    draws: int,
    rng: Generator,
    *,
    copies: bool,
    matrix: Matrix,
) -> Model:
    """A fit for each draw, with the variables in `names` as its features."""
    features = _features(names, stage, matrix)
    x, base = features(stage.cells), stage.cells[BASE.name]
    counts = np.array([(stage.trials - stage.successes).clip(0), stage.successes])
    # Half a respondent each way, as in Jeffreys's prior, so that a unanimous stage leaves doubt.
    counts += 0.5 * (stage.trials + 1e-9) / (stage.trials + 1e-9).sum()

    def draw() -> Predict:
        # A cell's gamma is the sum of its respondents' weights in a Bayesian bootstrap.
        weights = rng.gamma(counts) * base
        if copies:
            weights = rng.poisson(counts * base).astype(float)
        chose, rows = np.nonzero(weights > 1e-6)
        if len(set(chose)) < 2:
            return lambda x: np.full(x.shape[0], chose.mean() if len(chose) else 0.5)
        weights = weights[chose, rows]
        if copies:
            rows, chose = (column.repeat(weights.astype(np.intp)) for column in (rows, chose))
            weights = np.ones(len(rows))
        return fit(x[rows], chose, weights)

    fits = [draw() for _ in range(draws)]

    def chances(cells: Table) -> Chances:
        x = features(cells)
        # The last column, since `predict_proba` gives the chance of failure too.
        columns = [np.reshape(predict(x), (len(cells), -1))[:, -1] for predict in fits]
        return np.column_stack(columns).astype(np.float32).clip(0, 1)

    return chances


def _features(names: Sequence[str], stage: Stage, matrix: Matrix) -> Callable[[Table], Any]:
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
    dense = matrix != "sparse" or len(stage.cells) * starts[-1] <= _SMALL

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
        x = scipy.sparse.csr_array(
            (values.ravel(), columns.ravel(), rows), (len(cells), starts[-1])
        )
        return x.toarray() if dense else x

    if matrix != "full-rank":
        return features
    # A rotation, since dropping a level of each variable would make the order of levels matter.
    axes = scipy.linalg.orth(features(stage.cells).T, 1e-9)
    return lambda cells: features(cells) @ axes
