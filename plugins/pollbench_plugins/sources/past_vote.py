"""Any population, with how its people voted last time: in each cell, or as one more margin."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from pollbench import (
    NOT_VOTING,
    PAST_VOTE,
    Cells,
    Election,
    Floats,
    Margins,
    NotApplicable,
    Poll,
    Population,
    Request,
    Source,
    Table,
    Task,
    Variable,
    calibrate,
    shift_to_result,
)
from pollbench_plugins.models.imputation import impute, matched_task

_COUNT = Variable("count")


class PastVote(Source):
    """The source `of`, with past vote added so that it meets the official result.

    Cells are split by a model of the poll's recalled vote. Margins gain a margin. An area
    with no result, such as an unopposed seat, keeps what the poll recalls. Past non-voters with no
    official count keep their share in that model or, with `recall=raked`, in the raked poll.
    """

    name = "past-vote"
    needs = (PAST_VOTE,)
    variants = ("of=acs-voters", "of=gb-census", "of=us-census", "of=national-cells:of=ca-census")
    of: Source
    recall: Literal["modelled", "raked"] = "modelled"

    def population(self, request: Request) -> Population:
        previous = next((e for e in reversed(request.history) if e.electorate), None)
        if previous is None:
            raise NotApplicable("no earlier election counts its electorate by past vote")
        (past,) = (variable for variable in request.variables if variable.name == PAST_VOTE)
        others = [variable for variable in request.variables if variable != past]
        frame = self.of.population(replace(request, variables=others))
        surveys = [poll for poll in request.polls if poll.has_respondents]
        polls = [_recalled(poll, past, others, frame.voters) for poll in surveys]
        task = matched_task(request, polls, frame)

        lacking = _without_result(task, previous)
        election = max(previous.date, frame.election or previous.date)
        population: Population
        if isinstance(task.population, Cells):
            cells = _split(task, previous, past, self.recall == "raked")
            population = Cells(cells, election=election, voters=frame.voters)
        else:
            margins = [*task.population.margins(), _margin(task, previous, past)]
            population = Margins(margins, election=election, voters=frame.voters)
        if any(_uncounted(result, past, frame.voters) for result in previous.electorate.values()):
            population.from_poll = {PAST_VOTE: NOT_VOTING}
        if lacking:
            population.from_poll_in = {PAST_VOTE: lacking}
        return population


def _without_result(task: Task, previous: Election) -> frozenset[str]:
    """The few local areas that have no past result. Many such, or the nation, are refused."""
    areas = task.population.areas
    if len(areas) > 1 and not isinstance(task.population, Cells):
        # A nation with no count of its own can still be added up from its areas' margins.
        areas = tuple(area for area in areas if area != task.nation)
    lacking = frozenset(areas).difference(previous.electorate)
    if task.nation in lacking or 2 * len(lacking) >= len(areas) > 0:
        area = task.nation if task.nation in lacking else min(lacking)
        raise NotApplicable(f"the election of {previous.date} has no electorate for {area}")
    return lacking


def _recalled(poll: Poll, past: Variable, others: list[Variable], voters: bool) -> Poll:
    """The poll with past vote as its answer, among the people whom the frame describes."""
    table = poll.interviews
    table = table.take(table.known(PAST_VOTE) & ((poll.turnout() > 0) | (not voters)))
    # The levels are numbered, so that not voting last time is modelled as an ordinary answer.
    answers = Variable("vote", tuple(map(str, range(len(past.levels)))))
    kept = [name for name in ("area", "base_weight", *(v.name for v in others)) if name in table]
    table = table.select(kept).assign(answers, table[PAST_VOTE])
    return Poll.from_table(table, area=poll.area, end=poll.end)


def _split(task: Task, previous: Election, past: Variable, raked: bool) -> Table:
    """The cells by past vote: the model's chances, moved to each area's result."""
    cells, chances = impute(task)
    blocks = []
    for code in np.unique(cells["area"]):
        area, rows = cells.variables["area"].levels[code], cells["area"] == code
        counts = cells["count"][rows]
        if raked:
            recalled = _raked_recall(task, area, past)
        else:
            recalled = np.average(chances[rows], axis=0, weights=counts)
        target = _target(previous.electorate.get(area), recalled, past, task.population.voters)
        split = shift_to_result(chances[rows], counts, target)
        blocks.append((np.flatnonzero(rows), counts[:, None] * split))
    rows, counts = (np.concatenate(part) for part in zip(*blocks, strict=True))
    cell, level = np.nonzero(counts)
    return cells.take(rows[cell]).assign(past, level).assign(_COUNT, counts[cell, level])


def _margin(task: Task, previous: Election, past: Variable) -> Table:
    """Each area's people by past vote."""
    population = task.population
    counted = [a for a in population.areas if a != task.nation or a in previous.electorate]
    areas = tuple(counted) or population.areas
    if not areas:
        raise NotApplicable(f"the source has no population for {task.areas[0]}")
    counts = []
    for area in areas:
        recalled = _raked_recall(task, area, past)
        target = _target(previous.electorate.get(area), recalled, past, population.voters)
        counts.append(target * population.in_area(area).margins()[0]["count"].sum())
    place, level = np.indices(np.shape(counts)).reshape(2, -1)
    return Table({Variable("area", areas): place, past: level, _COUNT: np.ravel(counts)})


def _raked_recall(task: Task, area: str, past: Variable) -> Floats:
    """The share of each past vote in the poll, once it is raked to the area's margins."""
    margins = task.population.in_area(area).margins()
    table = Poll.pool(task.polls_by_area.get(area, task.polls)).interviews
    weights = calibrate(table.assign(_COUNT, table.weights("base_weight")), margins).shares
    return np.asarray(np.bincount(table["vote"], weights, len(past.levels)) / weights.sum())


def _uncounted(result: Mapping[str, float], past: Variable, voters: bool) -> bool:
    """Whether the past non-voters have no count. None says how many of today's voters sat out."""
    return NOT_VOTING in past.levels and (voters or NOT_VOTING not in result)


def _target(
    result: Mapping[str, float] | None, recalled: Floats, past: Variable, voters: bool
) -> Floats:
    """One area's share of each past vote, given its official result and the poll's shares."""
    if result is None:
        return recalled
    if unknown := sorted(set(result) - set(past.levels)):
        raise NotApplicable(f"the poll's {PAST_VOTE} has no level {unknown[0]!r}")
    target = np.array([result.get(level, 0.0) for level in past.levels])
    if _uncounted(result, past, voters):
        column = past.levels.index(NOT_VOTING)
        target[column] = 0
        target *= (1 - recalled[column]) / target.sum()
        target[column] = recalled[column]
    return np.asarray(target / target.sum())
