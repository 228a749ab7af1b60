"""Remakes the record of misses that `total-error` and `blend` ship with, from the leagues' cases.

python -m pollbench_benchmarks.record > record.csv

Then put the file in plugins/pollbench_plugins/series.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from pollbench import Benchmark, Case, Estimate, Estimator, Request, Source, Task
from pollbench_benchmarks.elections import pollbench_benchmarks
from pollbench_plugins.estimators import Blend, Pollster, Raking, TotalError
from pollbench_plugins.estimators.total_error import as_published, turned_out
from pollbench_plugins.series.evidence import Evidence, from_history
from pollbench_plugins.series.misses import History
from pollbench_plugins.series.record import COLUMNS, Sums, evidence_kind
from pollbench_plugins.sources import pollbench_sources
from pollbench_plugins.weighting.recall import without_past_vote

_KEY = ["estimator", "kind", "date"]


class _Raked(Estimator):
    """Raking to a `source`, which leaves the task its past vote."""

    name = "raked"
    source: Source
    country: str

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        task = without_past_vote(task)
        population = self.source.population(Request.of(task, self.country))
        return Raking().estimate(task.with_population(population), rng)


def table(benchmarks: Iterable[Benchmark]) -> pd.DataFrame:
    """A row for each 1 February after a year of elections, when their run-offs are over too.

    A poll taken in the weeks after a vote therefore learns nothing from that vote.
    """
    rows = [
        (
            name,
            evidence_kind(case.task.polls),
            f"{case.election.year + 1}-02-01",
            f"{case.task.nation or benchmark.country} {case.election}",
            *sums.row(),
        )
        for benchmark in benchmarks
        for case in benchmark.cases()
        for name, sums in _sums(case, benchmark.country)
    ]
    # Cases of one election share its miss, so together they count once.
    elections = pd.DataFrame(rows, columns=[*_KEY, "election", *COLUMNS]).groupby(
        [*_KEY, "election"]
    )
    return elections.mean().groupby(_KEY).sum().reset_index()


def _sums(case: Case, country: str) -> Iterator[tuple[str, Sums]]:
    """How `total-error`'s and `blend`'s starting figures fared, on the case's declared source."""
    rng, sets = np.random.default_rng(0), case.covariate_sets
    task = case.task.with_covariates(sets.get("past-vote", sets.get("demographics", ())))
    for sums in turned_out(task, as_published(task, rng), case.truth):
        yield TotalError.name, sums
    sources = {source.label: source for source in pollbench_sources()}
    label = case.league_sources.get("demographics")
    of = _Raked(source=sources[label], country=country) if label else None
    forecast = Evidence.of(
        task, Pollster(), of, from_history(History.of(task), Pollster())[1], rng
    ).forecast
    yield Blend.name, Sums.of(forecast, np.array([case.truth[area] for area in forecast.areas]))


if __name__ == "__main__":
    found = table(benchmark for benchmark in pollbench_benchmarks() if benchmark.leagues)
    print(found.to_csv(index=False, float_format="%.6g", lineterminator="\n"), end="")
