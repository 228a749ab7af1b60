"""An archive's polls as cases, each with its election's result and history."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import chain

from pollbench.core.case import Case
from pollbench.core.election import PAST_VOTE, Election
from pollbench.core.errors import InputError, Unanswered
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.table import Table, Variable
from pollbench.core.task import Task
from pollbench.user_data.archive.files import ArchiveFiles
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.settings.archive import PopulationFile
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.interviews import Codebook
from pollbench.user_data.tables.places import Places
from pollbench.user_data.tables.populations.reconciling import reconcile_with_poll
from pollbench.user_data.tables.populations.targets import Targets
from pollbench.user_data.tables.populations.untargeted import untargeted_areas
from pollbench.user_data.task.building import build_task, recalled_parties
from pollbench.user_data.task.population import population_of, with_past_vote


@dataclass(frozen=True)
class _Listed:
    """One of the archive's populations: its `number` in the TOML, its settings, and its tables."""

    number: int
    given: PopulationFile
    targets: Targets
    places: Places


def cases_of(archive: ArchiveFiles) -> Iterator[Case]:
    """The cases of each election with a poll. Every earlier election is their history."""
    settings = archive.settings
    sheets = [archive.poll_sheet(i, given) for i, given in enumerate(settings.polls, 1)]
    listed = [
        _Listed(number, given, *archive.population(number, given, sheets))
        for number, given in archive.population_files()
    ]
    codebook, sets = _covariates(archive, [one.targets for one in listed], sheets)
    toplines = list(archive.toplines())
    surveys = [archive.poll(*pair, codebook) for pair in zip(settings.polls, sheets, strict=True)]
    recalled = recalled_parties(surveys)
    listed = [_reconciled(archive, one, surveys, sets) for one in listed]
    first = archive.elections[0]
    places = _sized(archive, first, _serving(archive, listed, first))
    history = list(archive.earlier_elections(recalled, places))
    archive.recodes.require_known(archive.recodable, sheets)

    by_election = _by_election(archive, [*toplines, *surveys])
    for day in archive.elections:
        truth, its_polls = archive.truth(day), by_election.get(day, [])
        for suffix, polls in _by_case(its_polls, settings.series):
            if {area for poll in polls for area in poll.by_area()}.isdisjoint(truth):
                raise InputError(
                    f"{archive.path}: results: the election of {day} has no row for "
                    f"{polls[0].area!r}, which is the area of its polls"
                )
            task, populations = _task(archive, day, polls, _serving(archive, listed, day), history)
            known = {variable.name for variable in task.covariates}
            yield Case(
                name=f"{day}{suffix}",
                election=day,
                task=task,
                truth=truth,
                covariate_sets={name: names for name, names in sets.items() if known >= {*names}},
                populations=populations,
            )
        history.append(Election(day, truth, its_polls, archive.electorate(day) if recalled else {}))


def _task(
    archive: ArchiveFiles,
    day: date,
    polls: Sequence[Poll],
    serving: Mapping[str, _Listed],
    history: Sequence[Election],
) -> tuple[Task, dict[str, Population]]:
    """The task of some polls before the election of this `day`, and its populations by name."""
    settings, places = archive.settings, archive.places(day)
    if all(poll.has_respondents for poll in polls):
        places = _sized(archive, day, serving)
    described = archive.predictors(day, [area for area in places.areas if area != places.nation])
    for one in _fair(serving, day):
        described = one.places | described
    places |= described
    asked_on = day - timedelta(settings.days_before)
    task = build_task(asked_on, settings.options, polls, places, history, settings)

    turnout = next(filter(None, (given.turnout for given in settings.polls)), None)
    populations = {n: population_of(one.targets, turnout, settings) for n, one in serving.items()}
    if recalled_parties(task.polls):
        for name, population in populations.items():
            added = with_past_vote(population, task, places, archive.registry)
            if isinstance(added, Unanswered):
                warn(f"{archive.path}: {name} has no past vote on {task.date}: {added.reason}")
            else:
                populations[name] = added
    return task, populations


def _fair(serving: Mapping[str, _Listed], day: date) -> list[_Listed]:
    """The populations that have no hindsight of the election of this `day`."""
    return [one for one in serving.values() if not one.targets.population.draws_on(day)]


def _sized(archive: ArchiveFiles, day: date, serving: Mapping[str, _Listed]) -> Places:
    """An election's areas. If stratified, the first population to count them all sizes them."""
    places = archive.places(day)
    if archive.settings.stratified and places.parts[1:]:
        for one in _fair(serving, day):
            sizes = one.targets.sizes
            if sizes.keys() >= set(places.parts):
                return replace(places, sizes={area: sizes[area] for area in places.parts})
    return places


def _covariates(
    archive: ArchiveFiles, targets: Sequence[Targets], sheets: Sequence[Sheet]
) -> tuple[Codebook, dict[str, list[str]]]:
    """What the polls are matched to, and the covariate sets in its spelling."""
    path, settings = archive.path, archive.settings
    variables, recalls = _shared_variables(targets), any(p.past_vote for p in settings.polls)
    if recalls and heading(PAST_VOTE) in variables:
        raise InputError(f"{path}: polls.past_vote: a population has targets for it already")
    spelt = {heading(PAST_VOTE): PAST_VOTE} if recalls else {}
    for name in chain.from_iterable(settings.covariate_sets.values()):
        if heading(name) not in variables | spelt:
            variables[heading(name)] = archive.poll_variable(name, sheets)
    spelt |= {name: variable.name for name, variable in variables.items()}
    sets = {
        name: [spelt[heading(covariate)] for covariate in names]
        for name, names in settings.covariate_sets.items()
    }
    if not sets:
        usual = [variable.name for variable in variables.values()]
        sets = {"all": usual} if usual else {}
        sets |= {"past-vote": [*usual, PAST_VOTE]} if recalls else {}
    codebook = Codebook(
        source=" or ".join(dict.fromkeys(one.name for one in targets)) or str(path),
        variables=list(variables.values()),
        untargeted={n: a for one in targets for n, a in untargeted_areas(one.population).items()},
    )
    return codebook, sets


def _shared_variables(targets: Sequence[Targets]) -> dict[str, Variable]:
    """The populations' variables, which must be spelt alike, as one poll meets them all."""
    first_seen: dict[str, tuple[Variable, str]] = {}
    for target in targets:
        for variable in target.population.variables:
            first, name = first_seen.setdefault(heading(variable.name), (variable, target.name))
            if first != variable:
                odd = sorted(set(first.levels) ^ set(variable.levels), key=key)
                raise InputError(
                    f"{name} and {target.name} differ on {variable.name}: only one has "
                    f"{(odd or [variable.name])[0]!r}. Give both the same levels under "
                    f"[recodes.{variable.name}] with merge"
                )
    return {name: variable for name, (variable, _) in sorted(first_seen.items())}


def _reconciled(
    archive: ArchiveFiles, one: _Listed, surveys: Sequence[Poll], sets: Mapping[str, list[str]]
) -> _Listed:
    interviews = Table.concat([poll.interviews for poll in surveys])
    kept = [*archive.areas, archive.settings.nation or ""]
    targets = reconcile_with_poll(one.targets, interviews, kept, sets.values())
    for line in targets.notes[len(one.targets.notes) :]:
        warn(line)
    return replace(one, targets=targets)


def _serving(archive: ArchiveFiles, listed: Sequence[_Listed], day: date) -> dict[str, _Listed]:
    """The populations that apply to one election, by name."""
    serving = {}
    for one in listed:
        name = one.given.name
        if not one.given.elections or day in one.given.elections:
            if name in serving:
                where = f"{archive.path}: populations[{one.number}].name"
                raise InputError(f"{where}: {name!r} is taken for the election of {day}")
            serving[name] = one
    return serving


def _by_election(archive: ArchiveFiles, polls: Sequence[Poll]) -> dict[date, list[Poll]]:
    """Each poll under the next election in its area, unless it is too early or too late."""
    path, settings = archive.path, archive.settings
    by_day, unused = defaultdict(list), Counter[str]()
    for poll in polls:
        day = next((held for held in archive.elections_of(poll) if held >= poll.end), None)
        if day is None:
            unused["after the last result in their area"] += 1
        elif (days := (day - poll.end).days - settings.days_before) < 0:
            unused["within days_before of the election"] += 1
        elif settings.window is not None and days > settings.window:
            unused["before the window"] += 1
        else:
            by_day[day].append(poll)
    counts = [f"{count:,} of the polls end {when}" for when, count in unused.items()]
    if not by_day:
        raise InputError(f"{path}: no election has a poll: {'; '.join(counts)}")
    for line in counts:
        warn(f"{path}: left out: {line}")
    return by_day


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
