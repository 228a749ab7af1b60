"""Each area's polls as a series of figures: toplines, or another estimator applied poll by poll."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import NonNegativeInt

from pollbench import Answer, Estimator, Floats, Poll, Sample, Task, Unanswered, least_se
from pollbench_plugins.swing.previous import renormalised


@dataclass(frozen=True)
class Series:
    """An area's polls, oldest first, with their shares and any se, shaped (poll, option).

    `turnout` is that of the latest poll's answer. `source_errors` is the part of `errors` that
    comes from the source, if any does. All the polls share it, so no average may shrink it.
    """

    polls: Sequence[Poll]
    shares: Floats
    errors: Floats | None
    diagnostics: dict[str, float]
    interval: Literal["sampling only", "sampling and selection"] = "sampling only"
    turnout: float | None = None
    source_errors: Floats | None = None

    @property
    def sizes(self) -> Floats:
        return np.array([poll.effective_n for poll in self.polls])

    def without_source(self) -> "Series":
        """The series with only the errors that are independent from poll to poll."""
        if self.errors is None or self.source_errors is None:
            return self
        own = np.sqrt((self.errors**2 - self.source_errors**2).clip(0))
        return replace(self, errors=own, source_errors=None)

    def source_se(self, weights: Floats | None = None) -> Floats | None:
        """The source's part of the se of a mean with these weights, or else weighted by n."""
        if self.source_errors is None:
            return None
        weights = self.sizes if weights is None else weights
        return np.asarray(weights @ self.source_errors / weights.sum())

    def effective_sizes(self) -> Floats:
        """The size of the simple random sample that would give each poll's se."""
        if self.errors is None:
            return self.sizes
        spread, variance = np.sum(self.shares * (1 - self.shares), 1), np.sum(self.errors**2, 1)
        # Rounding can leave a unanimous poll a hair short of 1, which would make it worth nobody.
        known = (spread > 1e-9) & (variance > 0)
        return np.where(known, spread / np.where(known, variance, 1), self.sizes)


def with_source(se: Floats, source_se: Floats | None) -> Floats:
    """The se of an average, from the polls' own part and any that is the source's."""
    return se if source_se is None else np.hypot(se, source_se)


class SeriesEstimator(Estimator):
    """An estimator of toplines or, with `of`, of another estimator applied poll by poll.

    `window` keeps only the polls that end within that many days of the task's date.
    """

    averages_series = True
    of: Estimator | None = None
    window: NonNegativeInt | None = None

    def series(self, task: Task, rng: Generator) -> dict[str, Series | Unanswered]:
        """Each area's series, or the reason it has none."""
        return series_of(self.of, task, self.window, rng)


def series_of(
    estimator: Estimator | None, task: Task, window: int | None, rng: Generator
) -> dict[str, Series | Unanswered]:
    """Each area's polls within the window, as they stand or as the estimator adjusts them."""
    if window is not None:
        task = replace(task, polls=[p for p in task.polls if (task.date - p.end).days <= window])
    adjusted = _poll_by_poll(estimator, task, rng) if estimator else {}
    when = "" if window is None else f" in a window of {window} days"
    return {
        area: _series(task.polls_by_area[area], adjusted.get(area), standing)
        if area in task.polls_by_area
        else Unanswered("skipped", f"the area has no poll{when}")
        for area, standing in zip(task.areas, task.standing(task.areas), strict=True)
    }


def _series(
    polls: Sequence[Poll],
    adjusted: Sequence[Answer | Unanswered] | None,
    standing: NDArray[np.bool_],
) -> Series | Unanswered:
    sizes = np.array([poll.effective_n for poll in polls])
    diagnostics: dict[str, float] = {"polls": len(polls)}
    least = np.outer(least_se(sizes), standing)
    if adjusted is None:
        shares = renormalised(np.array([poll.counts() for poll in polls]), standing)
        binomial = np.sqrt(shares * (1 - shares) / sizes[:, None])
        return Series(polls, shares, np.maximum(binomial, least), diagnostics)
    # Leaving out the polls that are hard to adjust would be quitting in silence.
    if refusals := [answer for answer in adjusted if isinstance(answer, Unanswered)]:
        return min(refusals, key=lambda refusal: refusal.status != "failed")
    answers = [answer for answer in adjusted if isinstance(answer, Answer)]
    known = [answer.se * answer.stretch for answer in answers if answer.se is not None]
    # A model may know more than the area's own respondents, so only a zero is replaced.
    errors = np.where(known, known, least) if len(known) == len(answers) else None
    for name in Sample.LOST:
        if lost := sum(float(a.diagnostics.get(name, 0)) for a in answers):
            diagnostics[name] = int(lost)
    shares = np.array([answer.shares for answer in answers])
    series = Series(polls, shares, errors, diagnostics, turnout=answers[-1].turnout)
    if errors is not None and any(answer.source_se is not None for answer in answers):
        parts = [np.zeros(len(standing)) if a.source_se is None else a.source_se for a in answers]
        series = replace(series, source_errors=np.array(parts))
    # Total error is not handed on, since averaging would shrink a miss that the polls share.
    if any("selection" in answer.interval for answer in answers):
        return replace(series, interval="sampling and selection")
    return series


def _poll_by_poll(
    estimator: Estimator, task: Task, rng: Generator
) -> dict[str, list[Answer | Unanswered]]:
    """Each area's answers, in the order of its polls. A national poll is adjusted whole."""
    found: dict[str, list[Answer | Unanswered]] = {}
    for poll in task.polls:
        reached = poll.by_area()
        if areas := [area for area in task.areas if area in reached]:
            alone = replace(task, polls=[poll], areas=areas)
            for area, answer in estimator.answers(alone, rng).items():
                found.setdefault(area, []).append(answer)
    return found
