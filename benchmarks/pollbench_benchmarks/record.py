"""Makes the record that every task carries, from the leagues' cases."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pollbench import Answer, Benchmark, Case, Estimate, Estimator, Population, Request, Task
from pollbench.core.record import COLUMNS, RECORD
from pollbench_plugins.estimators import (
    Ema,
    Kalman,
    Mean,
    PastVoteWeighting,
    Pollster,
    Raking,
    Unweighted,
)
from pollbench_plugins.sources import pollbench_sources
from pollbench_plugins.swing.previous import last_election

# A thinner area says next to nothing of how polls miss, and too much of single respondents.
_LEAST_POLLED = 30
_OF_A_SERIES = {
    "mean": Mean(window=21),
    "moving": Ema(),
    "recent": Ema(half_life=2),
    "tracked": Kalman(),
}


class _Raked(Estimator):
    """Raking to a `population` of its own, so that a wrapper needs no source."""

    name = "raked"
    population: Any

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        return Raking().estimate(task.with_population(self.population), rng)


def remake(benchmarks: Iterable[Benchmark]) -> None:
    """Replace the shipped record with that of these benchmarks."""
    table(benchmarks).to_csv(RECORD, index=False, float_format="%.6g", lineterminator="\n")


def table(benchmarks: Iterable[Benchmark]) -> pd.DataFrame:
    """A row for each case, polled area and option, oldest first."""
    parts = [
        part
        for benchmark in benchmarks
        for case in benchmark.cases()
        for part in _areas(case, benchmark)
    ]
    rows = pd.concat(parts).reindex(columns=COLUMNS)
    return rows.sort_values(["date", "place", "case"], kind="stable", ignore_index=True).round(4)


def _areas(case: Case, benchmark: Benchmark) -> Iterator[pd.DataFrame]:
    task, figures = case.task, _figures(case, benchmark.country)
    about = {
        "date": str(case.election),
        "place": benchmark.place_of(case),
        "case": f"{benchmark.name} {case.name}",
        "kind": task.kind,
        "nation": task.nation or "",
        "option": task.options,
    }
    for area in task.areas:
        n = round(sum(poll.n for poll in task.polls_by_area.get(area, ())))
        if n < _LEAST_POLLED:
            continue
        last = last_election(task, area)
        columns: dict[str, object] = {"result": case.truth[area]}
        columns["previous"] = last.result[area] if last else np.nan
        for name, answers in figures.items():
            if (answer := answers.get(area)) and answer.se is not None:
                columns |= {name: answer.shares, f"{name}_se": answer.se * answer.stretch}
        yield pd.DataFrame({**about, "area": area, "n": n, **columns})


def _figures(case: Case, country: str) -> dict[str, dict[str, Answer]]:
    """Each of the record's figures, in the areas that have it."""
    task, sets = case.task, case.covariate_sets
    figures = {"raw": _answers(Unweighted(), task), "published": _answers(Pollster(), task)}
    if task.kind == "average":
        figures |= {name: _answers(average, task) for name, average in _OF_A_SERIES.items()}
    if label := case.league_sources.get("demographics"):
        plain = task.with_covariates(sets["demographics"])
        raked = _Raked(population=case.populations.get(label) or _installed(label, plain, country))
        figures["raked"] = _answers(raked, plain)
        if "past-vote" in sets:
            recalled = PastVoteWeighting(of=Pollster() if figures["published"] else raked)
            figures["recalled"] = _answers(recalled, task.with_covariates(sets["past-vote"]))
    return figures


def _installed(label: str, task: Task, country: str) -> Population:
    (source,) = (source for source in pollbench_sources() if source.label == label)
    return source.population(Request.of(task, country))


def _answers(estimator: Estimator, task: Task) -> dict[str, Answer]:
    answers = estimator.answers(task, np.random.default_rng(0))
    for area, answer in answers.items():
        if not isinstance(answer, Answer) and answer.status == "failed":
            raise RuntimeError(f"{estimator.label} failed in {area}: {answer.reason}")
    return {area: answer for area, answer in answers.items() if isinstance(answer, Answer)}
