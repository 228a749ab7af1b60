"""How the quoted method has done at real elections, by the standings."""

from collections.abc import Iterator

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.leagues import DEMOGRAPHICS, NONE, WITH_PAST_VOTE
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, wrapped_in
from pollbench.plugin.registry import Registry
from pollbench.results.leagues import LEAST_ANSWERED, league_table
from pollbench.results.standings import shipped_scores


def track_record(estimator: Estimator, task: Task, registry: Registry) -> str:
    """A sentence or two on its typical miss and its coverage, in each league that is this job."""
    leagues = ["toplines"]
    if any(poll.has_respondents for poll in task.polls):
        pooled = task.local_areas[1:] and (task.nation or task.history or task.predictors)
        leagues = ["surveys", "small-areas"] if pooled else ["surveys"]
    recalled = any(variable.name == PAST_VOTE for variable in task.covariates)
    scores = shipped_scores(registry)

    def record(label: str, league: str) -> "pd.Series[float] | None":
        level = (WITH_PAST_VOTE if recalled else DEMOGRAPHICS) if estimator.needs_source else NONE
        rows = scores[scores["league"] == league]
        wanted = (rows["estimator"] == label) & (rows["covariates"] == level)
        if not wanted.any():
            return None
        # A case that it has no row for still counts, as a gap.
        rows = rows.assign(estimator=rows["estimator"].where(wanted, ""))
        row = league_table(rows).iloc[0]
        return row if row["answered"] >= LEAST_ANSWERED else None

    for label, qualifier in _stand_ins(estimator):
        if found := [row for league in leagues if (row := record(label, league)) is not None]:
            lines = [f"Track record of {label}{qualifier}, {_in_words(found[0])}"]
            lines += [f"For small areas, {_in_words(row)}" for row in found[1:]]
            # What a wrapper gains may come from earlier results, which this task lacks.
            if estimator.wraps and not (estimator.adds_total_error or task.history):
                lines.append("That was with earlier results")
                inner = wrapped_in(estimator)
                if inner and (alone := record(_names(inner), leagues[0])) is not None:
                    lines[-1] += f"; {inner.name} alone missed by {100 * alone['mae']:.1f}"
            return ". ".join(lines) + "."
    return f"{estimator.label} has no track record in the standings."


def _in_words(row: "pd.Series[float]") -> str:
    words = f"over {row['elections']} elections: typical miss {100 * row['mae']:.1f} points"
    if pd.isna(row["coverage"]):
        return words
    return f"{words}, coverage {row['coverage']:.0%} at {100 * row['width']:.0f} points wide"


def _stand_ins(estimator: Estimator) -> Iterator[tuple[str, str]]:
    """Its label, then those that are nearest to it, each with words for how it differs."""
    yield estimator.label, ""
    yield _names(estimator), " at its default settings"
    if estimator.adds_total_error and (inner := wrapped_in(estimator)):
        for label, qualifier in _stand_ins(inner):
            yield label, f"{qualifier} without total error"


def _names(estimator: Estimator) -> str:
    """Its label, with no parameter but the estimator that it wraps."""
    inner = wrapped_in(estimator)
    return f"{estimator.name}:{estimator.wraps}={_names(inner)}" if inner else estimator.name
