"""What `adjust` and `average` print."""

import pandas as pd

from pollbench.display.grid import Grid
from pollbench.display.tables.user_polls import summary_tables, whole_table
from pollbench.display.terminal.rendering import cut_to_fit, paragraph, render, show, show_wide
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages


def print_poll(found: Adjustment | Averages, table: str | None, rows: pd.DataFrame) -> None:
    """Print the summary or, if a `table` is named, all its `rows`."""
    if table:
        show_wide(whole_table(table, rows))
        return
    for place, part in enumerate(summary_tables(found)):
        if isinstance(part, Grid):
            for grid in cut_to_fit(part):
                show(*[""] * bool(place or not grid.title), *render(grid))
        else:
            show(paragraph(part, ""))
    show("")
