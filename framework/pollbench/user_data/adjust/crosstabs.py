"""Further questions and groups, under one set of weights."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from pollbench.core.task import Task
from pollbench.core.weights import Weights
from pollbench.user_data.findings import Finding
from pollbench.user_data.tables.questions import Coded


def crosstabs(
    task: Task,
    weights: Mapping[str, Mapping[str, Weights]],
    questions: Sequence[Coded],
    columns: Sequence[Coded],
    places: Mapping[Any, Any],
) -> Iterator[Finding]:
    """Every cell that has a respondent, but the first question's whole sample.

    `weights` are by estimator, the quoted one first, and then by area. `places` has each local
    area's interviews.
    """
    for question in questions:
        for area in task.areas:
            rows = places.get(area, slice(None))
            made = {label: by_area[area] for label, by_area in weights.items() if area in by_area}
            # A cell's first row is the one to quote, so no other weights may stand in for it.
            if next(iter(weights), None) not in made:
                continue
            counted = {label: w.values * w.voting > 0 for label, w in made.items()}
            answers = question.codes[rows]
            cells = [] if question is questions[0] else [("", "", answers)]
            for by in columns:
                groups = by.codes[rows]
                cells += [
                    (by.name, by.levels[code], np.where(groups == code, answers, -1))
                    for code in np.flatnonzero(np.bincount(groups + 1)[1:]).tolist()
                ]
            for (name, group, codes), (label, weighting) in product(cells, made.items()):
                if n := int(np.count_nonzero(counted[label] & (codes >= 0))):
                    answer = weighting.ask(codes, len(question.levels))
                    yield Finding(
                        area, label, answer, question.levels, question.name, name, group, n
                    )
