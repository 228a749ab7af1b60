"""A stage of the chain as probit BART with an effect for each area, sampled on cells."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench import Floats, Stage, Table
from pollbench_plugins.models import Chances, Model

# The trials given to an empty cell: too few to matter, but its variance stays finite.
_EMPTY_CELL = 1e-9
# stochtree's defaults for a probit.
_SPLIT_CHANCE, _DEPTH_PENALTY, _MAX_DEPTH, _LEAF_SHAPE = 0.95, 2.0, 10, 3.0
# These two are divided by the number of trees.
_LEAF_SCALE, _FIRST_LEAF_VARIANCE = 1.0, 2.0
# A logit is about 1.6 probits, so this is the Exponential(1) that `mrp` gives an SD.
_SD_RATE = 1.6
_SDS = np.geomspace(0.002, 4, 100)
# From this many cells on, splitting whole columns is faster than stochtree's cell-by-cell walk.
_MANY_CELLS = 4000


def fit_trees(
    names: Sequence[str],
    stage: Stage,
    frame: Table,
    rng: Generator,
    *,
    trees: int,
    burn_in: int,
    draws: int,
    thin: int,
) -> Model:
    """One Markov chain for a stage, with trees on these variables, ready to predict the frame."""
    cells, successes, failures = _with_unpolled_levels(names, stage, frame)
    trials = successes + failures
    names = [name for name in names if np.ptp(cells[name])]
    forest = _Forest(names, cells, trials, trees, rng)
    areas = _AreaEffects(cells, trials)
    centre = scipy.special.ndtri((successes.sum() + 0.5) / (trials.sum() + 1))
    fitted, effects, kept = np.zeros(len(cells)), np.zeros(len(cells)), []
    for sweep in range(1 - burn_in, 1 + draws * thin):
        keep = sweep > 0 and sweep % thin == 0
        errors = latent_errors(centre + fitted + effects, successes, failures, rng)
        latent = fitted + effects + errors
        fitted = forest.sweep(latent - fitted - effects, keep)
        by_area = areas.draw(latent - fitted, rng)
        effects = by_area[cells["area"]]
        if keep:
            kept.append(centre + by_area)
    intercepts = np.column_stack(kept)

    def chances(cells: Table) -> Chances:
        return np.asarray(
            scipy.special.ndtr(forest.predict(cells) + intercepts[cells["area"]]), np.float32
        )

    return chances


def _with_unpolled_levels(
    names: Sequence[str], stage: Stage, frame: Table
) -> tuple[Table, Floats, Floats]:
    """Cells, successes and failures, with an empty cell for each level that only the frame has.

    Trees can then split such a level off, and so carry the prior's doubt about it.
    """
    rows: list[int] = []
    for name in names:
        if frame.variables[name].levels:
            codes, first = np.unique(frame[name], return_index=True)
            rows.extend(first[~np.isin(codes, stage.cells[name])])
    empty = frame.take(np.unique(rows).astype(np.intp))
    for name in names:
        if not frame.variables[name].levels:
            # Their numbers must not stretch the range that thresholds are drawn from.
            clipped = empty[name].clip(stage.cells[name].min(), stage.cells[name].max())
            empty = empty.assign(frame.variables[name], clipped)
    cells = Table.concat([stage.cells, empty])
    counts = np.zeros((2, len(cells)))
    counts[:, : len(stage.cells)] = stage.successes, (stage.trials - stage.successes).clip(0)
    counts[:, counts.sum(axis=0) < _EMPTY_CELL] = _EMPTY_CELL
    return cells, counts[0], counts[1]


def latent_errors(probits: Floats, successes: Floats, failures: Floats, rng: Generator) -> Floats:
    """A draw of each cell's mean error, given the signs of its latents (Albert and Chib)."""
    total = _tail_sums(-probits, successes, rng) - _tail_sums(probits, failures, rng)
    return total / (successes + failures)


def _tail_sums(bounds: Floats, counts: Floats, rng: Generator) -> Floats:
    """Sums of standard normals above their bounds.

    One is drawn exactly. Any other count, which may be a fraction, is normal with the sum's exact
    mean and variance, so that a cell costs the same however many respondents it holds.
    """
    sums, one = np.zeros(len(bounds)), counts == 1
    sums[one] = -scipy.special.ndtri_exp(
        scipy.special.log_ndtr(-bounds[one]) - rng.standard_exponential(one.sum())
    )
    rest = np.flatnonzero(~one & (counts > 0))
    bounds, counts = bounds[rest], counts[rest]
    mean = np.exp(-(bounds**2) / 2 - scipy.special.log_ndtr(-bounds)) / np.sqrt(2 * np.pi)
    sums[rest] = rng.normal(counts * mean, np.sqrt(counts * (1 - mean * (mean - bounds))))
    return sums


class _AreaEffects:
    """Normal effects with an unknown SD. The last, for interviews of no known area, stays 0."""

    def __init__(self, cells: Table, trials: Floats) -> None:
        self._size = len(cells.variables["area"].levels)
        self._places, self._trials = cells["area"] % (self._size + 1), trials
        totals = self._by_area(trials)
        # Each effect's posterior variance, shaped (SD, area).
        self._variances = 1 / (totals + _SDS[:, None] ** -2)
        prior = np.log(_SDS) - _SD_RATE * _SDS
        self._log_odds = prior - np.log1p(totals * _SDS[:, None] ** 2).sum(axis=1) / 2

    def _by_area(self, values: Floats) -> Floats:
        return np.bincount(self._places, values, self._size + 1)[:-1].astype(float)

    def draw(self, residuals: Floats, rng: Generator) -> Floats:
        if self._size == 1:
            return np.zeros(2)
        sums = self._by_area(self._trials * residuals)
        # The effects are integrated out, since a small SD drawn given them would stay small.
        log_odds = self._log_odds + self._variances @ sums**2 / 2
        variances = self._variances[np.argmax(log_odds + rng.gumbel(size=len(_SDS)))]
        return np.append(rng.normal(variances * sums, np.sqrt(variances)), 0)


class _Forest:
    """stochtree's sampler for the mean latent of each cell, whose variance is 1 / trials."""

    def __init__(
        self, names: Sequence[str], cells: Table, trials: Floats, trees: int, rng: Generator
    ) -> None:
        import stochtree  # type: ignore[import-untyped]

        self._names, self._trees, self._dataset = names, trees, stochtree.Dataset
        blocks = _features(names, cells)
        # Each variable is as likely to be split on as any other, however many levels it has.
        weights = np.concatenate([np.full(b.shape[1], 1 / b.shape[1]) for b in blocks])
        self._cells = stochtree.Dataset()
        self._cells.add_covariates(np.hstack(blocks))
        self._cells.add_variance_weights(1 / trials)
        self._residual = stochtree.Residual(np.zeros(len(cells)))
        self._rng = stochtree.RNG(int(rng.integers(2**31)))
        self._errors = stochtree.GlobalModelConfig(global_error_variance=1.0)
        self._prior = stochtree.ForestModelConfig(
            num_trees=trees,
            num_features=len(weights),
            num_observations=len(cells),
            feature_types=np.zeros(len(weights), dtype=int),
            variable_weights=weights / weights.sum(),
            alpha=_SPLIT_CHANCE,
            beta=_DEPTH_PENALTY,
            max_depth=_MAX_DEPTH,
            # It counts cells, and any minimum would keep a table of two from being split.
            min_samples_leaf=0,
            leaf_model_scale=_FIRST_LEAF_VARIANCE / trees,
        )
        self._leaves = stochtree.LeafVarianceModel()
        self._active, self._kept = stochtree.Forest(trees), stochtree.ForestContainer(trees)
        self._sampler = stochtree.ForestSampler(self._cells, self._errors, self._prior)
        self._sampler.prepare_for_sampler(self._cells, self._residual, self._active, 0, np.zeros(1))

    def sweep(self, residuals: Floats, keep: bool) -> Floats:
        """Update every tree and the leaves' variance, and return the fit to the cells."""
        self._residual.update_data(residuals)
        self._sampler.sample_one_iteration(
            self._kept,
            self._active,
            self._cells,
            self._residual,
            self._rng,
            self._errors,
            self._prior,
            keep_forest=keep,
            gfr=False,
            num_threads=1,
        )
        variance = self._leaves.sample_one_iteration(
            self._active, self._rng, _LEAF_SHAPE, _LEAF_SCALE / self._trees
        )
        self._prior.update_leaf_model_scale(variance)
        return np.asarray(self._sampler.get_cached_forest_predictions())

    def predict(self, cells: Table) -> Floats:
        """The kept forests' values, shaped (cell, draw)."""
        features = np.hstack(_features(self._names, cells))
        if len(cells) < _MANY_CELLS:
            dataset = self._dataset()
            dataset.add_covariates(features)
            return np.reshape(self._kept.predict(dataset), (len(cells), -1))
        columns, kept = np.ascontiguousarray(features.T), self._kept

        def below(*node: int) -> np.float32 | NDArray[np.float32]:
            """The values that a node, given as (draw, tree, node), leads to."""
            if kept.is_leaf_node(*node):
                return np.float32(kept.node_leaf_values(*node)[0])
            left = below(*node[:2], kept.left_child_node(*node))
            right = below(*node[:2], kept.right_child_node(*node))
            goes_left = columns[kept.node_split_index(*node)] <= kept.node_split_threshold(*node)
            return np.asarray(right + goes_left * (left - right))

        values = np.zeros((kept.num_samples(), len(cells)), dtype=np.float32)
        for draw, tree in np.ndindex(len(values), self._trees):
            values[draw] += below(draw, tree, 0)
        return values.T.astype(float)


def _features(names: Sequence[str], cells: Table) -> list[Floats]:
    """Each variable's columns: a number, or an indicator for each level.

    stochtree's MCMC splits any column at a threshold, even one that is declared unordered.
    """
    blocks = []
    for name in names:
        column, levels = cells[name][:, None], len(cells.variables[name].levels)
        blocks.append(np.asarray(column == np.arange(levels) if levels else column, dtype=float))
    return blocks or [np.zeros((len(cells), 1))]
