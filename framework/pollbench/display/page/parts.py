"""What a page is made of. All of it is plain text, which the template escapes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pollbench.core.log import warn
from pollbench.display.charts.chart import Chart, NoChart
from pollbench.display.grid import Grid

# The template sets what lies between two of these in bold, so that sentences need hold no markup.
BOLD = "\x1f"


@dataclass(frozen=True)
class CodeBlock:
    text: str


@dataclass(frozen=True)
class Fold:
    """Parts that a reader opens. Paper has them only if they are open."""

    title: str
    parts: Sequence["Part"]


@dataclass(frozen=True)
class Pairs:
    """Methods of which a reader picks two, starting with the two that are `chosen`.

    `errors` has each one's in each of the `elections`. `t` turns a gap's standard error into its
    95% margin, if there are enough of them.
    """

    names: Sequence[str]
    colours: Sequence[str]
    elections: Sequence[str]
    errors: Sequence[Sequence[float]]
    t: float | None
    chosen: tuple[int, int]


Part = str | CodeBlock | Grid | Chart | Fold | Pairs


@dataclass(frozen=True)
class Section:
    """A headed part of the page, which a reader can close."""

    title: str
    parts: Sequence[Part]
    summary: str = ""
    open: bool = True


@dataclass(frozen=True)
class Page:
    """`answer` comes first and largest, then `parts`, then the sections."""

    title: str
    answer: Sequence[str]
    parts: Sequence[Part] = ()
    sections: Sequence[Section] = ()


def bold(name: str) -> str:
    """A name for a sentence, where one such as `mean` would otherwise read as a word."""
    return f"{BOLD}{name.replace(BOLD, '')}{BOLD}"


def draw_charts(
    charts: Iterable[Callable[..., Chart]], *arguments: object, **keywords: object
) -> list[Part]:
    """Call each chart with the arguments. Skip any with no data, and put a message for a crash."""
    parts: list[Part] = []
    for chart in charts:
        try:
            parts.append(chart(*arguments, **keywords))
        except NoChart:
            continue
        except Exception as error:
            message = f"The chart {chart.__name__} could not be drawn: {error!r}"
            warn(message)
            parts.append(message)
    return parts
