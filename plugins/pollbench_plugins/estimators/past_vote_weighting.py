"""Assumes that people recall their last vote well, and that a sample which is wrong about that
vote is wrong about this one in the same way.
"""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from pollbench import PAST_VOTE, Answer, Estimate, Estimator, NotApplicable, Poll, Task, Unanswered
from pollbench_plugins.estimators.raking import Raking
from pollbench_plugins.series.figures import with_source
from pollbench_plugins.weighting.recall import Recall, without_past_vote
from pollbench_plugins.weighting.respondents import (
    effective_n,
    least_se,
    linearised_se,
    normal_interval,
    weight_diagnostics,
)


class PastVoteWeighting(Estimator):
    """The weights of `of`, moved toward the last result by recalled vote, in full or in part.

    At a `strength` of 1 the recalled vote meets the result. Past non-voters keep their share.
    """

    name = "past-vote-weighting"
    uses_population = True
    variants = ("strength=0.5",)
    claims = ("narrows-with-n",)
    # `adjust` has no earlier result to weight to. There, rake to a margin of past vote.
    joins_adjust = False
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
        interviews, options = Poll.latest(task.polls_by_area[area]).interviews, len(task.options)
        stands = np.append(task.standing([area])[0], False)
        voters = stands[interviews["vote"].clip(max=options)] & (answer.weights > 0)
        people, before = interviews.take(voters), answer.weights[voters]
        recall, votes = Recall.of(task, area, people, before), np.eye(options)[people["vote"]]
        after = before * (1 + self.strength * (recall.factors() - 1))
        shares, n = after @ votes / after.sum(), effective_n(after)
        # The recalled shares are fixed by the result, so only the scatter within them is left.
        means = recall.means(before, votes)
        past = recall.group < len(means) - 1
        if past.any():
            means[:-1] -= np.average(means[recall.group[past]], axis=0, weights=after[past])
        means[-1] = 0
        residuals = votes - shares - self.strength * means[recall.group]
        se = np.maximum(linearised_se(after, residuals), least_se(n)) * stands[:-1]
        se = with_source(se, answer.source_se)
        weights = answer.weights.copy()
        weights[voters] = after
        return Answer(
            shares,
            *normal_interval(shares, se, n),
            se,
            weights=weights,
            diagnostics={**answer.diagnostics, **weight_diagnostics(after, n)},
            turnout=answer.turnout,
            source_se=answer.source_se,
        )
