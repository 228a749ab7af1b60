"""The estimators of one command, and their answers side by side on each of its tasks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

from numpy.random import Generator

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.arguments import listed
from pollbench.core.errors import InputError, Unanswered
from pollbench.core.estimate import Estimate
from pollbench.core.seeds import stream
from pollbench.core.sharing import Shelf, sharing
from pollbench.core.table import Floats
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, checked_estimate, within
from pollbench.plugin.registry import Registry, configured
from pollbench.plugin.surroundings import as_in_a_worker
from pollbench.user_data import defaults
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.settings.commands import LineUpSettings


class LineUp:
    """The estimators that the user `named`, and the defaults, with any `bounds` on weights."""

    def __init__(self, settings: LineUpSettings, bounds: Mapping[str, float] | None = None) -> None:
        self.registry = Registry(settings.plugins, benchmarks=False)
        self.bounds = bounds or {}
        wanted = listed("estimators", settings.estimators, Estimator)
        chosen = self.registry.choose(Estimator, wanted)
        self.named = {label: _bounded(e, self.bounds) for label, e in chosen.items()}
        if self.bounds and chosen and all(self.named[label] is chosen[label] for label in chosen):
            raise InputError(f"{', '.join(chosen)} takes no {next(iter(self.bounds))}")
        self.announce: Callable[[str], None] = lambda name: None
        self._seed = settings.seed
        self._shelf: Shelf = {}

    @property
    def adjusts(self) -> bool:
        """Whether it makes weights. It does not if it only has the poll's own, or none."""
        parts = [part for named in self.named.values() for part in within(named, Estimator)]
        as_given = any(part.name in (defaults.PUBLISHED, defaults.RAW) for part in parts)
        return not as_given or any(part.uses_population for part in parts)

    def get(self, label: str) -> Estimator:
        """One that was named, or else the installed one of this name."""
        return self.named.get(label) or _bounded(self.registry.get(Estimator, label), self.bounds)

    def ask(self, estimator: Estimator, task: Task) -> Estimate:
        """One checked estimate. All have one seed, so a wrapper repeats what it wraps exactly."""
        self.announce(estimator.name)
        with as_in_a_worker(), sharing(self._shelf):
            return checked_estimate(estimator, task, stream("own", self._seed))

    def notes(self) -> Iterator[str]:
        for name, error in self.registry.broken.items():
            yield f"The plugin {name} is broken and was left out: {error}"


class _Answered(Estimator):
    """Stands in for an estimator that has run, so that its wrapper does not fit it again."""

    name = "answered"
    uses_population = True
    reports_groups = True
    held: Any

    def estimate(self, task: Task, rng: Generator) -> Estimate:
        return Estimate(tuple(task.options), self.held)


Screen = Callable[[Estimator, Task, Answers], Answers]


class SideBySide:
    """The `answers` to one task, by label. Any `screen` withholds those that are not sound.

    Only the `contenders`, which were named or would have been quoted, have to explain a refusal.
    """

    def __init__(self, line_up: LineUp, task: Task, screen: Screen | None = None) -> None:
        self.line_up, self.task, self._screen = line_up, task, screen
        self.estimators: dict[str, Estimator] = {}
        self.answers: dict[str, Answers] = {}
        self.house_effects: dict[str, Mapping[str, Floats]] = {}
        self.contenders = list(line_up.named)

    def ask(self, estimator: Estimator, task: Task) -> Answers:
        """Answers that are not kept, to this task or one like it."""
        return self._screened(estimator, task, self.line_up.ask(estimator, task))

    def run(self, label: str, estimator: Estimator | None = None) -> None:
        """Add an estimator's answers. It gets a copy of the task, so no edit reaches a rival."""
        if label in self.answers:
            return
        estimator = self.estimators[label] = estimator or self.line_up.get(label)
        estimate = self.line_up.ask(estimator, deepcopy(self.task))
        self.answers[label] = self._screened(estimator, self.task, estimate)
        if "pollster" in estimate.effects:
            self.house_effects[label] = estimate.effects["pollster"]

    def _screened(self, estimator: Estimator, task: Task, estimate: Estimate) -> Answers:
        return self._screen(estimator, task, estimate.answers) if self._screen else estimate.answers

    def choose(self, candidates: Sequence[str], beside: Sequence[str]) -> str:
        """Run the line-up, and give the one to quote: the first named that applies.

        Failing that it is the first of the `candidates` that answers the most areas. The ones
        `beside` those run only if none is named.
        """
        named = self.line_up.named
        for label in named or [*beside, *candidates]:
            self.run(label)
        if applying := [label for label in named if not self.refusal(label)]:
            return applying[0]
        for label in candidates:
            self.run(label)
            self.contenders.append(label)
            if len(self.answered(label)) == len(self.task.areas):
                break
        return max(candidates, key=lambda label: len(self.answered(label)))

    def with_total_error(self, label: str) -> str:
        """The label of this estimator's answers with total error, which is added if need be."""
        answers = self.answered(label).values()
        if all(a.interval == "total error" and a.lower is not None for a in answers):
            return label
        pair, widener = self.around(defaults.TOTAL_ERROR, label)
        stand_in = widener.model_copy(update={"of": _Answered(held=self.answers[label])})
        if pair not in self.answers:
            self.estimators[pair], self.answers[pair] = widener, self.ask(stand_in, self.task)
        return pair

    def around(self, wrapper: str, label: str) -> tuple[str, Estimator]:
        """An installed wrapper around an estimator that has run, and the pair's label."""
        outer = self.line_up.registry.get(Estimator, wrapper)
        inner = f"({label})" if "," in label else label
        return f"{wrapper}:of={inner}", outer.model_copy(update={"of": self.estimators[label]})

    def answered(self, label: str) -> dict[str, Answer]:
        return answered_areas(self.answers.get(label, {}))

    def reports(self, label: str, diagnostic: str) -> bool:
        """Whether any of an estimator's answers has this diagnostic, other than as zero."""
        return any(answer.diagnostics.get(diagnostic) for answer in self.answered(label).values())

    def refusal(self, label: str) -> str | None:
        """The reason, if an estimator applies nowhere. A crash is no refusal."""
        refusals = [a for a in self.answers[label].values() if isinstance(a, Unanswered)]
        if self.answered(label) or any(refusal.status == "failed" for refusal in refusals):
            return None
        return refusals[0].reason

    def in_order(self, first: Sequence[str]) -> Iterator[tuple[str, str, Answer]]:
        """Each area, label and answer, area by area, with these labels first."""
        labels = dict.fromkeys([*first, *self.answers])
        for area in self.task.areas:
            for label in labels:
                if isinstance(answer := self.answers[label].get(area), Answer):
                    yield area, label, answer

    def not_applicable(self) -> Iterator[dict[str, object]]:
        """A row for each area in which any estimator failed, or a contender refused."""
        for label, answers in self.answers.items():
            for area, answer in answers.items():
                if isinstance(answer, Answer):
                    continue
                if answer.status == "failed" or label in self.contenders:
                    yield {"area": area, "estimator": label, **vars(answer)}

    def notes(self) -> Iterator[str]:
        """The answers' own notes. One that a wrapper has kept is given once, as it was first."""
        said = set()
        for label in self.answers:
            answers, places = self.answered(label), dict[str, list[str]]()
            for area, answer in answers.items():
                for note in answer.notes:
                    places.setdefault(note, []).append(area)
            for note, areas in places.items():
                where = f", in {listing('area', areas)}" if len(areas) < len(answers) else ""
                if (note, where) not in said:
                    said.add((note, where))
                    yield f"{label}{where}: {note}"


def _bounded(estimator: Estimator, bounds: Mapping[str, float]) -> Estimator:
    """The estimator with these bounds, wherever it or one that it wraps has such parameters."""
    changes: dict[str, object] = {}
    for name, value in estimator:
        if name in bounds:
            if value not in (None, bounds[name]):
                raise InputError(f"{name} is given twice, as {value} and as {bounds[name]}")
            changes[name] = bounds[name]
        elif isinstance(value, Estimator) and (inner := _bounded(value, bounds)) is not value:
            changes[name] = inner
    return configured(estimator, changes) if changes else estimator
