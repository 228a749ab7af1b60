"""Loading an archive as a benchmark or two."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.core.case import Case
from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.errors import InputError
from pollbench.core.leagues import LEAGUES, jobs_of
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.table import Table, Variable
from pollbench.core.task import Task
from pollbench.plugin.base import Benchmark
from pollbench.plugin.registry import Registry
from pollbench.user_data.archive import recall
from pollbench.user_data.archive.files import ArchiveFiles
from pollbench.user_data.last_result import with_last_result
from pollbench.user_data.settings.archive import ArchiveSettings, PopulationFile
from pollbench.user_data.settings.model import read_toml, validated
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.places import Places
from pollbench.user_data.tables.populations.targets import Targets, reconcile_with_poll
from pollbench.user_data.tables.populations.untargeted import untargeted_areas


def load_archive(path: Path, registry: Registry | None = None) -> list[Benchmark]:
    """Read and check everything now, so that bad input ends a run before it starts.

    Toplines beside polls with respondents are a second benchmark, since few entries can use both.
    """
    settings = validated(ArchiveSettings, read_toml(path), str(path))
    archive = ArchiveFiles(path, settings, registry or Registry())
    cases = list(_cases(archive))
    surveys = list(filter(_has_respondents, cases))
    if settings.series or len(surveys) in (0, len(cases)):
        return [_benchmark(archive, archive.name, cases)]
    toplines = [case for case in cases if case not in surveys]
    return [
        _benchmark(archive, archive.name, surveys),
        _benchmark(archive, f"{archive.name}-toplines", toplines),
    ]


def _has_respondents(case: Case) -> bool:
    return any(poll.has_respondents for poll in case.task.polls)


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

        def reaching_back(self, days: int) -> Benchmark:
            settings = archive.settings
            if settings.window is None or days <= settings.days_before:
                return self
            window = settings.window + days - settings.days_before
            wider = ArchiveFiles(
                archive.path, settings.model_copy(update={"window": window}), archive.registry
            )
            kinds = {True, False} if settings.series else set(map(_has_respondents, found))
            return _benchmark(
                wider, label, [c for c in _cases(wider) if _has_respondents(c) in kinds]
            )

    return Archive()


def _cases(archive: ArchiveFiles) -> Iterator[Case]:
    """The cases of each election with a poll. Every earlier election is their history."""
    path, settings = archive.path, archive.settings
    sheets = [archive.poll_sheet(i, given) for i, given in enumerate(settings.polls, 1)]
    populations = list(archive.population_files())
    described = [archive.population(i, given, sheets) for i, given in populations]
    targets, recalls = [found for found, _ in described], any(p.past_vote for p in settings.polls)
    variables = _shared_variables(targets)
    if recalls and heading(PAST_VOTE) in variables:
        raise InputError(f"{path}: polls.past_vote: a population has targets for it already")
    named = {heading(PAST_VOTE): PAST_VOTE} if recalls else {}
    for name in chain.from_iterable(settings.covariate_sets.values()):
        if heading(name) not in variables | named:
            variables[heading(name)] = archive.poll_variable(name, sheets)
    named |= {name: variable.name for name, variable in variables.items()}
    untargeted = {n: a for found in targets for n, a in untargeted_areas(found.population).items()}
    source = " or ".join(dict.fromkeys(found.name for found in targets)) or str(path)
    polls = list(archive.toplines())
    for one, sheet in zip(settings.polls, sheets, strict=True):
        polls.append(archive.poll(one, sheet, list(variables.values()), source, untargeted))
    history = list(archive.earlier_elections(recall.parties_in(polls) if recalls else ()))
    archive.recodes.require_used(archive.recodable)
    sets = {
        name: [named[heading(covariate)] for covariate in names]
        for name, names in settings.covariate_sets.items()
    }
    if not sets:
        usual = [variable.name for variable in variables.values()]
        sets = {"all": usual} if usual else {}
        sets |= {"past-vote": [*usual, PAST_VOTE]} if recalls else {}
    for i, found in enumerate(targets):
        interviews = Table.concat([poll.interviews for poll in polls[-len(sheets) :]])
        kept = [*archive.areas, settings.nation or ""]
        targets[i] = reconcile_with_poll(found, interviews, kept, sets.values())
        for line in targets[i].notes[len(found.notes) :]:
            warn(line)

    by_election = _by_election(archive, polls)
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
            own = _populations(path, populations, targets, day)
            places = archive.places(day, [area for area in truth if area != settings.nation])
            for found, (_, more) in zip(targets, described, strict=True):
                if found.population in own.values() and not found.population.draws_on(day):
                    places = more | places
            task = _task(settings, day, rows, recall.alike(given), history, places)
            if recalls:
                task, own = recall.with_targets(archive, task, own)
            task = with_last_result(task) if task.covariates else task
            known = {variable.name for variable in task.covariates}
            yield Case(
                name=f"{day}{suffix}",
                election=day,
                task=task,
                truth=truth,
                covariate_sets={name: names for name, names in sets.items() if known >= {*names}},
                populations=own,
            )
        electorate = recall.electorate(archive, day) if recalls else {}
        history.append(Election(day, truth, its_polls, electorate))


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


def _populations(
    path: Path, files: Sequence[tuple[int, PopulationFile]], targets: list[Targets], day: date
) -> dict[str, Population]:
    """The populations that apply to one election, by name."""
    found = {}
    for (number, given), read in zip(files, targets, strict=True):
        where = f"{path}: populations[{number}]"
        if not given.elections or day in given.elections:
            if given.name in found:
                raise InputError(f"{where}.name: {given.name!r} is taken for the election of {day}")
            found[given.name] = read.population
    return found


def _task(
    settings: ArchiveSettings,
    day: date,
    rows: pd.DataFrame,
    polls: Sequence[Poll],
    history: Sequence[Election],
    places: Places,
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
        seats={str(area): seats for area, seats in local.get("seats", places.seats).items()},
        predictors=places.predictors,
        nesting=places.nesting,
        history=list(history),
    )
