"""An area's posterior draws, which do not depend on φ, and so serve all its values."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.random import Generator

from pollbench import reused
from pollbench_plugins.models.threads import side_by_side
from pollbench_plugins.selection.counts import Counts
from pollbench_plugins.selection.pattern_mixture import PatternMixture, bayesian
from pollbench_plugins.selection.proxy import ProxyTerms
from pollbench_plugins.selection.regression import Regression

# Enough for every US state, unless that would take over about 300 MB.
_MOST_AREAS, _MOST_NUMBERS, _NUMBERS_PER_DRAW = 64, 40_000_000, 16


class Posterior:
    """The mixture of each fitted option: `plain` as in the paper, or `anchored` at φ = 0.

    `counts` has each one's votes by cell, and `fraction` is the part that was polled.
    """

    def __init__(
        self,
        terms: ProxyTerms,
        counts: Mapping[int, Counts],
        fraction: float,
        draws: int,
        seed: int,
    ) -> None:
        def fit(yes: Counts, rng: Generator) -> PatternMixture:
            return bayesian(terms.probit(yes), terms, draws, rng).less_the_polled(fraction)

        self._terms, self._counts, self._fraction = terms, counts, fraction
        fits = side_by_side(fit, [*counts.values()], np.random.default_rng(seed))
        self.plain = dict(zip(counts, fits, strict=True))

    @cached_property
    def anchored(self) -> dict[int, PatternMixture]:
        regression = Regression(self._terms, self._fraction)
        return {k: m.anchored(regression.anchor(self._counts[k])) for k, m in self.plain.items()}


def posterior(
    terms: ProxyTerms, counts: Mapping[int, Counts], fraction: float, draws: int, rng: Generator
) -> Posterior:
    """The `Posterior`, which another value of φ may have drawn already."""
    size = draws * len(counts) * _NUMBERS_PER_DRAW + terms.cells.size + terms.covariances.size
    # One has to be in memory in any case.
    keep = max(min(_MOST_NUMBERS // size, _MOST_AREAS), 1)
    seed = int(rng.integers(2**63))
    return reused(Posterior, terms, counts, fraction, draws, seed, keep=keep)
