"""How a headline was made, in words for someone who has never used pollbench.

They come from what an estimator did, so a plugin is described as well as a built-in one.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pollbench.core.answer import answered_areas
from pollbench.plugin.base import Estimator, within, wrapped_in
from pollbench.user_data import defaults
from pollbench.user_data.adjust.weighting import weights_in
from pollbench.user_data.line_up import SideBySide


def described(side: SideBySide, lead: str, weighted_by: str | None) -> str:
    """The method of the headline and, if that has no weights, that of the groups."""
    estimator = side.estimators[lead]
    inner = wrapped_in(estimator)
    if estimator.name == defaults.TOTAL_ERROR and inner:
        # It only widens the intervals of what it wraps.
        labels = (label for label, one in side.estimators.items() if one.label == inner.label)
        estimator, lead = inner, next(labels, lead)
    sentences = list(_sentences(side, estimator, bool(weights_in(side.answers[lead], side.task))))
    if weighted_by and weighted_by != lead:
        of_groups = " ".join(_sentences(side, side.estimators[weighted_by], has_weights=True))
        sentences.append(f"For any groups and the conventional margin: {of_groups}")
    return " ".join(sentences)


def is_forecast(side: SideBySide, label: str) -> bool:
    """Whether an estimator has leant on earlier results."""
    estimator = side.estimators[label]
    if not side.task.history:
        return False
    if any(part.name in defaults.LEAN_ON_HISTORY for part in within(estimator, Estimator)):
        return True
    if estimator.needs_source:
        return False
    # Such as a swing, or a plugin. With no population to fit, it is quick to ask again.
    without = answered_areas(side.ask(estimator, replace(side.task, history=())))
    return any(
        area not in without or not np.allclose(without[area].shares, answer.shares)
        for area, answer in side.answered(label).items()
    )


def _sentences(side: SideBySide, estimator: Estimator, has_weights: bool) -> Iterator[str]:
    parts, interviews = list(within(estimator, Estimator)), side.task.polls[0].interviews
    if estimator.name == defaults.RAW:
        yield "Not weighted: every interview counts the same."
        return
    if estimator.needs_source:
        verb = "Weighted" if has_weights else "Estimated by a statistical model that is matched"
        yield f"{verb} to the population by {_variables(side)}."
    elif any(part.name == defaults.PUBLISHED for part in parts):
        yield "Weighted with the poll's own weights, as supplied."
    elif has_weights:
        yield "Weighted by a method that uses no population targets."
    else:
        yield "Estimated by a statistical model that uses no population targets."
    if side.task.history and not has_weights:
        yield "It may also draw on the previous result."
    if "base_weight" in interviews and any(part.uses_base_weights for part in parts):
        yield "It starts from the sample's design weights."
    for part in parts:
        for name, side_of in (("min_weight", "under"), ("max_weight", "over")):
            if isinstance(bound := getattr(part, name, None), int | float):
                yield f"No weight is {side_of} {bound:g} times the average."
    if "turnout" in interviews and (has_weights or estimator.needs_source):
        yield "Each person counts in proportion to their chance of voting."


def _variables(side: SideBySide) -> str:
    names = [variable.name.replace("_", " ") for variable in side.task.covariates]
    if side.task.local_areas[1:] or not names:
        names.append("area")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
