"""A chart, which is a Vega-Lite specification with its words."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.display.charts.converter import ConverterStopped, Order, convert
from pollbench.lazy import missing_extra

if TYPE_CHECKING:
    import altair

Spec = dict[str, Any]
_LINE = 90
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
F = TypeVar("F", bound=Callable[..., object])
_ARGUMENTS = {
    "results": "a run's `Results`, or its folder.",
    "benchmark": "its name, unless the run has only one.",
    "filters": "names or globs of `estimators`, `sources`, `covariates`, `cases`, `areas` or "
    "`options`. By default, the leading entries and the largest options.",
    "found": "what `adjust` or `average` returned.",
    "area": "its name. By default, the first.",
    "options": "names or globs. By default, the largest.",
    "question": "one of an adjustment's. By default, the first.",
}


def documented(chart: F) -> F:
    """Add the arguments that charts share to a chart's docstring."""
    names = [name for name in inspect.signature(chart).parameters if name in _ARGUMENTS]
    lines = [f"- `{name}`: {_ARGUMENTS[name]}" for name in names]
    chart.__doc__ = "\n".join([inspect.cleandoc(chart.__doc__ or ""), "", *lines])
    return chart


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
        save_charts({Path(path): self})

    def to_altair(self) -> "altair.TopLevelMixin":
        """The same chart as an Altair object, to restyle or combine."""
        if advice := missing_extra("altair", "altair"):
            raise InputError(f"to_altair {advice}")
        import altair

        return altair.Chart.from_dict(self._titled())

    def _repr_svg_(self) -> str:
        (svg,) = _drawn([(".svg", self._titled())])
        return svg.decode()

    def _titled(self) -> Spec:
        words = {"text": self.title, "subtitle": textwrap.wrap(self.caption, _LINE)}
        spec: Spec = _fit_for_svg(self.spec | {"title": words | {"anchor": "start", "offset": 12}})
        return spec


def save_charts(charts: Mapping[Path, Chart]) -> None:
    """Write each chart to its path."""
    for path in charts:
        if path.suffix.lower() not in (".svg", ".png", ".pdf"):
            raise InputError(f"A chart is saved as .svg, .png or .pdf, not as {path.name}")
    contents = _drawn([(path.suffix.lower(), chart._titled()) for path, chart in charts.items()])
    for path, content in zip(charts, contents, strict=True):
        try:
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write the chart to {path}: {error}") from error


def _drawn(orders: list[Order]) -> list[bytes]:
    try:
        return convert(orders)
    except ConverterStopped as error:
        raise InputError(f"Cannot draw the chart: {error}") from None


def _fit_for_svg(part: Any) -> Any:
    """A part of a specification, with a space for each character that an SVG cannot hold."""
    if isinstance(part, dict):
        return {key: _fit_for_svg(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_fit_for_svg(item) for item in part]
    return _NOT_IN_XML.sub(" ", part) if isinstance(part, str) else part
