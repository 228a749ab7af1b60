"""Which interviews stand for an area's population, and whose votes the shares are shares of."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pollbench.core.answer import Answer, Diagnostics
from pollbench.core.errors import NotApplicable
from pollbench.core.parts.bootstrap import multipliers
from pollbench.core.parts.design_matrix import DesignMatrix
from pollbench.core.parts.reference import Reference
from pollbench.core.population import Population, Records
from pollbench.core.table import Floats, Table
from pollbench.core.task import AreaTask
from pollbench.core.weights import Weights

LEFT_OUT = "left_out_for_missing_covariate"
NON_VOTERS = "left_out_as_not_voting"
OUTSIDE = "outside_the_options"
ABSENT = "named_absent_option"
KEPT = "kept_with_missing_covariate"


@dataclass(frozen=True)
class Sample:
    """The latest poll's interviews that are adjusted to the population: those marked in `kept`.

    `membership` is each one's chance of being in the population, and `votes` each one's chance, if
    so, of voting for each option. Turnout is in the first for a population of voters, and in the
    second for one of adults. `counts` accounts for every interview of the poll once, and
    says how many of those kept lack a covariate. `voting` is the stated turnout of `everybody`,
    where it is still to be applied once they are weighted.
    """

    # The `counts` of interviews that an adjustment loses.
    LOST: ClassVar[tuple[str, ...]] = (LEFT_OUT, NON_VOTERS, ABSENT)

    population: Population
    everybody: Table
    voting: Floats | None
    interviews: Table
    kept: NDArray[np.bool_]
    membership: Floats
    votes: Floats
    standing: NDArray[np.bool_]
    counts: dict[str, float]

    @classmethod
    def of(cls, task: AreaTask, complete: bool = True) -> Self:
        """The sample of a `task`. If it has to be `complete`, nobody in it lacks a covariate."""
        everybody, turnout = task.poll.interviews, task.poll.turnout()
        certain = np.broadcast_to(1.0, len(turnout))
        membership, voting = (turnout, certain) if task.population.voters else (certain, turnout)
        members, whole = membership > 0, everybody.complete()
        counted, usable = np.count_nonzero(members), members & whole
        kept = usable if complete else members
        lacking = counted - np.count_nonzero(usable)
        # A slice copies nothing.
        rows = slice(None) if kept.all() else kept
        interviews, standing = everybody.take(rows), task.standing([task.area])[0]

        # Held option by option, since NumPy is slow along an axis as short as the options.
        named = interviews["vote"] == np.arange(len(task.options))[:, None]
        votes = ((named & standing[:, None]) * voting[rows]).T
        respondents = int(np.count_nonzero(named[standing]))
        if respondents < 2:
            needs = ["every covariate"] if complete else []
            needs += [] if standing.all() else ["an option that stands"]
            who = f" with {' and '.join(needs)}" if needs else ""
            raise NotApplicable(f"needs two or more respondents{who}")
        if np.count_nonzero(votes) < 2:
            raise NotApplicable("needs two or more respondents with a chance of voting")

        others = {
            NON_VOTERS: len(members) - counted,
            OUTSIDE: len(interviews) - np.count_nonzero(named),
            ABSENT: np.count_nonzero(named) - respondents,
            KEPT: 0 if complete else lacking,
        }
        counts: dict[str, float] = {
            "respondents": respondents,
            LEFT_OUT: int(lacking) if complete else 0,
            **{name: int(count) for name, count in others.items() if count},
        }
        stated = None if task.population.voters else everybody.weights("turnout").copy()
        return cls(
            task.population,
            everybody,
            stated,
            interviews,
            kept,
            membership[rows],
            votes,
            standing,
            counts,
        )

    def base_weights(self) -> Floats:
        """Each interview's weight before adjustment."""
        base = self.membership * self.interviews.weights("base_weight")
        if np.count_nonzero(base * self.votes.sum(axis=1)) < 2:
            raise NotApplicable("needs two or more respondents with a base weight")
        return base

    def bootstrap(self, replicates: int, rng: Generator) -> Floats:
        """So many `replicates` of the base weights, drawn by `rng`, shaped (replicate, interview).

        It is a Bayesian bootstrap of whole clusters, within strata.
        """
        return self.base_weights() * multipliers(self.interviews, replicates, rng)

    def for_everybody(self, weights: Floats) -> Floats:
        """The `weights` of the sample's interviews among all the poll's, with NaN for the rest."""
        spread = np.full(len(self.kept), np.nan)
        spread[self.kept] = weights
        return spread

    def answer(
        self,
        weights: Floats | Weights,
        design: DesignMatrix | None = None,
        diagnostics: Diagnostics | None = None,
    ) -> Answer:
        """The weighted shares of the votes, with an interval that allows for strata and clusters.

        - `weights`: one for each interview, on any scale, or a `Weights` with its own variance.
        - `design`: the interviews' covariates, if the weights take them to the population's means.
          The se then gets credit for that, and carries the sampling error of a survey's means.
        - `diagnostics`: numbers and text to keep after the `counts`.
        """
        if not isinstance(weights, Weights):
            values = np.asarray(weights, float)
            if values.shape != (len(self.votes),) or not np.isfinite(values).all():
                raise ValueError(f"weights must be {len(self.votes)} finite numbers")
            totals = values @ self.votes
            if min(values.sum(), totals.sum()) <= 0 or totals.min() < 0:
                raise NotApplicable("the weights give an option a share below zero, or no votes")
            values = self.for_everybody(values / values.mean())
            if design is None:
                weights = Weights(self.everybody, values, self.voting)
            else:
                weights = _Balanced(self, values, design)
        return weights.answer(self.votes, self.standing, {**self.counts, **(diagnostics or {})})


class _Balanced(Weights):
    """Weights that give the columns of a design matrix their means in the population."""

    def __init__(self, sample: Sample, values: Floats, design: DesignMatrix) -> None:
        super().__init__(sample.everybody, values, sample.voting)
        self._design, self._population = design, sample.population
        self._x, self.base = np.insert(design.x, 0, 1, axis=1), sample.base_weights()
        self._inverse = self._inverse_under(self.base)
        self.place = np.arange(len(self.base))
        self.leverages = self.base * np.sum(self._x @ self._inverse * self._x, axis=1)
        self.exact = not isinstance(sample.population, Records)

    def fit(self, sums: Floats) -> Floats:
        return self._x @ (self._inverse @ (self._x.T @ sums))

    def from_source(self, sums: Floats) -> Floats:
        # Under the final weights, the fit is how the shares move when the means do.
        weights = self.values[self.kept]
        totals = self._x.T @ (sums * (weights > 0)[:, None]) * weights.sum()
        slopes = (self._inverse_under(weights.clip(0)) @ totals)[1:]
        reference = Reference.of(self._population)
        return reference.covariance_of_means(self._design.of(reference.cells) @ slopes)

    def _inverse_under(self, weights: Floats) -> Floats:
        """What turns a column's weighted totals into its coefficients by least squares."""
        return np.asarray(np.linalg.pinv((self._x.T * weights) @ self._x, hermitian=True))
