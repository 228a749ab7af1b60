"""Assumes that each area's poll is a simple random sample, that the log odds of every answer are
linear in the main parties' previous shares, and that areas scatter independently about that line.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from pollbench import (
    Answer,
    Estimate,
    Estimator,
    Floats,
    Frame,
    NotApplicable,
    Poll,
    Task,
    Unanswered,
    add_up_areas,
)
from pollbench_plugins.swing.multinomial import Logit, dirichlet_multinomial
from pollbench_plugins.swing.previous import NO_RESULT, base_counts, latest_polls, previous_shares

# Prior SDs. Where a share p carries over, its log odds have a slope near 1/p, so 3 to 20.
_INTERCEPT_SD, _SLOPE_SD = 5.0, 10.0
# An area's share has the SD scatter × √(p(1−p)) about the line. Its prior is exponential, with
# a mean of 5 points at p = 1/2, on a grid that is even in logs.
_SCATTERS, _PRIOR_SCATTER = np.geomspace(0.005, 0.6, 40), 0.1


class AreaRegression(Estimator):
    """A multinomial logit of each area's latest poll on the previous result.

    The main parties are those that won a share of `main` or more in some area.
    """

    name = "area-regression"
    uses_base_weights = True
    main: Annotated[float, Field(ge=0, le=1)] = 0.05
    draws: Annotated[int, Field(ge=100, le=100_000)] = 500

    def enters(self, league: str) -> bool:
        """It divides the polls among the areas, and says nothing new of the place polled."""
        return league == "small-areas"

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        previous, polls = previous_shares(task), latest_polls(task)
        areas = [area for area in task.local_areas if area in previous]
        polled = np.array([area in polls for area in areas], dtype=bool)
        if polled.sum() < 2:
            raise NotApplicable("needs polls of two or more areas that have a previous result")
        design = _design(np.array([previous[area] for area in areas]), self.main)
        standing = task.standing(areas)
        counts, offered = _counts([polls[a] for a in areas if a in polls], standing[polled])
        plain = Logit.fit(design[polled], counts, offered)
        chances = _scatter_posterior(plain, len(task.options))
        scatter = float(np.sqrt(chances @ _SCATTERS**2))
        worth = _worth(plain, len(task.options), scatter)
        fit = Logit.fit(design[polled], counts * worth[:, None], offered)
        lines = _draw_lines(fit, design, standing, self.draws, rng)
        results = _draw_results(lines, rng.choice(_SCATTERS, self.draws, p=chances), rng)

        diagnostics = {"polled areas": int(polled.sum()), "scatter": scatter}
        answers: dict[str, Answer | Unanswered] = dict.fromkeys(task.areas, NO_RESULT)
        answers |= {a: Answer.from_draws(results[:, i], diagnostics) for i, a in enumerate(areas)}
        answers |= Frame.unpredictable_areas(task)
        if task.nation is not None:
            answers[task.nation] = add_up_areas(task, answers, joint=True, diagnostics=diagnostics)
        return Estimate(tuple(task.options), answers)


def _design(previous: Floats, main: float) -> Floats:
    """An intercept and the main parties' centred shares, each times its prior SD."""
    shares = previous[:, previous.max(axis=0) >= main]
    intercept = np.full(len(shares), _INTERCEPT_SD)
    return np.column_stack([intercept, _SLOPE_SD * (shares - shares.mean(axis=0))])


def _counts(polls: Sequence[Poll], standing: NDArray[np.bool_]) -> tuple[Floats, NDArray[np.bool_]]:
    """Each poll's count of every answer, options first, and which answers it could have had."""
    answers = dict.fromkeys(answer for poll in polls for answer in poll.answers)
    by_poll = (dict(zip(poll.answers, base_counts(poll), strict=True)) for poll in polls)
    # A poll that does not report its don't-knows says nothing about how many there are.
    counts = np.array([[given.get(answer, np.nan) for answer in answers] for given in by_poll])
    offered = np.isfinite(counts)
    offered[:, : standing.shape[1]] = standing
    return np.nan_to_num(counts), offered


def _worth(fit: Logit, options: int, scatter: float) -> Floats:
    """What each poll's counts are worth: however large, a poll shows the line in one area only."""
    sizes = fit.counts[:, :options].sum(axis=1)
    return np.asarray(1 / (1 + (sizes - 1) * scatter**2))


def _scatter_posterior(fit: Logit, options: int) -> Floats:
    """The chance of each of `_SCATTERS`, given how far the options' counts are from the line."""
    shares = _normalised(fit.fitted[:, :options])

    def log_posterior(scatter: float) -> float:
        likelihood = dirichlet_multinomial(fit.counts[:, :options], shares, scatter**-2 - 1)
        # The coefficients are integrated out, or a line through few areas would hide the scatter.
        _, volume = np.linalg.slogdet(fit.precision(_worth(fit, options, scatter)))
        return float(likelihood - volume / 2 - scatter / _PRIOR_SCATTER + np.log(scatter))

    return np.asarray(scipy.special.softmax([log_posterior(scatter) for scatter in _SCATTERS]))


def _draw_lines(
    fit: Logit, design: Floats, standing: NDArray[np.bool_], draws: int, rng: Generator
) -> Floats:
    """Laplace draws of the options' shares on the line, shaped (area, option, draw)."""
    options = standing.shape[1]
    root = np.linalg.cholesky(fit.precision())
    errors = np.linalg.solve(root.T, rng.standard_normal((fit.mode.size, draws)))
    errors = errors.reshape(*fit.mode.shape, draws)[:, :options]
    centre = scipy.special.softmax(
        np.where(standing, design @ fit.mode[:, :options], -np.inf), axis=1
    )
    lines = _normalised(centre[..., None] * np.exp(np.tensordot(design, errors, 1)))
    # Errors that are even in log odds would inflate a small share's mean, so it is put back.
    back = np.divide(centre, lines.mean(axis=2), out=np.zeros_like(centre), where=centre > 0)
    return _normalised(lines * back[..., None])


def _draw_results(lines: Floats, scatter: Floats, rng: Generator) -> Floats:
    """Dirichlet draws of each area's result, centred on the lines, as (draw, area, option)."""
    return _normalised(rng.standard_gamma(lines * (scatter**-2 - 1))).transpose(2, 0, 1)


def _normalised(amounts: Floats) -> Floats:
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))
