"""Assumes that people recall their last vote well, and that a sample which is wrong about that
vote is wrong about this one in the same way.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from pollbench import (
    PAST_VOTE,
    Answer,
    Estimate,
    Estimator,
    Floats,
    NotApplicable,
    Poll,
    Table,
    Task,
    Unanswered,
    Weights,
    normal_interval,
)
from pollbench_plugins.estimators.raking import Raking
from pollbench_plugins.weighting.recall import Recall, without_past_vote
from pollbench_plugins.weighting.respondents import cell_sums


class PastVoteWeighting(Estimator):
    """The weights of `of`, moved toward the last result by recalled vote, in full or in part.

    At a `strength` of 1 the recalled vote meets the result. Past non-voters keep their share.
    """

    name = "past-vote-weighting"
    uses_population = True
    claims = ("narrows-with-n",)
    reports_groups = True
    uses_base_weights = True
    of: Estimator = Raking()
    strength: float = Field(1, ge=0, le=1)

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if PAST_VOTE not in (variable.name for variable in task.covariates):
            raise NotApplicable(f"needs the covariate {PAST_VOTE}")
        answers = self.of.answers(without_past_vote(task), rng)
        for area, answer in answers.items():
            try:
                if isinstance(answer, Answer):
                    answers[area] = self._reweighted(task, area, answer)
            except NotApplicable as refusal:
                answers[area] = Unanswered("skipped", str(refusal))
        return Estimate(tuple(task.options), answers)

    def _reweighted(self, task: Task, area: str, answer: Answer) -> Answer:
        if answer.weights is None or area not in task.polls_by_area:
            raise NotApplicable(f"{self.of.name} gives no weights")
        everybody, options = Poll.latest(task.polls_by_area[area]).interviews, len(task.options)
        stands = np.append(task.standing([area])[0], False)
        voting = answer.weighting.voting if answer.weighting else np.ones(len(everybody))
        voters = stands[everybody["vote"].clip(max=options)] & (answer.weights * voting > 0)
        recall = Recall.of(task, area, everybody.take(voters), (answer.weights * voting)[voters])
        weights, groups = answer.weights.copy(), np.full(len(everybody), -1)
        weights[voters] *= 1 + self.strength * (recall.factors() - 1)
        groups[voters] = np.where(recall.group < len(recall.shares) - 1, recall.group, -1)

        def made(values: Floats) -> Weights:
            return _Recalled(everybody, values, voting, groups, self.strength)

        votes = np.eye(options)[everybody["vote"][voters]] * voting[voters, None]
        reweighted = made(np.where(voters, weights, np.nan)).answer(
            votes, stands[:-1], answer.diagnostics
        )
        reweighted = replace(
            reweighted, weights=weights, turnout=answer.turnout, weighting=made(weights)
        )
        if answer.source_se is None or reweighted.se is None:
            return reweighted
        se = np.hypot(reweighted.se, answer.source_se)
        n = float(reweighted.diagnostics["effective_n"])
        lower, upper = normal_interval(reweighted.shares, se * reweighted.stretch, n)
        return replace(reweighted, lower=lower, upper=upper, se=se, source_se=answer.source_se)


class _Recalled(Weights):
    """Weights that move `groups` of past voters toward fixed shares. The rest have the code -1."""

    def __init__(
        self,
        interviews: Table,
        values: Floats,
        voting: Floats,
        groups: NDArray[np.intp],
        strength: float,
    ) -> None:
        super().__init__(interviews, values, voting)
        self._groups, self._strength = groups[self.kept] + 1, strength
        self.place, self.base = np.arange(len(self._groups)), values[self.kept]

    def fit(self, sums: Floats) -> Floats:
        """The recalled shares are fixed by the result, so only the scatter within them is left."""
        weights, voting = self.values[self.kept], self.voting[self.kept, None]
        totals = cell_sums(self._groups, weights, voting).clip(1e-300)
        sums = cell_sums(self._groups, np.ones(1), sums)
        means = sums / totals - sums[1:].sum(axis=0) / max(totals[1:].sum(), 1e-300)
        means[0] = 0
        return np.asarray(self._strength * voting * means[self._groups])
