"""A question's groups, under the whole sample's weights."""

from collections.abc import Iterator, Sequence

import numpy as np

from pollbench.core.task import Task
from pollbench.user_data.adjust.counting import Count
from pollbench.user_data.findings import Finding
from pollbench.user_data.tables.groups import Groups


def crosstab(
    task: Task, question: str, labels: Sequence[str], columns: Sequence[Groups], count: Count
) -> Iterator[list[Finding]]:
    """Each cell's findings in turn, by each of the `labels` that has weights and a respondent.

    The first of those is the one to quote.
    """
    answers = task.polls[0].interviews["vote"]
    for area, standing in zip(task.areas, task.standing(task.areas), strict=True):
        made = {
            label: count.weights(label)[area] for label in labels if area in count.weights(label)
        }
        # A cell's first row is the one to quote, so no other weights may stand in for it.
        if labels[0] not in made:
            continue
        rows, counted = count.rows(area), {label: count.counted(label, area) for label in made}
        for by in columns:
            groups = by.codes[rows]
            present = np.flatnonzero(np.bincount(groups + 1)[1:]).tolist()
            for code in present:
                inside, cell = groups == code, []
                codes = np.where(inside, answers[rows], -1)
                for label, weights in made.items():
                    if n := int(np.count_nonzero(counted[label] & inside)):
                        answer = weights.ask(codes, len(task.options), standing)
                        names = question, by.name, by.levels[code]
                        cell.append(Finding(area, label, answer, task.options, *names, n))
                if cell:
                    yield cell
