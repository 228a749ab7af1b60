"""Estimators side by side on one task."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd

from pollbench.core.answer import Answer, Answers, answered_areas
from pollbench.core.arguments import listed, whole_number
from pollbench.core.errors import InputError, Unanswered
from pollbench.core.estimate import Estimate
from pollbench.core.seeds import stream
from pollbench.core.sharing import Shelf, sharing
from pollbench.core.task import Task
from pollbench.plugin.base import Estimator, as_in_a_worker, checked_estimate, wrapped_in
from pollbench.plugin.registry import Files, Registry
from pollbench.user_data.adjust.groups import Group
from pollbench.user_data.findings import Finding
from pollbench.user_data.track_record import track_record

Estimators = str | Estimator | Iterable[str | Estimator]


class LineUp:
    """The estimators that the user `named`, if any, and the answers of those that have run.

    Where the shares are of a `group`, only answers that are sound for one are kept.
    """

    def __init__(self, estimators: Estimators, plugins: Files, seed: int) -> None:
        self.registry = Registry(plugins)
        self.named = self.registry.choose(Estimator, listed("estimators", estimators, Estimator))
        asked = {estimator.name for estimator in self.named.values()}
        self.installed = {
            name: estimator
            for name, estimator in self.registry.all(Estimator).items()
            if estimator.joins_adjust or name in asked
        }
        self._seed = whole_number("seed", seed)
        self.answers: dict[str, Answers] = {}
        self.estimators: dict[str, Estimator] = {}
        self.effects: dict[str, Mapping[str, Mapping[str, Iterable[float]]]] = {}
        self.group: Group | None = None
        self.announce: Callable[[str], None] = lambda name: None
        self._shelf: Shelf = {}
        self._lead = ""

    def quotable(self) -> list[str]:
        """The installed estimators that are fit to be quoted, highest priority first."""
        usual = {n: e for n, e in self.installed.items() if e.by_default and not e.adds_total_error}
        if not (fit := [name for name, e in usual.items() if e.quote_priority > 0]):
            raise InputError(" ".join(["No estimator is fit to be quoted.", *self.notes()]))
        return sorted(fit, key=lambda name: -usual[name].quote_priority)

    def ask(self, estimator: Estimator, task: Task, wrapped: Answers | None = None) -> Estimate:
        """One checked estimate. All have one seed, so a wrapper repeats what it wraps exactly."""
        self.announce(estimator.name)
        with as_in_a_worker(), sharing(self._shelf):
            found = checked_estimate(estimator, task, stream("own", self._seed), wrapped)
        if self.group:
            return replace(found, answers=self.group.safe_answers(estimator, task, found.answers))
        return found

    def run(self, label: str, estimator: Estimator, task: Task) -> Answers:
        """Add an estimator's answers. It gets a copy of the task, so no edit reaches a rival."""
        if label not in self.answers:
            inner = wrapped_in(estimator)
            ran = (self.answers[name] for name, done in self.estimators.items() if done is inner)
            wrapped = next(ran, None) if estimator.adds_total_error else None
            found = self.ask(estimator, deepcopy(task), wrapped)
            self.answers[label], self.effects[label] = found.answers, found.effects
            self.estimators[label] = estimator
        return self.answers[label]

    def run_around(self, wrapper: str, label: str, task: Task) -> str:
        """Run an installed wrapper around an estimator that has run, and give the pair's label."""
        outer = self.installed[wrapper]
        pair = f"{wrapper}:{outer.wraps}={f'({label})' if ',' in label else label}"
        self.run(pair, outer.model_copy(update={str(outer.wraps): self.estimators[label]}), task)
        return pair

    def skip(self, label: str, reason: str, task: Task) -> None:
        self.answers[label] = dict.fromkeys(task.areas, Unanswered("skipped", reason))

    def answered(self, label: str) -> dict[str, Answer]:
        return answered_areas(self.answers.get(label, {}))

    def require_answer(self, label: str, where: str) -> None:
        """Refuse an estimator that was asked for by name and applies nowhere."""
        refusals = [a for a in self.answers[label].values() if isinstance(a, Unanswered)]
        if not self.answered(label) and all(refusal.status == "skipped" for refusal in refusals):
            raise InputError(f"{label} does not apply to {where}: {refusals[0].reason}")

    def lead_with(self, label: str, task: Task) -> str:
        """Put first this estimator with total error, which is added unless it has some."""
        self._lead = label
        answers = self.answered(label).values()
        wideners = {n: e.quote_priority for n, e in self.installed.items() if e.adds_total_error}
        if wideners and answers and not any(map(_has_total_error, answers)):
            self._lead = self.run_around(max(wideners, key=wideners.__getitem__), label, task)
        return self._lead

    def _in_order(self) -> list[tuple[str, str, Answer | Unanswered]]:
        labels = sorted(self.answers, key=lambda label: label != self._lead)
        areas = self.answers[labels[0]]
        return [(a, n, self.answers[n][a]) for a in areas for n in labels if a in self.answers[n]]

    def findings(self, task: Task) -> list[Finding]:
        """Every answer, area by area, with the leading estimator's first."""
        found = []
        # Those with no chance of voting are in no share.
        unlikely = {
            area: np.sum(polls[0].respondents.weights("turnout") == 0)
            for area, polls in task.polls_by_area.items()
            if polls[0].has_respondents
        }
        for area, label, answer in self._in_order():
            if isinstance(answer, Answer):
                polled = sum(poll.n for poll in task.polls_by_area.get(area, ()))
                if self.estimators[label].needs_source or answer.weights is not None:
                    polled -= unlikely.get(area, 0)
                n = min(polled, float(answer.diagnostics.get("respondents", np.inf)))
                found.append(Finding(area, label, answer, task.options, n=n))
        return found

    def contenders(self) -> tuple[str, ...]:
        """Those that were named, or could have been quoted had they applied."""
        usual = (label for label, e in self.estimators.items() if e.quote_priority > 0)
        return tuple(dict.fromkeys([*self.named, *usual]))

    def track_record(self, task: Task) -> str:
        return track_record(self.estimators[self._lead], task, self.registry)

    def not_applicable(self) -> pd.DataFrame:
        rows = [
            (area, label, answer.status, answer.reason)
            for area, label, answer in self._in_order()
            if isinstance(answer, Unanswered)
        ]
        return pd.DataFrame(rows, columns=["area", "estimator", "status", "reason"])

    def diagnostics(self) -> pd.DataFrame:
        rows = [
            {"area": area, "estimator": label, **answer.diagnostics}
            for area, label, answer in self._in_order()
            if isinstance(answer, Answer)
        ]
        return pd.DataFrame(rows, columns=None if rows else ["area", "estimator"])

    def notes(self) -> list[str]:
        """What the leading interval holds, and any plugin that could not be loaded."""
        notes = [
            f"The plugin {n} is broken and was left out: {e}"
            for n, e in self.registry.broken.items()
        ]
        for answer in list(self.answered(self._lead).values())[:1]:
            tau, basis = map(answer.diagnostics.get, ("tau", "tau_from"))
            if _has_total_error(answer) and basis and isinstance(tau, float):
                notes.append(
                    f"Total error adds an SD of {100 * tau:.1f} points at a share of 50%, and "
                    f"less at others, for the misses that no adjustment removes. Basis: {basis}"
                )
            if answer.diagnostics.get("adjustments") == 2:
                notes.append(
                    f"{self._lead} starts halfway between the published weights and new ones"
                )
        return notes


def _has_total_error(answer: Answer) -> bool:
    return answer.interval == "total error" and answer.lower is not None
