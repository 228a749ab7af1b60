"""One election as of one date: a task and its truth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pollbench.core.election import Result, checked_result
from pollbench.core.errors import InputError, checked_date, require_known
from pollbench.core.population import Population
from pollbench.core.task import Task


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """A task and the shares that came true, in the order of its options.

    `covariate_sets` names the sets of covariates that entries run on. `populations` holds the
    case's own sources by name, such as an urn's. Estimators see neither `labels`, the areas' full
    names, nor `traits`, the numbers for each area that validation sets the errors against.

    `league_sources` names the source on which a covariate set enters the leagues: one set with
    `PAST_VOTE`, and one without. By default the first set of each kind enters, on the first of the
    `populations` that has no hindsight.

    Where the truth is itself a survey's, `truth_se` has its standard errors, which coverage allows
    for, and `election` is that survey's last day.
    """

    name: str
    election: date
    task: Task
    truth: Result
    covariate_sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    populations: Mapping[str, Population] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    traits: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    league_sources: Mapping[str, str] = field(default_factory=dict)
    truth_se: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        task = self.task
        object.__setattr__(self, "election", checked_date("A case's election", self.election))
        object.__setattr__(self, "truth", checked_result(self.truth, task.options))
        _check_areas(task)
        require_known("area in truth_se:", self.truth, *self.truth_se)
        for area, errors in self.truth_se.items():
            if len(errors) != len(task.options) or not all(0 <= se < 1 for se in errors):
                raise InputError(f"truth_se in {area} is not an se for each option: {errors}")
        for name, population in self.populations.items():
            if not isinstance(population, Population):
                raise InputError(
                    f"The population {name!r} is a {type(population).__name__}: "
                    "wrap it in Margins, Cells, Records or Moments"
                )
        if absent := [area for area in task.areas if area not in self.truth]:
            raise InputError(f"Case {self.name} has no result for {', '.join(absent)}")
        known = {variable.name for variable in task.covariates}
        for name, covariates in self.covariate_sets.items():
            if known and not known.issuperset(covariates):
                raise InputError(f"Covariate set {name!r} must be drawn from {sorted(known)}")
        require_known("covariate set", self.covariate_sets, *self.league_sources)
        # A poll taken after the vote dates its task after the election, too.
        history = [earlier for earlier in task.history if earlier.date < self.election]
        sizes = {area: task.sizes[area] for area in task.local_areas if task.sizes}
        task = replace(task, history=history, sizes=sizes, _record_ends=self.election)
        object.__setattr__(self, "task", task)


def _check_areas(task: Task) -> None:
    """Checked once for the whole task, and not for each part that an estimator cuts from it."""
    if task.nation is not None and task.nation not in task.areas:
        raise InputError(f"The nation, {task.nation!r}, must be among the task's areas")
    if task.polls and not set(task.polls_by_area) & set(task.areas):
        raise InputError(
            f"No poll is of any of the task's areas: one is of {task.polls[0].area!r}, "
            f"and the areas begin with {task.areas[0]!r}"
        )
    amounts = {"sizes": task.sizes, "seats": task.seats}
    for name, given in {**amounts, **task.nesting}.items():
        if given and (lacking := [area for area in task.local_areas if area not in given]):
            raise InputError(f"The task's {name} has nothing for {lacking[0]}")
    for name, given in amounts.items():
        if bad := [area for area, amount in given.items() if not 0 < amount < math.inf]:
            raise InputError(f"The task's {name} must be above 0, but {bad[0]} has {given[bad[0]]}")
    for area, absent in task.absent.items():
        if not set(absent) < set(task.options):
            raise InputError(f"Those absent in {area} must be some of the options, not {absent}")
