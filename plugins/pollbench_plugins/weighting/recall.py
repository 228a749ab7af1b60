"""Respondents' recalled vote, set against the official result of the last election."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench import NOT_VOTING, PAST_VOTE, Floats, NotApplicable, Table, Task
from pollbench_plugins.swing.previous import last_election


def official_shares(task: Task, area: str, past: tuple[str, ...]) -> Floats:
    """The area's last result in the levels of `past` vote, with NaN for one that is no party."""
    votes: Counter[str] = Counter()
    if election := last_election(task, area) or next(iter(task.history[-1:]), None):
        counted = election.electorate
        for place in [area] if area in counted else list(counted) if area == task.nation else []:
            votes.update(counted[place])
        if not votes and area in election.result:
            parties = election.parties or task.options
            votes.update(dict(zip(parties, election.among(parties).result[area], strict=True)))
    shares = np.array([np.nan if p == NOT_VOTING else votes.get(p, np.nan) for p in past])
    if np.count_nonzero(shares > 0) < 2:
        raise NotApplicable(f"no earlier result in {area} has the parties of {PAST_VOTE}")
    return np.asarray(shares / np.nansum(shares))


@dataclass(frozen=True)
class Recall:
    """Weighted respondents by their past vote. A last group holds all who recall no party.

    `shares` is each group's part of the sample, and `targets` its part by the official result.
    """

    group: NDArray[np.intp]
    shares: Floats
    targets: Floats

    @classmethod
    def of(cls, task: Task, area: str, respondents: Table, weights: Floats) -> Self:
        """Those who recall no party keep their part of the sample."""
        if PAST_VOTE not in respondents:
            raise NotApplicable(f"needs the covariate {PAST_VOTE}")
        levels = respondents.variables[PAST_VOTE].levels
        official = official_shares(task, area, levels)
        codes = {level: i for i, level in enumerate(levels) if not np.isnan(official[i])}
        group = respondents.lookup(PAST_VOTE, codes, len(levels))
        shares = np.bincount(group, weights, len(levels) + 1) / weights.sum()
        targets = np.append(np.nan_to_num(official) * (1 - shares[-1]), shares[-1])
        return cls(group, shares, targets)

    def factors(self) -> Floats:
        """What takes each respondent's weight to the result, less parties that nobody recalls."""
        targets = self.targets * (self.shares > 0)
        if targets[:-1].any():
            targets[:-1] *= (1 - self.shares[-1]) / targets[:-1].sum()
        else:
            targets = self.shares
        return np.asarray((targets / np.where(self.shares > 0, self.shares, 1))[self.group])

    def means(self, weights: Floats, votes: Floats) -> Floats:
        """How each group votes now. One with nobody in it votes as the whole sample does."""
        sums = np.zeros((len(self.shares), votes.shape[1]))
        np.add.at(sums, self.group, weights[:, None] * votes)
        sums[sums.sum(axis=1) == 0] = weights @ votes
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def without_past_vote(task: Task) -> Task:
    """The task for an estimator that is to weight by the other covariates alone."""
    rest = [variable.name for variable in task.covariates if variable.name != PAST_VOTE]
    hidden = task.with_covariates(rest)
    try:
        return hidden.with_population(task.population)
    except NotApplicable:
        return hidden
