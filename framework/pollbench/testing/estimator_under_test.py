"""An estimator under test, and what its laws have in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.errors import NotApplicable, Unanswered
from pollbench.core.seeds import stream
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, within
from pollbench.plugin.registry import configured
from pollbench.testing.changes import UNCHANGED, Change
from pollbench.testing.examples import candidates
from pollbench.testing.law import Law
from pollbench.testing.sketch import Sketch
from pollbench.testing.world import SketchWorld


class EstimatorUnderTest:
    """Gives an estimator the tasks that a run would, and keeps its answers for the next law."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self._answers: dict[tuple[Sketch, int], Answers] = {}

    @cached_property
    def ignorable(self) -> "EstimatorUnderTest":
        """Itself, with every estimator in it set as that one's `ignorable_at` says."""
        estimator = _ignorable(self.estimator)
        return self if estimator is self.estimator else EstimatorUnderTest(estimator)

    def task(self, sketch: Sketch, change: Change = UNCHANGED) -> Task:
        """A new copy of the task. An estimator that needs no source sees no covariate."""
        world = SketchWorld(sketch)
        task = world.task if change is UNCHANGED else change.task(world.task)
        if not self.estimator.needs_source:
            return task.with_covariates(())
        return task.with_population(world.population(change.table(world.people())))

    def run(self, task: Task, seed: int = 0) -> Answers:
        """Each area's answer, from a new call."""
        return self.estimator.answers(task, stream("check", seed))

    def answers(self, sketch: Sketch, seed: int = 0) -> Answers:
        """Each area's answer without its draws, from one call that all the laws share."""
        if (sketch, seed) not in self._answers:
            self._answers[sketch, seed] = {
                area: replace(a, draws=None, weighting=None) if isinstance(a, Answer) else a
                for area, a in self.run(self.task(sketch), seed).items()
            }
        return self._answers[sketch, seed]


def _ignorable(value: Any) -> Any:
    if not any(part.ignorable_at for part in within(value, Estimator)):
        return value
    if isinstance(value, dict):
        return {key: _ignorable(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_ignorable, value))
    own = value.ignorable_at if isinstance(value, Estimator) else None
    changed = {name: new for name, old in value if (new := _ignorable(old)) is not old}
    return configured(value, {**changed, **(own or {})})


def answered(answers: Answers) -> dict[str, Answer]:
    """The areas answered. With none the example is refused, so that a crash fails only one law."""
    if found := answered_areas(answers):
        return found
    raise NotApplicable(next(a.reason for a in answers.values() if isinstance(a, Unanswered)))


def on_sketches(
    name: str, test: Callable[[EstimatorUnderTest, Sketch], None], **fixed: Any
) -> Law[EstimatorUnderTest, Sketch]:
    """A law of estimators, checked on sketches that have the `fixed` fields."""

    def suited(sketches: Iterable[Sketch], *seen: Sketch) -> Iterator[Sketch]:
        met = set(seen)
        for sketch in (sketch.but(**fixed) for sketch in sketches):
            if sketch not in met:
                met.add(sketch)
                yield sketch

    return Law(
        name,
        test,
        lambda _, settings: suited(candidates(settings.examples, settings.seed)),
        lambda sketch: suited(sketch.simpler(), sketch),
    )
