"""Loading an archive as a benchmark or two."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.core.case import Case
from pollbench.core.election import Election
from pollbench.core.errors import InputError
from pollbench.core.leagues import LEAGUES, jobs_of
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.table import Table, Variable
from pollbench.core.task import Task
from pollbench.plugin.base import Benchmark
from pollbench.user_data.archive.files import ArchiveFiles
from pollbench.user_data.archive.settings import ArchiveSettings
from pollbench.user_data.readers.populations.targets import Targets, reconcile_with_poll
from pollbench.user_data.readers.settings import read_toml, validated
from pollbench.user_data.readers.spelling import heading, key


def load_archive(path: Path) -> list[Benchmark]:
    """Read and check everything now, so that bad input ends a run before it starts.

    Toplines beside polls with respondents are a second benchmark, since few entries can use both.
    """
    settings = validated(ArchiveSettings, read_toml(path), str(path))
    archive = ArchiveFiles(path, settings)
    cases = list(_cases(archive))
    surveys = [case for case in cases if any(poll.has_respondents for poll in case.task.polls)]
    if settings.series or len(surveys) in (0, len(cases)):
        return [_benchmark(archive, archive.name, cases)]
    toplines = [case for case in cases if case not in surveys]
    return [
        _benchmark(archive, archive.name, surveys),
        _benchmark(archive, f"{archive.name}-toplines", toplines),
    ]


def _benchmark(archive: ArchiveFiles, label: str, found: list[Case]) -> Benchmark:
    class Archive(Benchmark):
        """Your own polls, populations and results."""

        name = label
        country = archive.settings.country
        years = tuple(sorted({case.election.year for case in found}))
        files = tuple(archive.hashed.values())
        leagues = tuple(name for name in LEAGUES if any(name in jobs_of(case) for case in found))

        def cases(self) -> list[Case]:
            return found

    return Archive()


def _cases(archive: ArchiveFiles) -> Iterator[Case]:
    """The cases of each election with a poll. Every earlier election is their history."""
    path, settings = archive.path, archive.settings
    sheets = [archive.poll_sheet(i, given) for i, given in enumerate(settings.polls, 1)]
    populations = enumerate(settings.populations, 1)
    targets = [archive.population(i, given, sheets) for i, given in populations]
    variables = _shared_variables(targets)
    for name in chain.from_iterable(settings.covariate_sets.values()):
        if heading(name) not in variables:
            variables[heading(name)] = archive.poll_variable(name, sheets)
    source = " or ".join(dict.fromkeys(found.name for found in targets)) or str(path)
    polls = list(archive.toplines())
    for described, sheet in zip(settings.polls, sheets, strict=True):
        polls.append(archive.poll(described, sheet, list(variables.values()), source))
    archive.recodes.require_used(archive.recodable)
    sets = {
        name: [variables[heading(covariate)].name for covariate in names]
        for name, names in settings.covariate_sets.items()
    }
    if variables and not sets:
        sets = {"all": [variable.name for variable in variables.values()]}
    for i, found in enumerate(targets):
        interviews = Table.concat([poll.interviews for poll in polls[-len(sheets) :]])
        kept = [*archive.areas, settings.nation or ""]
        targets[i] = reconcile_with_poll(found, interviews, kept, sets.values())
        for line in targets[i].notes[len(found.notes) :]:
            warn(line)

    by_election = _by_election(archive, polls)
    history: list[Election] = []
    for day in archive.elections:
        rows = archive.results[archive.results["election"] == day].set_index("area")
        truth = {str(area): np.nan_to_num(row).tolist() for area, row in rows["shares"].items()}
        its_polls = by_election.get(day, [])
        for suffix, given in _by_case(its_polls, settings.series):
            if {area for poll in given for area in poll.by_area()}.isdisjoint(truth):
                raise InputError(
                    f"{path}: results: the election of {day} has no row for {given[0].area!r}, "
                    "which is the area of its polls"
                )
            task = _task(settings, day, rows, given, history)
            yield Case(
                name=f"{day}{suffix}",
                election=day,
                task=task,
                truth=truth,
                covariate_sets=sets if task.covariates else {},
                populations=_populations(archive, targets, day),
            )
        history.append(Election(day, truth, its_polls))


def _by_case(polls: list[Poll], series: bool) -> Iterator[tuple[str, list[Poll]]]:
    """One election's polls as cases, each with what its name adds to the date.

    Some estimators pool their polls and others take the latest, so only a `series` has several
    with respondents.
    """
    surveys = [] if series else [poll for poll in polls if poll.has_respondents]
    for number, poll in enumerate(surveys, 1):
        yield f" poll {number}" if len(surveys) > 1 else "", [poll]
    if rest := [poll for poll in polls if poll not in surveys]:
        yield "", rest


def _shared_variables(targets: Sequence[Targets]) -> dict[str, Variable]:
    """The populations' variables, which must be spelt alike, as one poll meets them all."""
    found: dict[str, tuple[Variable, str]] = {}
    for target in targets:
        for variable in target.population.variables:
            first, name = found.setdefault(heading(variable.name), (variable, target.name))
            if first != variable:
                odd = sorted(set(first.levels) ^ set(variable.levels), key=key)
                raise InputError(
                    f"{name} and {target.name} differ on {variable.name}: only one has "
                    f"{(odd or [variable.name])[0]!r}. Give both the same levels under "
                    f"[recodes.{variable.name}] with merge"
                )
    return {name: variable for name, (variable, _) in sorted(found.items())}


def _by_election(archive: ArchiveFiles, polls: Sequence[Poll]) -> dict[date, list[Poll]]:
    """Each poll under the next election in its area, unless it is too early or too late."""
    path, settings = archive.path, archive.settings
    found, unused = defaultdict(list), Counter[str]()
    for poll in polls:
        day = next((held for held in archive.elections_of(poll) if held >= poll.end), None)
        if day is None:
            unused["after the last result in their area"] += 1
        elif (days := (day - poll.end).days - settings.days_before) < 0:
            unused["within days_before of the election"] += 1
        elif settings.window is not None and days > settings.window:
            unused["before the window"] += 1
        else:
            found[day].append(poll)
    counts = [f"{count:,} of the polls end {when}" for when, count in unused.items()]
    if not found:
        raise InputError(f"{path}: no election has a poll: {'; '.join(counts)}")
    for line in counts:
        warn(f"{path}: left out: {line}")
    return found


def _populations(archive: ArchiveFiles, targets: list[Targets], day: date) -> dict[str, Population]:
    """The populations that apply to one election, by name."""
    found = {}
    for i, given in enumerate(archive.settings.populations):
        where = f"{archive.path}: populations[{i + 1}]"
        if odd := sorted(set(given.elections) - set(archive.elections)):
            raise InputError(f"{where}.elections: the results have no election on {odd[0]}")
        if not given.elections or day in given.elections:
            if given.name in found:
                raise InputError(f"{where}.name: {given.name!r} is taken for the election of {day}")
            found[given.name] = targets[i].population
    return found


def _task(
    settings: ArchiveSettings,
    day: date,
    rows: pd.DataFrame,
    polls: Sequence[Poll],
    history: Sequence[Election],
) -> Task:
    local = rows[rows.index != settings.nation]
    absent = {
        str(area): [o for o, share in zip(settings.options, shares, strict=True) if np.isnan(share)]
        for area, shares in rows["shares"].items()
    }
    return Task(
        date=day - timedelta(settings.days_before),
        areas=list(rows.index),
        options=settings.options,
        polls=polls,
        nation=settings.nation if settings.nation in rows.index else None,
        absent={area: options for area, options in absent.items() if options},
        sizes={str(area): size for area, size in local.get("size", {}).items()},
        seats={str(area): seats for area, seats in local.get("seats", {}).items()},
        history=list(history),
    )
