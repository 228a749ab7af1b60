"""What `list` prints. It stands apart so that the command need not import any results."""

from collections.abc import Iterable
from itertools import groupby

from rich.table import Table

from pollbench.display.terminal.rendering import plain, show
from pollbench.plugin.catalogue import Listing


def print_plugins(plugins: Iterable[Listing]) -> None:
    """Print a list of each kind of plugin, with descriptions hanging beside the names."""
    for kind, rows in groupby(plugins, lambda row: row.kind):
        layout = Table(box=None, show_header=False)
        layout.add_column(overflow="fold", min_width=19)
        layout.add_column(overflow="fold")
        for row in rows:
            description = plain(row.description)
            if row.status != "ready":
                description.append(f" [{row.status}]", "yellow")
            if row.parameters:
                description.append("\n").append(plain(row.parameters, "dim"))
            layout.add_row(plain(row.name), description)
        show(plain(f"{kind}s".capitalize(), "bold"), layout)
