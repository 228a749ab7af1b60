"""Which estimator gives a question's headline, its groups and any forecast."""

from collections import Counter

from pollbench.core.errors import InputError
from pollbench.core.task import Task
from pollbench.plugin.base import wrapped_in
from pollbench.user_data import defaults
from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.faults import fault, unmet_targets
from pollbench.user_data.adjust.inputs import Inputs
from pollbench.user_data.adjust.method import described, is_forecast
from pollbench.user_data.adjust.race import run_forecast
from pollbench.user_data.adjust.waves import Wave
from pollbench.user_data.adjust.weighting import weights_for_groups
from pollbench.user_data.line_up import LineUp, SideBySide
from pollbench.user_data.tables.question import Question
from pollbench.user_data.track_record import TrackRecords

# The model of selection holds several dense tables of an area's cells by the covariates' levels.
_MOST_NUMBERS_FOR_SELECTION = 20_000_000


class Chooser:
    """Chooses for each of so many `questions`. A named estimator has to apply to one of them."""

    def __init__(self, inputs: Inputs, line_up: LineUp, questions: int) -> None:
        self._inputs, self._line_up, self._questions = inputs, line_up, questions
        self._source = inputs.targets.name if inputs.targets else None
        self._usual = defaults.WEIGHTING if inputs.targets else defaults.PUBLISHED
        self._records = TrackRecords(line_up.registry)
        self._refused = Counter[str]()
        self._with_models = True

    def headline(self, side: SideBySide, wave: Wave, question: Question) -> Headline:
        """Run the estimators, and say which is quoted for what."""
        lead = self._choose(side, wave)
        self._with_models = self._questions <= defaults.MOST_QUESTIONS_FOR_MODELS
        widened = side.with_total_error(lead)

        has_forecast = side.task.is_vote and bool(side.task.history)
        asks_more = bool(self._inputs.groups) or question.scores is not None
        needed = asks_more or self._questions > 1 or has_forecast
        weighted_by = weights_for_groups(side, lead, self._usual, needed)
        if asks_more and not weighted_by:
            reason = side.refusal(self._usual) or "it makes none"
            what = "Groups" if self._inputs.groups else "Means"
            raise InputError(f"{what} need weights, and {self._usual} gives none: {reason}")
        size = _effective_n(side, weighted_by or lead)
        forecast = forecast_record = None
        if has_forecast:
            forecast = run_forecast(side, lead, [weighted_by or self._usual, self._usual])
        if forecast:
            forecast_record = self._records.of(side.estimators[forecast], side.task, size)
        return Headline(
            question=question.name,
            estimator=lead,
            with_total_error=widened,
            weighted_by=weighted_by,
            wave=wave.name or None,
            in_each_wave=self._unwidened(side, lead) if wave.name and lead == widened else lead,
            track_record=self._records.of(side.estimators[widened], side.task, size),
            forecast=forecast,
            forecast_record=forecast_record,
            method=described(side, lead, weighted_by),
            is_forecast=is_forecast(side, lead),
            uses_targets=any(side.estimators[n].needs_source for n in (lead, weighted_by or lead)),
        )

    def _unwidened(self, side: SideBySide, lead: str) -> str:
        """What a lead with total error starts from. Waves share that error, so no change has it."""
        inner = wrapped_in(side.estimators[lead])
        label = inner.label if inner else self._usual
        side.run(label, inner)
        return label if side.answered(label) else lead

    def _choose(self, side: SideBySide, wave: Wave) -> str:
        """The headline's estimator. Unmet targets are refused before any model is fitted."""
        files, named = (wave.title, self._source), self._line_up.named
        for label, estimator in named.items():
            if estimator.needs_source and not self._inputs.targets:
                raise InputError(f"{label} needs --population")
            side.run(label)
            if error := fault(side, label, *files):
                # One that has nothing to say of this question may still serve another.
                self._refused[label] += 1
                if side.answered(label) or self._refused[label] == self._questions:
                    raise error
        if not named:
            side.run(self._usual)
            if error := unmet_targets(side, self._usual, *files):
                raise error
        candidates, beside = [self._usual], [defaults.RAW]
        if self._inputs.targets:
            if self._with_models or len(side.answered(self._usual)) < len(side.task.areas):
                candidates.append(defaults.MODEL)
            beside += [defaults.PUBLISHED] if self._inputs.settings.published_weight else []
            if self._with_models and _small_enough_for_selection(side.task):
                beside.append(defaults.SELECTION)
        lead = side.choose(candidates, beside)
        if not named and side.refusal(lead):
            self.require_answer(side, lead, wave)
        return lead

    def require_answer(self, side: SideBySide, label: str, wave: Wave) -> None:
        """Refuse an estimator that cannot meet its targets in a wave, or applies nowhere."""
        if error := fault(side, label, wave.title, self._source):
            raise error


def _effective_n(side: SideBySide, label: str) -> float:
    """That of the largest area, under an estimator's weights if it has any."""
    sizes = {area: polls[-1].effective_n for area, polls in side.task.polls_by_area.items()}
    for area, answer in side.answered(label).items():
        if "effective_n" in answer.diagnostics:
            sizes[area] = float(answer.diagnostics["effective_n"])
    return max(sizes.get(area, 0) for area in side.task.areas)


def _small_enough_for_selection(task: Task) -> bool:
    """Whether the model of selection can be run unasked, in the time and memory that it takes."""
    if len(task.local_areas) > defaults.MOST_AREAS_FOR_SELECTION:
        return False
    names = [variable.name for variable in task.covariates]
    polls = [poll for area in task.local_areas for poll in task.polls_by_area.get(area, ())]
    terms = sum(len(variable.terms) for variable in task.covariates)
    # A poll has no more cells than interviews, so only a large one has its cells counted.
    large = (p.interviews for p in polls if len(p.interviews) * terms > _MOST_NUMBERS_FOR_SELECTION)
    return all(len(table.collapse(names)) * terms <= _MOST_NUMBERS_FOR_SELECTION for table in large)
