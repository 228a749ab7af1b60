"""Several adjustments of the same polls, averaged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pollbench import Estimator, Floats, Poll, Task
from pollbench_plugins.series.figures import Series, series_of


def adjusted(
    task: Task, published: Estimator, of: Estimator | None, rng: Generator
) -> tuple[dict[str, Series], dict[str, Floats]]:
    """Each polled area's series: toplines as they are, and the rest at the mean of two adjustments.

    `published` is applied to the polls that have weights, and `of` to all that have respondents.
    Where both adjust the same polls, the second result has half the gap from the first to `of`.
    """
    surveys = [poll for poll in task.polls if poll.has_respondents]
    weighted = [poll for poll in surveys if "weight" in poll.interviews]
    plain = {
        a: polled
        for a, polled in series_of(None, task, None, rng).items()
        if isinstance(polled, Series)
    }
    found: dict[str, list[Series]] = {area: [] for area in plain}
    for method, polls in ((published, weighted), (of, surveys)):
        if method and polls:
            for area, version in series_of(method, replace(task, polls=polls), None, rng).items():
                if isinstance(version, Series):
                    found[area].append(version)
                elif version.status == "failed":
                    raise RuntimeError(version.reason)
    gaps = {
        area: (both[1].shares - both[0].shares).mean(axis=0) / 2
        for area, both in found.items()
        if len(both) == 2 and len(both[0].polls) == len(both[1].polls)
    }
    return {area: _averaged(plain[area], versions) for area, versions in found.items()}, gaps


def _averaged(plain: Series, versions: list[Series]) -> Series:
    """The series with each poll at the mean of the versions that have it."""
    if not versions:
        return replace(plain, diagnostics={**plain.diagnostics, "adjustments": 0})
    assert plain.errors is not None
    figures, counts = np.zeros((3, *plain.shares.shape)), np.zeros((len(plain.polls), 1))
    for version in versions:
        rows = _places(version.polls, plain.polls)
        errors = plain.errors[rows] if version.errors is None else version.errors
        source = np.zeros_like(errors) if version.source_errors is None else version.source_errors
        figures[:, rows] += [version.shares, errors, source]
        counts[rows] += 1
    unadjusted = [plain.shares, plain.errors, np.zeros_like(plain.errors)]
    shares, errors, source = np.where(counts, figures / counts.clip(1), unadjusted)
    diagnostics = {**versions[-1].diagnostics, **plain.diagnostics, "adjustments": len(versions)}
    return Series(
        plain.polls,
        shares,
        errors,
        diagnostics,
        turnout=versions[-1].turnout,
        source_errors=source if source.any() else None,
    )


def _places(some: Sequence[Poll], polls: Sequence[Poll]) -> list[int]:
    """Where some polls stand among all. An area's part of a poll is cut anew for each task."""

    def marks(poll: Poll) -> tuple[object, ...]:
        return poll.end, poll.pollster, poll.has_respondents, poll.counts().tolist()

    later = iter(enumerate(polls))
    return [next(i for i, poll in later if marks(poll) == marks(wanted)) for wanted in some]
