"""What each case of a run declares for the leagues, and the part of it that a league runs."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pollbench.core.case import Case
from pollbench.core.leagues import NONE, declared_pairings, jobs_of
from pollbench.plugin.base import Benchmark, Urn


def entered(benchmark: Benchmark, case: Case, only: Collection[str] = ()) -> dict[str, str]:
    """The leagues that a case enters, of those in `only` if any, each with the level scored."""
    if isinstance(benchmark, Urn):
        return {}
    wanted = set(benchmark.leagues).intersection(only or benchmark.leagues)
    return {league: level for league, level in jobs_of(case).items() if league in wanted}


def league_rows(
    label: str, benchmark: Benchmark, case: Case, only: Collection[str] = ()
) -> Iterator[dict[str, str]]:
    """A case's rows of the table `leagues`."""
    # Benchmarks of one election share its miss, so together they must count once.
    place = benchmark.place_of(case)
    key = {"benchmark": label, "case": case.name, "election": f"{place} {case.election}"}
    pairings = {NONE: (NONE, NONE)} | declared_pairings(case)
    for league, level in entered(benchmark, case, only).items():
        for information, (source, covariates) in pairings.items():
            pairing = {"information": information, "source": source, "covariates": covariates}
            yield key | {"league": league, "level": level} | pairing


def as_declared(case: Case) -> Case:
    """The case with only the covariate sets and the populations that it declares."""
    sources = {name: source for source, name in declared_pairings(case).values()}
    return replace(
        case,
        covariate_sets={name: case.covariate_sets[name] for name in sources},
        populations={n: p for n, p in case.populations.items() if n in sources.values()},
        league_sources=sources,
    )
