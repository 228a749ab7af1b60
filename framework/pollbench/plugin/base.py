"""The base classes of the three kinds of plugin."""

import datetime as dt
import hashlib
import inspect
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pluggy
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator

from pollbench.core.answer import Answer, Answers
from pollbench.core.arguments import listed
from pollbench.core.case import Case
from pollbench.core.election import Election
from pollbench.core.errors import Unanswered, attempt
from pollbench.core.estimate import Estimate, answers_to
from pollbench.core.nation import add_up_areas
from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.seeds import stream
from pollbench.core.table import Variable
from pollbench.core.task import AreaTask, Task
from pollbench.plugin.downloads import DataFile
from pollbench.plugin.environment import ScriptEnvironment

hookimpl = pluggy.HookimplMarker("pollbench")
K = TypeVar("K", bound="Plugin")
_LONGEST_ARRAY = 40


class Plugin(BaseModel):
    """A frozen model whose fields are its parameters and whose docstring describes it.

    `credits` has a line for each data set that it uses other than a `DataFile`. Reports print them.
    """

    # A number or text with no annotation is a constant, as in any other class.
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, ignored_types=(int, float, str)
    )

    name: ClassVar[str]
    credits: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _by_name(cls, value: Any, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
        # The registry passes its look-up, so that a parameter can name another plugin.
        named = isinstance(value, str) and info.context
        return info.context(cls, value) if named and info.context else validate(value)

    @property
    def summary(self) -> str:
        """The first line of its own docstring."""
        return inspect.cleandoc(type(self).__doc__ or "").partition("\n")[0]

    @property
    def all_credits(self) -> list[str]:
        """Its own credits, and those of the plugins among its parameters."""
        return [credit for part in within(self, Plugin) for credit in part.credits]

    @property
    def all_files(self) -> tuple[DataFile, ...]:
        """The data files that it needs. Only sources and benchmarks have any."""
        return ()

    @property
    def label(self) -> str:
        """Its name, and the parameters that differ from their defaults."""
        changed = []
        for name, parameter in type(self).model_fields.items():
            text = typed(getattr(self, name))
            if text != typed(parameter.default):
                changed.append(f"{name}={text}")
        return f"{self.name}:{','.join(changed)}" if changed else self.name


@dataclass(frozen=True)
class Sensitivity:
    """A parameter that the poll cannot settle. `adjust` shows the estimate at several values.

    - `parameter`, `values`: its name, and the numbers to try.
    - `symbol`: what tables and charts call it. Default: its name.
    - `settings`: other parameters to change for these extra fits, such as fewer draws.
    - `diagnostics`: those of each fit's answers that belong beside the estimates.
    - `note`: how to read the table. `{name}` stands for the range of one of those diagnostics.
    """

    parameter: str
    values: Sequence[float]
    symbol: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    diagnostics: tuple[str, ...] = ()
    note: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "symbol", self.symbol or self.parameter)
        object.__setattr__(self, "values", tuple(map(float, self.values)))
        object.__setattr__(self, "diagnostics", tuple(listed("diagnostics", self.diagnostics)))


class Estimator(Plugin):
    """Turns a task into an estimate, and keeps no fitted state.

    To wrap another estimator, take it as the parameter `of` and call its `answers`.

    Class attributes say how it enters a run:

    - `uses_population`: it meets every source and covariate set.
    - `variants`: parameter settings that join the default line-up.
    - `only_variants`: they stand for it there, and it does not run with its own defaults.
    - `by_default`: if cleared, it runs only where a user or a benchmark names it.
    - `averages_series`: it needs several polls, so leagues of one poll leave it out.
    - `reports_groups`: it stays right when whole kinds of people are `NOT_VOTING`, as in `--among`.

    Others say how `pollbench.testing` tries it:

    - `claims`: the optional laws that it keeps.
    - `ignorable_at`: the parameters, if any, that make it assume selection on the covariates alone.
      The laws of selection try it with them. None means that it never assumes that.
    - `uses_base_weights`: it starts from the respondents' `base_weight`.
    """

    uses_population: ClassVar[bool] = False
    variants: ClassVar[tuple[str, ...]] = ()
    only_variants: ClassVar[bool] = False
    by_default: ClassVar[bool] = True
    averages_series: ClassVar[bool] = False
    reports_groups: ClassVar[bool] = False

    claims: ClassVar[tuple[str, ...]] = ()
    ignorable_at: ClassVar[Mapping[str, object] | None] = {}
    uses_base_weights: ClassVar[bool] = False

    def enters(self, league: str) -> bool:
        """Whether it is in a `league`'s line-up. Any estimator that is named runs there too."""
        # On one poll, an average only repeats the estimator that it averages.
        if self.averages_series and league != "toplines":
            return False
        inner = wrapped_in(self)
        return inner is None or inner.enters(league)

    def sensitivity_to(self) -> Sensitivity | None:
        """The parameter, if any, across which `adjust` should show its estimate."""
        return None

    @property
    def environment(self) -> ScriptEnvironment | None:
        """What `fetch` must install for it, if anything. Only an `ExternalEstimator` has one."""
        return None

    @property
    def needs_source(self) -> bool:
        """Whether it, or an estimator among its parameters, uses the population."""
        return any(part.uses_population for part in within(self, Estimator))

    @abstractmethod
    def estimate(self, task: Task, rng: Generator) -> Estimate:
        """Estimate every area of the `task`, or raise `NotApplicable`. Draw only from `rng`."""

    def answers(self, task: Task, rng: Generator) -> dict[str, Answer | Unanswered]:
        """Each area's checked answer to the `task`, or the reason there is none. It never raises.

        All randomness comes from `rng`.
        """
        return dict(checked_estimate(self, task, rng).answers)


class AreaEstimator(Estimator):
    """An estimator that works area by area. A refusal or an error costs only that area."""

    @abstractmethod
    def estimate_area(self, task: AreaTask, rng: Generator) -> Estimate:
        """Estimate the one area of the `task`, or raise `NotApplicable`. Draw only from `rng`."""

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        seed = int(rng.integers(2**63))

        def answer(area: str) -> Answer | Unanswered:
            part = task.in_area(area)
            return answers_to(part, self.estimate_area(part, stream(seed, area)))[area]

        summed = task.nation if task.stratified and task.sizes and self.needs_source else None
        local = {area: attempt(answer, area) for area in task.areas if area != summed}
        answers = {
            area: attempt(self.estimate_nation, task, local) if area == summed else local[area]
            for area in task.areas
        }
        return Estimate(tuple(task.options), answers)

    def estimate_nation(self, task: Task, local: Answers) -> Answer | Unanswered:
        """The nation of a stratified `task`. By default it is the sum of the `local` answers."""
        return add_up_areas(task, local)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a source is told. `variables` are the covariates wanted, in the polls' levels."""

    country: str
    date: dt.date
    areas: Sequence[str]
    variables: Sequence[Variable]
    polls: Sequence[Poll]
    history: Sequence[Election]
    nation: str | None = None
    predictors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    nesting: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    sizes: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, task: Task, country: str) -> Self:
        """The request for the population of a `task` in this `country`."""
        return cls(
            country=country,
            date=task.date,
            areas=task.areas,
            variables=task.covariates,
            polls=task.polls,
            history=task.history,
            nation=task.nation,
            predictors=task.predictors,
            nesting=task.nesting,
            sizes=task.sizes,
        )


class Source(Plugin):
    """Supplies populations.

    It is absent from benchmarks outside its `country` and `years` (None means any), and from
    covariate sets that lack any of its `needs`. `files` are what `fetch` downloads for it. A source
    that has another among its parameters takes on that one's place, time and files. `variants`
    lists parameter settings that run by default.

    `caveats` are printed when `adjust` uses it.
    """

    country: ClassVar[str | None] = None
    years: ClassVar[Sequence[int] | None] = None
    needs: ClassVar[tuple[str, ...]] = ()
    files: ClassVar[tuple[DataFile, ...]] = ()
    variants: ClassVar[tuple[str, ...]] = ()
    caveats: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def population(self, request: Request) -> Population:
        """What it knows of the areas in the `request`, or raise `NotApplicable`."""

    @property
    def all_files(self) -> tuple[DataFile, ...]:
        """Its own files, and those of the sources among its parameters."""
        return tuple(file for part in within(self, Source) for file in part.files)

    def covers(self, country: str, years: Sequence[int]) -> bool:
        """Whether it is about this `country` in any of these `years`. No years means any."""
        return all(
            part.country in (None, country)
            and (part.years is None or not years or any(year in part.years for year in years))
            for part in within(self, Source)
        )

    def suits(self, covariates: Iterable[str]) -> bool:
        """Whether these `covariates` include all that it needs."""
        return set(covariates).issuperset(
            name for part in within(self, Source) for name in part.needs
        )


class Benchmark(Plugin):
    """Supplies cases: real elections in one `country`.

    `fetch` downloads its `files`, and those of the sources that cover its `years`. `line_up`
    adds estimators to its default line-up. `starter` puts it in the suite that a bare `run` takes.
    `leagues` names those that it enters, such as `surveys`. A case joins those whose job it is.
    """

    country: ClassVar[str] = ""
    years: ClassVar[Sequence[int]] = ()
    files: ClassVar[tuple[DataFile, ...]] = ()
    line_up: ClassVar[tuple[str, ...]] = ()
    starter: ClassVar[bool] = False
    leagues: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def cases(self) -> Iterable[Case]:
        """Each election, with its truth."""

    def place_of(self, case: Case) -> str:
        """Where a `case` was voted on, or else this study. With its date, it is a league's unit."""
        if not case.task.is_vote:
            return self.label
        return case.task.nation or self.country or self.label

    def reaching_back(self, days: int) -> "Benchmark":
        """The benchmark to score so many `days` before the vote, which may need earlier polls."""
        return self

    @property
    def all_files(self) -> tuple[DataFile, ...]:
        """Its own files."""
        return tuple(self.files)


class Urn(Benchmark):
    """A simulated benchmark, which draws an election for each replicate."""

    country: ClassVar[str] = "urn"
    replicates: ClassVar[int] = 400

    @abstractmethod
    def draw(self, rng: Generator) -> Case | Sequence[Case]:
        """One replicate, drawn from `rng`: a case, or one for each wave of a campaign."""

    def waves(self, rng: Generator) -> list[Case]:
        """The cases of one replicate, drawn from `rng`."""
        drawn = self.draw(rng)
        return list(drawn) if isinstance(drawn, Sequence) else [drawn]

    def cases(self) -> Iterable[Case]:
        """One replicate to look at. A run draws its own."""
        return self.waves(stream("example"))


def within(value: object, kind: type[K]) -> Iterator[K]:
    """Every plugin of a kind in a value or among its parameters, at any depth, outermost first."""
    if isinstance(value, kind):
        yield value
    if isinstance(value, Plugin | dict):
        value = list(dict(value).values())
    for part in value if isinstance(value, list | tuple) else ():
        yield from within(part, kind)


def wrapped_in(estimator: Estimator) -> Estimator | None:
    """The estimator that this one wraps, if any."""
    inner = getattr(estimator, "of", None)
    return inner if isinstance(inner, Estimator) else None


def checked_estimate(estimator: Estimator, task: Task, rng: Generator) -> Estimate:
    """The one way to call an estimator. Every area gets a checked answer or a reason."""

    def call() -> Estimate:
        estimate = estimator.estimate(task, rng)
        return Estimate(tuple(task.options), answers_to(task, estimate), estimate.effects)

    outcome = attempt(call)
    if isinstance(outcome, Unanswered):
        return Estimate(tuple(task.options), dict.fromkeys(task.areas, outcome))
    return outcome


def checked_population(source: Source, request: Request) -> Population:
    """The source's answer to the request, if that is a population."""
    population = source.population(request)
    if not isinstance(population, Population):
        raise TypeError(f"the source returned {type(population).__name__}, not a Population")
    return population


def typed(value: object) -> str:
    """A parameter as text. Labels name cached work, so it is the same in every process."""
    if isinstance(value, Plugin):
        text = value.label
    elif isinstance(value, float):
        text = str(value).removesuffix(".0")
    elif isinstance(value, set | frozenset):
        text = ",".join(sorted(map(typed, value)))
    elif callable(value) and hasattr(value, "__name__"):
        text = getattr(value, "__qualname__", value.__name__)
    elif hasattr(value, "__array__"):
        text = str(np.asarray(value).tolist())
        if len(text) > _LONGEST_ARRAY:
            text = f"array-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    else:
        text = re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
    return f"({text})" if "," in text else text
