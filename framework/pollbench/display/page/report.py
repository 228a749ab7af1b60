"""Writing a report."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pollbench.core.errors import InputError
from pollbench.display.charts.chart import Chart, save_charts
from pollbench.display.charts.converter import ConverterStopped
from pollbench.display.page.leagues import standings_page
from pollbench.display.page.parts import Fold, Page, Part
from pollbench.display.page.rendering import SIGNATURE, render
from pollbench.display.page.runs import run_page
from pollbench.results.results import Results, opened
from pollbench.results.storage import write_whole

if TYPE_CHECKING:
    from pollbench.user_data.adjust.adjustment import Adjustment
    from pollbench.user_data.averaging import Averages

NAME = "report.html"


def report(
    results: "Results | Adjustment | Averages | str | Path | None" = None,
    out: str | Path | None = None,
    *,
    pdf: str | Path | None = None,
) -> Path:
    """Write one self-contained page for a run, an adjustment, an average or the standings.

    - `results`: what `run`, `adjust` or `average` returned, or the path of a results folder.
      By default, the standings.
    - `out`: the `.html` file to write. By default it is `report.html`, in the results folder if one
      is given, or else `standings.html` for the standings. It may replace an earlier report,
      and never any other file.
    - `pdf`: a new or empty folder, which gets each of the page's charts as a PDF.

    Returns the path of the file.
    """
    if not isinstance(out, str | Path | None):
        raise InputError(f"out must be the path of a file, not {out!r}")
    folder = results if isinstance(results, str | Path) else ""
    path = Path(out or Path(folder, "standings.html" if results is None else NAME))
    if out is not None:
        check_report_path(path)
    if pdf is not None and Path(pdf).exists() and (Path(pdf).is_file() or any(Path(pdf).iterdir())):
        raise InputError(f"{pdf} is not an empty folder: name a new one for the charts")
    try:
        page = _page(results)
        text = render(page)
    except InputError:
        raise
    except ConverterStopped as error:
        raise InputError(f"Cannot draw {path}: {error}") from None
    except Exception as error:
        raise InputError(f"Cannot draw {path}: {error!r}") from error
    check_report_path(path)
    # As bytes: the page lists its scripts' hashes, so their line endings must not change.
    write_whole(path, text.encode(errors="backslashreplace"))
    if pdf is not None:
        _save_charts(page, Path(pdf))
    return path


def _save_charts(page: Page, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}") from None
    charts = [("", chart) for chart in _charts(page.parts)]
    charts += [(one.title, chart) for one in page.sections for chart in _charts(one.parts)]
    by_path = {}
    for number, (where, chart) in enumerate(charts, 1):
        name = "-".join(re.findall(r"[a-z0-9]+", f"{where} {chart.title}".lower()))
        by_path[folder / f"{number:02}-{name[:80]}.pdf"] = chart
    save_charts(by_path)


def _charts(parts: Sequence[Part]) -> list[Chart]:
    unfolded = (inner for p in parts for inner in (p.parts if isinstance(p, Fold) else [p]))
    return [part for part in unfolded if isinstance(part, Chart)]


def check_report_path(path: Path) -> None:
    """Raise `InputError` unless a report can be written at this path."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so {path} must end in .html")
    try:
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}")
        if path.exists():
            # Opened for writing too, so that a report which was made read-only is not replaced.
            with path.open("r+b") as file:
                if SIGNATURE.encode() not in file.read(500):
                    raise InputError(f"{path} exists and is not a report: name another file")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}") from None


def _page(results: "Results | Adjustment | Averages | str | Path | None") -> Page:
    if results is None:
        return standings_page()
    if isinstance(results, Results | str | Path):
        return run_page(opened(results))
    # Imported here, since a run has no need of the file readers that come with it.
    from pollbench.display.page.average import average_page
    from pollbench.display.page.poll import poll_page
    from pollbench.user_data.adjust.adjustment import Adjustment
    from pollbench.user_data.averaging import Averages

    if isinstance(results, Averages):
        return average_page(results)
    if not isinstance(results, Adjustment):
        kind = type(results).__name__
        raise InputError(f"A report is of what run, adjust or average gave, not of a {kind}")
    return poll_page(results)
