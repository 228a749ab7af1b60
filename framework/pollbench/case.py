"""One election as of one date: a task and its truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from pollbench.errors import InputError
from pollbench.population import Population
from pollbench.task import Result, Task, checked_result


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """A task and the shares that came true, in the order of its options.

    `covariate_sets` names the sets of covariates that entries run on. `populations` holds the
    case's own sources by name, such as an urn's.
    """

    name: str
    election: date
    task: Task
    truth: Result
    covariate_sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    populations: Mapping[str, Population] = field(default_factory=dict)

    def __post_init__(self) -> None:
        task = self.task
        object.__setattr__(self, "truth", checked_result(self.truth, len(task.options)))
        if absent := [area for area in task.areas if area not in self.truth]:
            raise InputError(f"Case {self.name} has no result for {', '.join(absent)}")
        known = {variable.name for variable in task.covariates}
        for name, covariates in self.covariate_sets.items():
            if known and not (covariates and known.issuperset(covariates)):
                raise InputError(f"Covariate set {name!r} must be drawn from {sorted(known)}")
        # A poll taken after the vote dates its task after the election, too.
        history = [earlier for earlier in task.history if earlier.date < self.election]
        object.__setattr__(self, "task", replace(task, history=history))
