"""A user's files as one task: the poll, its targets, and what is known of its areas."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError, Unanswered
from pollbench.core.population import Records
from pollbench.core.task import Task
from pollbench.plugin.registry import Registry
from pollbench.user_data.adjust.groups import Group
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.last_result import with_last_result, with_past_vote
from pollbench.user_data.tables.filters import may_name
from pollbench.user_data.tables.interviews import InterviewLayout, Interviews, read_interviews
from pollbench.user_data.tables.past_vote import party_columns, recoded_as
from pollbench.user_data.tables.places import Places, read_predictors
from pollbench.user_data.tables.populations.several import read_targets
from pollbench.user_data.tables.populations.sources import Supplied
from pollbench.user_data.tables.populations.targets import (
    WHOLE_AREA,
    PopulationLayout,
    Targets,
    reconcile_with_poll,
)
from pollbench.user_data.tables.populations.untargeted import untargeted_areas
from pollbench.user_data.tables.previous import Previous, PreviousLayout, read_previous


@dataclass(frozen=True)
class Inputs:
    """The task, any `group` that its shares are of, and what it was made from."""

    task: Task
    group: Group | None
    interviews: Interviews
    targets: Targets
    places: Places
    notes: Sequence[str]


def read_inputs(
    sheet: Sheet,
    layout: InterviewLayout,
    populations: Sequence[Supplied],
    wanted: PopulationLayout,
    previous: Sheet | None,
    predictors: Sheet | None,
    registry: Registry,
    day: date,
) -> Inputs:
    """Read and check everything, before any estimator runs. `day` is the fieldwork's last."""
    recodes, area = wanted.recodes, layout.area
    targets, places = read_targets(populations, wanted)
    variables, areas = targets.population.variables, targets.population.areas
    _require_fit(sheet, layout, targets, previous is not None, predictors is not None)
    if predictors is not None:
        places |= read_predictors(predictors, predictors.column("area", area or ""), recodes, areas)
    named = recoded_as(layout.past_vote, recodes)
    parties = {} if previous is None else party_columns(previous, named, recodes, area)
    layout = replace(layout, parties=parties, untargeted=untargeted_areas(targets.population))
    interviews = read_interviews(sheet, layout, recodes, variables, targets.name, areas)
    poll = interviews.poll(areas[0], date.today())
    targets = reconcile_with_poll(targets, poll.interviews)
    areas, past = targets.population.areas, Previous((), targets.sizes, {}, ())
    if previous is not None:
        recalled = set(interviews.frame[PAST_VOTE]) if layout.past_vote else set()
        asked = PreviousLayout(
            columns=parties,
            options=poll.options,
            recalled=recalled,
            areas=areas,
            sizes=targets.sizes,
            before=day,
            area=area,
            summed=places.summed,
        )
        past = read_previous(previous, asked, recodes)
    nation = WHOLE_AREA if len(areas) > 1 and past.sizes and WHOLE_AREA not in areas else None
    task = Task(
        date=date.today(),
        areas=[nation, *areas] if nation else areas,
        options=poll.options,
        polls=[replace(poll, area=areas[0] if len(areas) == 1 else nation or "")],
        nation=nation,
        sizes={area: past.sizes[area] for area in areas} if nation else {},
        seats=places.seats or past.seats,
        predictors=places.predictors,
        nesting=places.nesting,
        history=past.history,
        stratified=True,
    )
    notes = [*targets.notes, *interviews.notes, *past.notes, *_on_unpolled(task)]
    # The whole sample is weighted, whoever is in the shares.
    population = copy(targets.population)
    population.voters = False
    if layout.past_vote:
        if isinstance(found := with_past_vote(population, task, registry), Unanswered):
            raise InputError(f"Past vote cannot be added to {targets.name}: {found.reason}")
        if isinstance(population, Records):
            notes.append(f"{targets.name} is split by past vote, and so is taken to be exact")
        population = found
    task = with_last_result(task).with_population(population)
    group = Group.of(task, bool(layout.among), may_name(layout.among, [area] if area else []))
    if group and group.selected and task.history:
        task = replace(task, history=())
        notes.append("The previous result is everybody's, so the group's shares do not lean on it")
    return Inputs(task, group, interviews, targets, places, notes)


def _require_fit(
    sheet: Sheet, layout: InterviewLayout, targets: Targets, previous: bool, predictors: bool
) -> None:
    """Refuse options that do not go together, or with these targets."""
    population = targets.population
    if not layout.area and len(population.areas) > 1:
        raise InputError(
            f"{targets.name} describes several areas, and {sheet.name} has no column 'area'. Name "
            "the poll's column of areas with --area or, if the poll is all of one area, choose "
            "that one with --population-where"
        )
    if len(population.areas) < 2 and predictors:
        raise InputError("--predictors needs several areas, in the poll and in the population")
    if layout.turnout and population.voters:
        raise InputError(
            f"{targets.name} describes voters, so turnout comes before the weighting and not "
            f"after it. Give {layout.turnout!r} as --base-weight"
        )
    if layout.past_vote and not previous:
        raise InputError("--past-vote needs --previous, the result that it is weighted to")
    if layout.past_vote and any(
        v.name in (PAST_VOTE, layout.past_vote) for v in population.variables
    ):
        raise InputError(
            f"{targets.name} has targets for past vote already. Leave out --past-vote, or choose "
            "its other variables with -c"
        )


def _on_unpolled(task: Task) -> list[str]:
    polled = task.polls[0].interviews.present("area")
    if not (unpolled := [area for area in task.sizes if area not in polled]):
        return []
    part = sum(task.sizes[area] for area in unpolled) / sum(task.sizes.values())
    return [
        f"There is no interview in {listing('area', unpolled)}, with {part:.1%} of the people. "
        f"In the weights for {WHOLE_AREA!r}, the other areas stand in"
    ]
