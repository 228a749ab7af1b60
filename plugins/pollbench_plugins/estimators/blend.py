"""Assumes that areas move together, and that each adjustment, past vote and the last result will be
as worthy of trust as at earlier elections, where the polls missed by as much as they will now.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from pollbench import (
    Answer,
    AreaEstimator,
    Estimate,
    Estimator,
    Floats,
    NotApplicable,
    Task,
    Unanswered,
    add_up_areas,
    reused,
    shift_to_result,
)
from pollbench_plugins.estimators.pollster import Pollster
from pollbench_plugins.models.draws import draws_for, notes_on
from pollbench_plugins.series.evidence import Evidence, from_history
from pollbench_plugins.series.misses import History, Misses, as_shares, learn, noise
from pollbench_plugins.series.pooling import lines, pool
from pollbench_plugins.series.pulls import in_record
from pollbench_plugins.series.sums import PULL_NAMES, PULLS, scale
from pollbench_plugins.swing.previous import among_standing, contested


class Blend(Estimator):
    """Adjusted and tracked polls, moved as earlier elections advise, pooled, with total error.

    Each poll starts at the mean of its published weights' figure and the estimator `of`'s, or
    whichever of them applies, or else at its unweighted shares. Only with an `of` that uses a
    source does it see covariates, and so past vote.
    """

    name = "blend"
    variants = ("of=raking",)
    claims = ("narrows-with-n", "doubts-unanimous-poll")
    of: Estimator | None = None

    def enters(self, league: str) -> bool:
        """It forecasts a vote."""
        return league != "questions" and super().enters(league)

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        if self.of and len(task.local_areas) > 1 and not isinstance(self.of, AreaEstimator):
            name = self.of.name
            raise NotApplicable(f"{name} may pool the areas already: use total-error:of={name}")
        if len(task.areas) > 1 and not _related(task):
            apart = {area: self.answers(task.in_area(area), rng)[area] for area in task.areas}
            return Estimate(tuple(task.options), apart)
        history, past = reused(from_history, History.of(task), Pollster())
        evidence = Evidence.of(task, Pollster(), self.of, past, rng)
        misses = learn(task, in_record, history, evidence.forecast.pulls)
        figures = _pulled(task, _pooled(task, evidence, misses), evidence, misses)
        series, learnt = evidence.series, _weights(misses)
        area_variances = misses.area_variances(task, figures.areas)
        draws = figures.draws(rng) if len(figures.areas) > 1 else None
        on_misses = misses.notes(task, figures.shares, area_variances)
        notes = [*_on_pulls(misses), *on_misses, *notes_on(draws)]
        answers: dict[str, Answer | Unanswered] = dict.fromkeys(
            task.areas, Unanswered("skipped", "the area has no poll, and nothing predicts it")
        )
        for i, area in enumerate(figures.areas):
            counts = series[area].diagnostics if area in series else {"polls": 0}
            answers[area] = Answer(
                figures.shares[i],
                se=np.sqrt(figures.separate[i] + figures.shared[i]),
                draws=None if draws is None else draws[:, i],
                diagnostics={**counts, **misses.diagnostics(area_variances[i]), **learnt},
                interval="total error",
                turnout=series[area].turnout if area in series else None,
                notes=[*self._on_start(task, area, counts), *notes],
            )
        if task.nation and draws is not None and not _spans_the_areas(task):
            summed = add_up_areas(
                task, answers, joint=True, diagnostics=misses.diagnostics(0) | learnt
            )
            # The nation's interval is normal, as the areas' are. With no sum, it keeps its polls'.
            if isinstance(summed, Answer) and summed.draws is not None:
                se = summed.draws.std(axis=0)
                answers[task.nation] = replace(summed, lower=None, upper=None, se=se, notes=notes)
        return Estimate(tuple(task.options), {area: answers[area] for area in task.areas})

    def _on_start(self, task: Task, area: str, counts: Mapping[str, float]) -> list[str]:
        """A note, where an area's figure does not simply start from that of `of`."""
        adjustments = counts.get("adjustments")
        if adjustments == 2 and self.of != Pollster():
            return ["It starts halfway between the published weights and new ones"]
        if adjustments == 0 and any(poll.has_respondents for poll in task.polls_by_area[area]):
            return ["It starts from the poll as it stands, with no weights or turnout"]
        return []


@dataclass(frozen=True)
class _Figures:
    """Shares by area and option, and their variances: each area's own, and what all share."""

    areas: list[str]
    shares: Floats
    separate: Floats
    shared: Floats

    def draws(self, rng: Generator) -> Floats:
        count = draws_for(*self.shares.shape)
        draws = noise(self.shares, np.sqrt(self.separate), np.sqrt(self.shared), count, rng)
        draws += self.shares
        return as_shares(draws)


def _weights(misses: Misses) -> dict[str, float | str]:
    pairs = zip(PULLS, misses.weights.tolist(), strict=True)
    return {f"weight_{name}": weight for name, weight in pairs if weight}


def _on_pulls(misses: Misses) -> list[str]:
    used = [PULL_NAMES[name] for name, weight in zip(PULLS, misses.weights, strict=True) if weight]
    if not used:
        return []
    return [f"It trusts each of these as far as it has helped at elections: {', '.join(used)}"]


def _related(task: Task) -> bool:
    """Whether anything says that the areas vote in one election. They could be two countries."""
    spanning = any(len(poll.by_area()) > 1 for poll in task.polls)
    return bool(task.nation or task.seats or task.history or task.predictors or spanning)


def _spans_the_areas(task: Task) -> bool:
    """Whether the nation's polls are among its areas' too, and so measure it best themselves."""
    return any(len(poll.by_area()) > 1 for poll in task.polls_by_area.get(task.nation or "", ()))


def _pulled(task: Task, figures: _Figures, evidence: Evidence, misses: Misses) -> _Figures:
    """Every area moved alike by the weighted pulls, with the doubt about those weights."""
    pulls, areas, shares = evidence.forecast.pulls, figures.areas, figures.shares.copy()
    assert pulls is not None
    move, local = misses.weights @ pulls, np.array([area != task.nation for area in areas])
    shares[~local] = _moved(shares[~local], move)
    if places := [area for area in areas if area != task.nation]:
        summed = _spans_the_areas(task) and _make_the_nation(task, places)
        sizes = _sizes(task, places) if summed else np.full(len(places), 1 / len(places))
        target = shares[~local][0] if summed else _moved(sizes @ shares[local], move)
        if np.abs(target - sizes @ shares[local]).max() > 1e-12:
            shares[local] = shift_to_result(shares[local], sizes, target)
    doubt = np.einsum("io,ij,jo->o", pulls, misses.covariance, pulls)
    # Where two adjustments disagree, either of them could be the right one.
    doubt += pulls[PULLS.index("adjusted")] ** 2
    doubt = (doubt / scale(evidence.forecast.whole @ evidence.forecast.shares) ** 2).mean()
    shared = (misses.shared + doubt) * scale(shares) ** 2 * contested(task, areas)
    return replace(figures, shares=shares, shared=figures.shared + shared)


def _moved(shares: Floats, move: Floats) -> Floats:
    """No share loses more than half of itself."""
    return as_shares(np.maximum(shares + move * (shares > 0), shares / 2))


def _pooled(task: Task, evidence: Evidence, misses: Misses) -> _Figures:
    """The local areas shrunk toward their line, those with no poll placed on it, and the rest."""
    tracked, scales = evidence.tracked, evidence.scale
    row = {area: i for i, area in enumerate(evidence.series)}
    recalled = np.array([evidence.recalled.get(a, np.zeros(len(task.options))) for a in row])
    direct = tracked.shares + recalled
    left = np.array([evidence.unexplained if area in evidence.recalled else 1 for area in row])
    areas, by_option = lines(task, [area for area in task.local_areas if area in row])
    rows = np.array([row.get(area, -1) for area in areas], int)
    open_options = contested(task, areas)
    shares, separate, shared, trusted = np.zeros((4, *open_options.shape))
    for k, line in enumerate(by_option):
        polled = (rows >= 0) & (open_options[:, k] > 0)
        variances = (tracked.noise * left)[rows[polled]]
        shares[:, k], separate[:, k], shared[:, k], trusted[:, k] = pool(
            direct[rows[polled], k], variances, polled, line
        )
    shares = among_standing(shares.clip(min=1e-3), task, areas)
    spreads = scale(shares) ** 2
    # No pooling can see what has happened since the polls. Half of that is taken to be shared.
    unseen = np.append(tracked.unseen, tracked.unseen[rows[rows >= 0]].max(initial=0))[rows, None]
    separate += unseen / 2 * spreads
    shared += (unseen / 2 + tracked.common) * spreads
    without_misses = _Figures(areas, shares, separate * open_options, shared * open_options)
    figures = replace(
        without_misses, separate=(separate + misses.separate * trusted) * open_options
    )
    nation = row.get(task.nation or "")
    if nation is not None and _make_the_nation(task, areas):
        nothing = np.zeros(len(task.options))
        if _spans_the_areas(task):
            # The nation has the areas' own respondents, so it is their sum and has their misses.
            # What pooling took from a thin area goes back to that area; a gap that was there
            # before it goes to all alike.
            unpooled = np.where(rows[:, None] >= 0, direct[rows], shares)
            common = (direct[nation] - _sizes(task, areas) @ unpooled) ** 2
            moved = _toward_nation(task, without_misses, direct[nation], nothing, common)
        else:
            variance = tracked.variances[nation] * scales[nation]
            moved = _toward_nation(task, figures, direct[nation], variance, nothing)
        figures = replace(figures, shares=moved)

    rest = {area: i for area, i in row.items() if i not in rows}
    alone = list(rest.values())
    variances = tracked.variances[alone] + misses.area_variances(task, list(rest))
    return _Figures(
        [*areas, *rest],
        np.vstack([figures.shares, tracked.shares[alone]]),
        np.vstack([figures.separate, variances[:, None] * scales[alone]]),
        np.vstack([figures.shared, np.zeros_like(scales[alone])]),
    )


def _make_the_nation(task: Task, areas: list[str]) -> bool:
    return bool(areas) and set(areas) == set(task.sizes) == set(task.local_areas)


def _sizes(task: Task, areas: list[str]) -> Floats:
    """Each local area's part of the nation's vote, in this order."""
    votes = task.local_sizes()
    if task.stratified:
        votes *= task.polled_turnout()[0]
    parts = dict(zip(task.local_areas, votes / votes.sum(), strict=True))
    return np.array([parts[area] for area in areas])


def _toward_nation(
    task: Task, figures: _Figures, polled: Floats, variance: Floats, common: Floats
) -> Floats:
    """The areas' shares moved toward the nation's figure, each by its covariance with their sum.

    `variance` is that figure's, and `common` that of a further error which all areas share.
    """
    weights, roots = _sizes(task, figures.areas), np.sqrt(figures.shared)
    covariances = roots * (weights @ roots) + weights[:, None] * figures.separate
    covariances += common * (figures.shares > 0)
    gains = covariances / (weights @ covariances + variance).clip(1e-12)
    moved = figures.shares + gains * (polled - weights @ figures.shares)
    return among_standing(moved, task, figures.areas)
