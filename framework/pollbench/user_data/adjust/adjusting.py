"""What one poll says, under the weights that were asked for."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.progress import steps
from pollbench.plugin.base import Source
from pollbench.plugin.surroundings import as_in_a_worker
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.adjust.assembling import assembled
from pollbench.user_data.adjust.inputs import Files, read_files, read_inputs
from pollbench.user_data.adjust.margins import with_levels_in_order
from pollbench.user_data.adjust.measuring import Measurer
from pollbench.user_data.adjust.tabulator import Tabulator
from pollbench.user_data.files.reading import Tabular
from pollbench.user_data.files.writing import require_new, write_beside
from pollbench.user_data.line_up import LineUp
from pollbench.user_data.settings.commands import AdjustSettings
from pollbench.user_data.settings.model import takes, validated
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.waves import require_ordinary

# In cells. Smaller files take a few seconds at most.
_LARGE = 500_000
# About how many estimators a question has by default.
_USUAL_STEPS = 5


@takes(AdjustSettings)
def adjust(
    poll: Tabular,
    outcome: str | Iterable[str] = (),
    population: Tabular | Source | Sequence[Tabular | Source] | None = (),
    **settings: Any,
) -> Adjustment:
    """Weight a poll, and measure its questions. Bad input raises `InputError`.

    A table is a path or a DataFrame. A keyword whose default is `()` takes one value or several.

    - `poll`: a table with a row for each interview.
    """
    given = validated(AdjustSettings, {"outcome": outcome, "population": population, **settings})
    if given.write_weights:
        require_new(given.write_weights)
    line_up = LineUp(given, given.bounds)
    recodes = Recodes(given.recodes, encoding=given.encoding)
    files = read_files(poll, given, recodes, line_up.registry)
    inputs = read_inputs(files, given, recodes)
    makes_weights = bool(inputs.targets) and line_up.adjusts
    each = len(line_up.named) + 1 if line_up.named else _USUAL_STEPS
    total = len(inputs.interviews.questions) * each
    with steps(total, given.progress and files.cells >= _LARGE) as line_up.announce:
        if makes_weights:
            for groups in inputs.groups:
                require_ordinary(groups, recodes)
        measurer = Measurer(inputs, line_up)
        # A crosstab's products are small, and on a busy machine more threads only slow them.
        with as_in_a_worker():
            questions = measurer.measure_all()
    columns = measurer.weights.columns()
    weights = _by_row(columns, poll, files)
    notes = [*measurer.weights.notes(), *line_up.notes()]
    tabulator = Tabulator(inputs, recodes, measurer.weights.for_groups, makes_weights)
    margins = with_levels_in_order(measurer.weights.margins(), inputs.interviews, recodes)
    adjustment = assembled(files, inputs, questions, weights, margins, notes, tabulator)
    # Last, so that no failure leaves a file that would bar the same call from being made again.
    if given.write_weights:
        reasons = pd.concat([inputs.interviews.unsampled, *questions[0].left_out])
        _write(columns, reasons, files, given.write_weights)
    return adjustment


def _by_row(weights: pd.DataFrame, poll: Tabular, files: Files) -> pd.DataFrame:
    """A line for each row of the poll, under a DataFrame's own index."""
    if not isinstance(poll, pd.DataFrame):
        return weights.reindex(files.poll.cells.index).rename_axis("row").reset_index()
    rows = weights.reindex(range(1, len(poll) + 1)).rename_axis("row").reset_index()
    return rows.set_axis(poll.index)


def _write(weights: pd.DataFrame, reasons: pd.Series, files: Files, path: Path) -> None:
    if weights.columns.empty:
        raise InputError("There are no weights to write, as no estimator here makes any")
    added = weights.add_prefix("weight_").reindex(files.saved.cells.index).assign(left_out=reasons)
    write_beside(files.saved, added, path)
