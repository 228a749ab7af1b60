"""A task's interviews and frame as cells, with every variable that a model may use."""

from dataclasses import dataclass, replace

import numpy as np

from pollbench.core.errors import NotApplicable
from pollbench.core.parts.base_weights import effective_weights
from pollbench.core.parts.chain import Tally
from pollbench.core.parts.reference import cell_squares
from pollbench.core.parts.sample import ABSENT, LEFT_OUT, OUTSIDE
from pollbench.core.poll import NOT_VOTING, UNDECIDED, Poll
from pollbench.core.table import Floats, Table, Variable
from pollbench.core.task import Task

PERIOD = Variable("period")
SQUARES = Variable("squared record weights")


@dataclass(frozen=True)
class ModelCells:
    """Cells of `area`, the covariates, the nesting, the predictors and `period`.

    `period` counts back from the task's date, so it is 0 throughout the frame. The tally's
    columns are the options, then any other vote. A `national` frame is the nation's alone, and
    its cells know nothing of areas. A frame whose sampling error is to be carried has `SQUARES`.
    """

    tally: Tally
    frame: Table
    national: bool
    diagnostics: dict[str, float]


def model_cells(task: Task, period_days: int, population_error: bool) -> ModelCells:
    """Pool the polls, and describe their cells and the frame's in the same terms."""
    frame = task.population.cells()
    if population_error and (squares := cell_squares(task.population)) is not None:
        frame = frame.assign(SQUARES, squares)
    if not task.polls:
        raise NotApplicable("there is no poll")
    poll = Poll.pool(task.polls)
    local = frame.lookup("area", {task.nation or "": False}, True)
    if not len(frame):
        raise NotApplicable(f"the source has no population for {task.areas[0]}")
    national = not local.any()
    frame = frame if national else frame.take(local)

    kept = poll.interviews.complete()
    if np.sum(poll.interviews["vote"][kept] < len(task.options)) < 2:
        raise NotApplicable("needs two or more respondents with every covariate")
    interviews, turnout = poll.interviews.take(kept), poll.turnout()[kept]
    days = interviews["date"] if "date" in interviews else poll.end.toordinal()
    periods = np.zeros(len(interviews)) + (task.date.toordinal() - days) // period_days
    places = _Places(task, [] if national else [frame, interviews])
    interviews = places.recode(interviews).assign(PERIOD, periods)
    cells, place = interviews.distinct(["area", *(v.name for v in task.covariates), PERIOD.name])

    answers = poll.options + tuple(
        answer
        for answer, count in zip(poll.answers, poll.answer_counts(), strict=True)
        if count and answer not in poll.options
        if answer.strip("()") not in (NOT_VOTING, UNDECIDED)
    )
    standing = np.ones((len(places.areas.levels) + 1, len(answers)), dtype=bool)
    standing[:-1, : len(task.options)] = task.standing(places.areas.levels) | national
    vote = interviews.lookup("vote", {answer: i for i, answer in enumerate(answers)}, -1)
    counted = (vote >= 0) & standing[interviews["area"], vote]
    described = places.describe(cells)

    def tallied(weights: Floats) -> Tally:
        votes, voting = np.zeros((len(cells), len(answers))), weights * turnout
        np.add.at(votes, (place[counted], vote[counted]), voting[counted])
        people = None if task.population.voters else np.bincount(place, weights).astype(float)
        return Tally(described, votes, standing, np.bincount(place, voting).astype(float), people)

    weights = effective_weights(task.polls, kept, interviews["area"])
    # Clustered interviews are worth less than one each.
    clustering = max(poll.design_effect(within_areas=not national) or 1, 1)
    tally = tallied(weights / clustering)
    if (weights != 1).any():
        if np.count_nonzero(weights[interviews["vote"] < len(task.options)]) < 2:
            raise NotApplicable("needs two or more respondents with a base weight")
        tally = replace(tally, squares=tallied(weights**2 / clustering))

    named = interviews["vote"] < len(task.options)
    others = {OUTSIDE: ~named, ABSENT: named & ~counted}
    diagnostics = {"respondents": int(np.sum(named & counted)), LEFT_OUT: int(np.sum(~kept))}
    diagnostics |= {name: int(rows.sum()) for name, rows in others.items() if rows.any()}
    frame = places.recode(frame).assign(PERIOD, np.zeros(len(frame)))
    return ModelCells(tally, places.describe(frame), national, dict(diagnostics))


class _Places:
    """The local areas of some tables. An interview that is merely in the nation has no area."""

    def __init__(self, task: Task, tables: list[Table]) -> None:
        found = [table.present("area") - {task.nation or ""} for table in tables]
        self._national = not found
        self.areas = Variable("area", tuple(sorted(set().union(*found))) or (task.nation or "",))
        self._columns = {}
        names = [*task.nesting, *task.predictors, *(v.name for v in task.covariates), "period"]
        if twice := [name for name in names if names.count(name) > 1 or name in ("area", "count")]:
            raise NotApplicable(f"two of the model's variables are called {twice[0]}")
        if self._national:
            return
        for name, given in {**task.nesting, **task.predictors}.items():
            if lacking := sorted(a for a in found[0] if not _known(given.get(a))):
                raise NotApplicable(f"the task's {name} lacks {lacking[0]}")
        for name, wider in task.nesting.items():
            variable = Variable(name, tuple(sorted(set(wider.values()))))
            codes = {level: code for code, level in enumerate(variable.levels)}
            by_area = [codes[wider[area]] if area in wider else -1 for area in self.areas.levels]
            self._columns[variable] = np.array([*by_area, -1])
        for name, values in task.predictors.items():
            # Interviews outside the task's areas still teach the model, as if in an average area.
            column = np.array([*(values.get(area, np.nan) for area in self.areas.levels), np.nan])
            known = np.isfinite(column)
            self._columns[Variable(name)] = np.where(known, column, column[known].mean())

    def recode(self, table: Table) -> Table:
        codes = {area: code for code, area in enumerate(self.areas.levels)}
        return table.assign(self.areas, table.lookup("area", codes, 0 if self._national else -1))

    def describe(self, cells: Table) -> Table:
        for variable, by_area in self._columns.items():
            cells = cells.assign(variable, by_area[cells["area"]])
        return cells


def _known(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, float) and bool(np.isfinite(value)))
