"""How the quoted method has done at the same job, by the standings."""

from functools import cached_property

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.leagues import DEMOGRAPHICS, LEAGUE_OF, NONE, counted_units, full_information
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, within, wrapped_in
from pollbench.plugin.registry import Registry
from pollbench.results.leagues import LEAST_ANSWERED, row_summary
from pollbench.results.standings import shipped_scores
from pollbench.user_data import defaults
from pollbench.user_data.findings import THIN

# The mean error of a share of 50% in a simple random sample, times the root of its size.
_SAMPLING_MISS = 0.4
# The rows that this process has worked out, which take longer than a small poll does.
_ROWS: dict[object, "pd.Series[float] | None"] = {}


class TrackRecords:
    """Sentences on typical misses and coverage. The standings are read once for them all."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        files = (path for path in registry.standings if path.exists())
        self._files = tuple((path, path.stat().st_mtime_ns) for path in files)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return shipped_scores(self._registry)

    def of(self, estimator: Estimator, task: Task, effective_n: float) -> str:
        """A sentence or two, from each league that is this task's job.

        It is empty for a poll that is thin, or whose sampling error alone exceeds the typical miss.
        """
        if task.kind not in LEAGUE_OF or effective_n < THIN:
            return ""
        leagues = [LEAGUE_OF[task.kind]]
        pooled = task.local_areas[1:] and (task.nation or task.history or task.predictors)
        # Nearly all of that league's polls are probability samples.
        if pooled and task.kind == "probability-vote":
            leagues.append("small-areas")
        level = NONE
        if estimator.needs_source:
            recalled = any(variable.name == PAST_VOTE for variable in task.covariates)
            level = full_information(task) if recalled else DEMOGRAPHICS
        for label in _labels(estimator):
            rows = [self._row(league, label, level) for league in leagues]
            if held := [row for row in rows if row is not None]:
                if _SAMPLING_MISS / effective_n**0.5 > held[0]["mae"]:
                    return ""
                # The coverage of another interval would mislead.
                same_interval = label == estimator.label
                first, *more = (_in_words(row, same_interval) for row in held)
                lines = [f"Track record of {label} {first}"]
                lines += [f"And {words}" for words in more]
                names = {part.name for part in within(estimator, Estimator)}
                if names.intersection(defaults.LEAN_ON_HISTORY) and not task.history:
                    lines.append("That was with earlier results")
                return ". ".join(lines) + "."
        return f"{estimator.label} has no track record in the league {leagues[0]}."

    def _row(self, league: str, label: str, level: str) -> "pd.Series[float] | None":
        entry = self._files, league, label, level
        if entry not in _ROWS:
            rows = self._scores[self._scores["league"] == league]
            _ROWS[entry] = _league_row(rows, label, level)
        return _ROWS[entry]


def _league_row(rows: pd.DataFrame, label: str, level: str) -> "pd.Series[float] | None":
    if not ((rows["estimator"] == label) & (rows["covariates"] == level)).any():
        return None
    row = pd.Series(row_summary(rows, label, level), name=rows["league"].iloc[0])
    return row if row["answered"] >= LEAST_ANSWERED else None


def _in_words(row: "pd.Series[float]", with_coverage: bool) -> str:
    league = str(row.name)
    extent = counted_units(league, int(row["elections"]))
    words = f"in the league {league}, over {extent}: typical miss {100 * row['mae']:.1f} points"
    if not with_coverage or pd.isna(row["coverage"]):
        return words
    return f"{words}, coverage {row['coverage']:.0%} at {100 * row['width']:.0f} points wide"


def _labels(estimator: Estimator) -> list[str]:
    """Its label and, if it only adds total error, that of the estimator whose shares it keeps."""
    inner = wrapped_in(estimator) if estimator.name == defaults.TOTAL_ERROR else None
    return [estimator.label, inner.label] if inner else [estimator.label]
