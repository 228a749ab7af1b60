"""A chart, which is a Vega-Lite specification with its words."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.lazy import missing_extra

if TYPE_CHECKING:
    import altair

Spec = dict[str, Any]
_LINE = 90


class NoChart(InputError):
    """The results hold nothing for this chart. A page leaves it out."""


def require_rows(rows: pd.DataFrame, reason: str) -> None:
    """Raise `NoChart` with the reason if there are no rows to draw."""
    if rows.empty:
        raise NoChart(reason)


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """A chart, which shows itself in a notebook without a network.

    - `title`, `caption`: the words above it.
    - `spec`: its Vega-Lite specification, with the data and without those words.
    """

    title: str
    caption: str
    spec: Spec

    def __repr__(self) -> str:
        return f"Chart({self.title!r})"

    def save(self, path: str | Path) -> None:
        """Write the chart to `path`, which must end in `.svg`, `.png` or `.pdf`."""
        import vl_convert

        writers: dict[str, Callable[[str], bytes]] = {
            ".svg": str.encode,
            ".png": lambda svg: vl_convert.svg_to_png(svg, 2),
            ".pdf": vl_convert.svg_to_pdf,
        }
        path = Path(path)
        if (kind := path.suffix.lower()) not in writers:
            raise InputError(f"A chart is saved as .svg, .png or .pdf, not as {path.name}")
        content = writers[kind](self._repr_svg_())
        try:
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write the chart to {path}: {error}") from error

    def to_altair(self) -> "altair.TopLevelMixin":
        """The same chart as an Altair object, to restyle or combine."""
        if advice := missing_extra("altair", "altair"):
            raise InputError(f"to_altair {advice}")
        import altair

        return altair.Chart.from_dict(self._titled())

    def _repr_svg_(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self._titled())

    def _titled(self) -> Spec:
        words = {"text": self.title, "subtitle": textwrap.wrap(self.caption, _LINE)}
        return self.spec | {"title": words | {"anchor": "start", "offset": 12}}
