"""The files of `adjust`, read and checked before any estimator runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.core.population import Records
from pollbench.plugin.registry import Registry
from pollbench.user_data.files.dates import fieldwork_days
from pollbench.user_data.files.limits import LIMITS
from pollbench.user_data.files.reading import read
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.settings.commands import AdjustSettings
from pollbench.user_data.settings.polls import TaskSettings
from pollbench.user_data.spelling import heading
from pollbench.user_data.tables.absent import ABSENT_COLUMNS, read_absent
from pollbench.user_data.tables.groups import Groups, read_groups
from pollbench.user_data.tables.interviews import Codebook, Interviews, read_interviews
from pollbench.user_data.tables.past_vote import party_columns, recoded_as
from pollbench.user_data.tables.patterns import expanded
from pollbench.user_data.tables.places import Places, read_predictors, require_areas, spelt_as
from pollbench.user_data.tables.populations.margins import POPULATION_HEADER
from pollbench.user_data.tables.populations.reconciling import reconcile_with_poll
from pollbench.user_data.tables.populations.several import Part, read_targets, variables_of
from pollbench.user_data.tables.populations.sources import source_named, supplied_by
from pollbench.user_data.tables.populations.targets import WHOLE_AREA, Targets
from pollbench.user_data.tables.populations.totals import like_total
from pollbench.user_data.tables.populations.untargeted import untargeted_areas
from pollbench.user_data.tables.previous import Previous, known_parties, read_previous
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.results import RESULT_COLUMNS, RESULT_HEADER, as_wide
from pollbench.user_data.tables.waves import read_waves

RULES = TaskSettings()
# A pattern of outcomes passes over the columns that these settings name.
_NO_OUTCOMES = (
    *("vote", "area", "wave", "fieldwork", "turnout"),
    *("base_weight", "published_weight", "stratum", "cluster"),
)


@dataclass(frozen=True)
class Files:
    """The sheets and sources. `poll` is the `saved` one, with any columns that recodes join."""

    saved: Sheet
    poll: Sheet
    fieldwork: tuple[date, date] | None
    populations: Sequence[Part]
    previous: Sheet | None
    predictors: Sheet | None
    absent: Sheet | None

    @property
    def cells(self) -> int:
        """How large the poll and its targets are."""
        return self.poll.cells.size + sum(
            part.cells.size if isinstance(part, Sheet) else part.size for part in self.populations
        )

    @property
    def notes(self) -> list[str]:
        """What the user should know of how they were read."""
        parts = [self.saved, *self.populations, self.previous, self.predictors, self.absent]
        return [note for part in parts if isinstance(part, Sheet) for note in part.notes]


@dataclass(frozen=True)
class Inputs:
    """The typed tables. In the `settings`, `area` is the poll's own name for any such column."""

    settings: AdjustSettings
    interviews: Interviews
    groups: Sequence[Groups]
    waves: Groups | None
    targets: Targets | None
    places: Places
    previous: Previous | None
    notes: Sequence[str]


def read_files(
    poll: object, settings: AdjustSettings, recodes: Recodes, registry: Registry
) -> Files:
    def sheet(given: object, name: str, header: Sequence[str]) -> Sheet | None:
        return None if given is None else read(given, name, header=header, settings=settings)

    for name, columns in (("outcome", settings.questions), ("by", settings.by)):
        keys = list(map(heading, columns))
        if twice := [column for column in columns if keys.count(heading(column)) > 1]:
            raise InputError(f"{name} has the column {twice[0]!r} twice")
    header = [column for name in settings.questions for column in recodes.of(name).boxes or [name]]
    saved = read(poll, "the poll", header=header, settings=settings)
    joined = recodes.joined(saved)
    days = fieldwork_days(joined, settings.fieldwork)
    populations: list[Part] = []
    for number, given in enumerate(settings.population, 1):
        name = f"population {number}" if settings.population[1:] else "the population"
        if source := source_named(given, registry):
            populations.append(supplied_by(source, _last_day(days)))
        else:
            populations.append(read(given, name, header=POPULATION_HEADER, settings=settings))
    previous = sheet(settings.previous, "the previous result", RESULT_HEADER)
    return Files(
        saved,
        joined,
        days,
        populations,
        previous and as_wide(previous, settings.area or recodes.of("area").column),
        sheet(settings.predictors, "the predictors", RESULT_COLUMNS),
        sheet(settings.absent, "the absent options", ABSENT_COLUMNS),
    )


def read_inputs(files: Files, settings: AdjustSettings, recodes: Recodes) -> Inputs:
    area = _area_column(files, settings, recodes)
    settings = settings.model_copy(update={"area": area})
    reserved = [getattr(settings, role) for role in _NO_OUTCOMES]
    outcomes = expanded(settings.outcome, files.poll, recodes, reserved)
    matched = set(outcomes).difference(settings.outcome)
    if not (outcomes or settings.vote):
        raise InputError(f"{files.poll.name}: no question matches {settings.outcome[0]!r}")
    settings = settings.model_copy(update={"outcome": tuple(outcomes)})
    targets, places, codebook = _targets(files, settings, recodes)
    columns = {}
    if files.previous:
        variable = recoded_as(settings.past_vote, recodes)
        columns = party_columns(files.previous, variable, recodes, area)
    codebook = replace(codebook, parties=columns, matched=matched, wave=settings.wave)
    interviews = read_interviews(files.poll, settings, settings, codebook, recodes, RULES)
    table, notes = interviews.table, list(interviews.notes)
    if targets:
        targets = reconcile_with_poll(targets, table)
        places = replace(places, areas=targets.population.areas, sizes=targets.sizes)
        notes[:0] = targets.notes
        if settings.past_vote and isinstance(targets.population, Records):
            notes.append(f"{targets.name} is split by past vote, and so is taken to be exact")
    else:
        places = Places(areas=table.variables["area"].levels if area else (WHOLE_AREA,))

    previous = None
    if files.previous:
        previous = _previous(files.previous, columns, files, settings, interviews, places, recodes)
        notes += previous.notes
    if settings.seats and area and not targets:
        _require_every_area(files, area, places, recodes)
    places = _described(files, settings, places, previous, interviews, recodes)

    waves = None
    if settings.wave:
        waves, on_order = read_waves(interviews, settings.wave, recodes, settings.fieldwork)
        notes += on_order
    groups = [read_groups(interviews, name, recodes, area, places.nesting) for name in settings.by]
    groups = [by for by in groups if not (waves and by.name == waves.name)]
    _require_known_recodes(files, settings, interviews, recodes)
    notes = [*files.notes, *recodes.notes, *notes]
    return Inputs(settings, interviews, groups, waves, targets, places, previous, notes)


def _last_day(fieldwork: tuple[date, date] | None) -> date:
    return fieldwork[1] if fieldwork else date.today()


def _area_column(files: Files, settings: AdjustSettings, recodes: Recodes) -> str | None:
    """The one that is named, or else one that every population has too."""
    if settings.area:
        return files.poll.column(settings.area)
    sheets = [part for part in files.populations if isinstance(part, Sheet)]
    recoded = recodes.of("area").column
    if not files.populations or not all(s.find("area", recoded or "area") for s in sheets):
        return None
    if recoded:
        return files.poll.column(recoded)
    # A source always has areas, so only a file's own column says that they are wanted.
    return files.poll.find("area") if len(sheets) == len(files.populations) else None


def _targets(
    files: Files, settings: AdjustSettings, recodes: Recodes
) -> tuple[Targets | None, Places, Codebook]:
    if not files.populations:
        return None, Places(), Codebook()
    targets, places = read_targets(
        files.populations, settings, settings.covariates, recodes, [files.poll], settings.area
    )
    population = targets.population
    if not settings.area and len(population.areas) > 1:
        raise InputError(
            f"{targets.name} describes several areas, and {files.poll.name} has no column 'area'. "
            "Name the poll's column of areas with --area or, if the poll is all of one area, "
            "choose that one with --population-where"
        )
    if settings.past_vote:
        column = recodes.of(settings.past_vote).column or settings.past_vote
        if any(heading(v.name) in map(heading, (PAST_VOTE, column)) for v in population.variables):
            raise InputError(
                f"{targets.name} has targets for past vote already. Leave out --past-vote, or "
                "choose its other variables with -c"
            )
    codebook = Codebook(
        source=targets.name,
        variables=population.variables,
        areas=population.areas,
        untargeted=untargeted_areas(population),
    )
    return targets, places, codebook


def _previous(
    sheet: Sheet,
    columns: Mapping[str, Sequence[str]],
    files: Files,
    settings: AdjustSettings,
    interviews: Interviews,
    places: Places,
    recodes: Recodes,
) -> Previous:
    options = [option for question in interviews.questions for option in question.options]
    recalled = interviews.table.variables[PAST_VOTE].levels if settings.past_vote else ()
    parties, unused = known_parties(sheet, columns, options, recalled)
    before = _last_day(files.fieldwork)
    previous = read_previous(sheet, parties, recalled, places, before, recodes, settings.area)
    if places.areas[1:] and not (files.populations or previous.sizes):
        # The poll's own weights make a whole, and only the votes can add the result up to match.
        places = replace(places, sizes=previous.totals())
        previous = read_previous(sheet, parties, recalled, places, before, recodes, settings.area)
    return replace(previous, notes=[*unused, *previous.notes])


def _require_every_area(files: Files, area: str, places: Places, recodes: Recodes) -> None:
    """With no population the areas are the poll's, and a total of seats must not miss any."""
    for sheet in filter(None, [files.previous, files.predictors]):
        column = sheet.column("area", area)
        names = spelt_as(recodes.levels("area", sheet, column), places.areas)
        known = names.isin(places.areas) | each(like_total, names).astype(bool)
        problem = (
            "where the poll has no interview, so the seats would not add up. Give every area in a "
            "--population of area and size, and keep the poll's weights with -e pollster"
        )
        sheet.require(column, known, problem)


def _described(
    files: Files,
    settings: AdjustSettings,
    places: Places,
    previous: Previous | None,
    interviews: Interviews,
    recodes: Recodes,
) -> Places:
    """The areas with their predictors, seats and absent options, and any nation that they make."""
    areas = places.areas
    if sheet := files.predictors:
        if not (areas[1:] or settings.seats):
            raise InputError("--predictors needs several areas, in the poll and in the population")
        places |= read_predictors(sheet, sheet.column("area", settings.area or ""), recodes, areas)
    if previous:
        places = replace(places, sizes=previous.sizes, seats=places.seats or previous.seats)
    if files.absent:
        options = interviews.questions[0].options
        places = replace(
            places, absent=read_absent(files.absent, areas, options, recodes, settings.area)
        )
    if settings.seats and places.seats:
        require_areas("The column 'seats'", places.seats, areas)
    if settings.seats not in (None, "plurality"):
        _require_whole_seats(places, str(settings.seats))
    # Under its own weights, a poll needs no sizes to add its areas up.
    adds_up = bool(places.sizes) or not files.populations
    if not (adds_up and areas[1:] and WHOLE_AREA not in areas):
        return replace(places, sizes={})
    sizes = {area: places.sizes[area] for area in areas} if places.sizes else {}
    return replace(places, areas=(WHOLE_AREA, *areas), nation=WHOLE_AREA, sizes=sizes)


def _require_whole_seats(places: Places, rule: str) -> None:
    if not places.seats:
        raise InputError(
            f"--seats {rule} needs each area's number of seats, in a column 'seats' of "
            "--population, --previous or --predictors"
        )
    for area in places.areas:
        if (seats := places.seats[area]) % 1 or seats > LIMITS["seats"]:
            raise InputError(
                f"The column 'seats' has {seats:,g} for {area}, and --seats {rule} needs a whole "
                f"number up to {LIMITS['seats']:,}"
            )


def _require_known_recodes(
    files: Files, settings: AdjustSettings, interviews: Interviews, recodes: Recodes
) -> None:
    used = [question.name for question in interviews.questions]
    used += [name for part in files.populations for name in variables_of(part) if name != "area"]
    used += [v.name for v in interviews.table.covariates if v.name != PAST_VOTE]
    used += filter(None, [settings.stratum, settings.cluster, settings.turnout])
    used += ["area"] if settings.area else []
    used += [recoded_as(settings.past_vote, recodes)] if settings.past_vote else []
    recodes.require_known(used, [files.poll])
