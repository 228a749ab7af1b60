"""One poll, adjusted to a population by every estimator that applies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.arguments import listed
from pollbench.errors import InputError
from pollbench.files.limits import require_within
from pollbench.files.reading import Tabular, read
from pollbench.files.sheet import DateOrder, Decimal, Sheet, listing
from pollbench.files.spelling import key, label
from pollbench.files.writing import require_new, write_beside
from pollbench.own import balance
from pollbench.own.adjusters import across_phi, run_adjusters
from pollbench.own.interviews import Layout, read_interviews
from pollbench.own.line_up import Estimators, LineUp, Plugins
from pollbench.own.margins import POPULATION_HEADER
from pollbench.own.populations import WHOLE, Targets, Wanted, read_population
from pollbench.own.recodes import Recodes
from pollbench.task import Task


@dataclass(frozen=True, eq=False)
class Adjustment:
    """What `adjust` found. Shares are fractions, and `lead` names the estimator to quote.

    - `estimates`: area, option, estimator, estimate, lower, upper, se, interval (`total error`,
      `sampling only` or `none`), band_lower, band_upper. In each area `lead` comes first.
    - `not_applicable`: area, estimator, status (`skipped` or `failed`), reason.
    - `left_out`: row, reason, and whether it is still `weighted`, as an undecided voter is.
    - `margins`: area, variable, level, respondents, before, target, after, estimator.
    - `weights`: a line for each row of the poll, with `row` and a column for each estimator.
    - `phi`: MUBP's area, option, phi, estimate, lower, upper, and the proxy's `biserial`.
    - `diagnostics`: area, estimator, and a column for each, such as `effective_n` and `tau`.
    """

    lead: str
    estimates: pd.DataFrame
    not_applicable: pd.DataFrame
    left_out: pd.DataFrame
    margins: pd.DataFrame
    weights: pd.DataFrame
    phi: pd.DataFrame
    diagnostics: pd.DataFrame
    notes: tuple[str, ...]


def adjust(
    poll: Tabular,
    outcome: str,
    population: Tabular,
    *,
    estimators: Estimators = (),
    covariates: str | Iterable[str] = (),
    options: object = (),
    leave_out: object = (),
    where: str | None = None,
    area: str | None = None,
    base_weight: str | None = None,
    published_weight: str | None = None,
    population_weight: str | None = None,
    population_where: str | None = None,
    min_weight: float | None = None,
    max_weight: float | None = None,
    recodes: str | Path | Mapping[str, Any] | None = None,
    write_weights: str | Path | None = None,
    decimal: Decimal | None = None,
    date_order: DateOrder | None = None,
    plugins: Plugins = (),
    seed: int = 0,
) -> Adjustment:
    """Estimate the shares of the column `outcome` in a population. Each is a path or a DataFrame.

    The defaults are every estimator, the population's variables, and every answer as an option.
    `options` and `leave_out` take one answer or several. Bad input raises `InputError`.
    """
    if write_weights is not None:
        require_new(Path(write_weights))
    line_up, changes = LineUp(estimators, plugins, seed), Recodes(recodes)
    sheet = read(poll, "the poll", header=[outcome], decimal=decimal, date_order=date_order)
    sheet.column(outcome)
    theirs = read(population, "the population", header=POPULATION_HEADER, decimal=decimal)
    area = area or changes.of("area").column or (theirs.find("area") and sheet.find("area"))
    wanted = Wanted(
        recodes=changes,
        covariates=listed("covariates", covariates),
        weight=population_weight,
        where=population_where,
    )
    targets, notes = _targets(theirs, sheet, area, wanted)
    variables, areas = targets.population.variables, targets.population.areas
    layout = Layout(
        outcome=outcome,
        options=_answers(options),
        leave_out=_answers(leave_out),
        where=where,
        area=area,
        base_weight=base_weight,
        published_weight=published_weight,
    )
    interviews = read_interviews(sheet, layout, changes, variables, targets.name, areas)
    changes.require_used(
        [outcome, "area", *(v.name for v in variables), *balance.listed_in(theirs)]
    )

    # The whole is an area too, where the population says how the areas add up to it.
    nation = WHOLE if len(areas) > 1 and targets.sizes and WHOLE not in areas else None
    task = Task(
        date=date.today(),
        areas=[nation, *areas] if nation else areas,
        options=interviews.options,
        polls=[interviews.poll(areas[0] if len(areas) == 1 else nation or "", date.today())],
        nation=nation,
        sizes={own: targets.sizes[own] for own in areas} if nation else {},
    ).with_population(targets.population)
    bounds = {"min_weight": min_weight, "max_weight": max_weight}
    lead = run_adjusters(line_up, task, sheet.name, targets.name, bounds)

    weights = balance.weights(line_up, task, interviews.frame).reindex(sheet.cells.index)
    if write_weights is not None:
        if weights.columns.empty:
            raise InputError("There are no weights to write, as no estimator here makes any")
        reasons = interviews.left_out.set_index("row")["reason"]
        added = weights.add_prefix("weight_").assign(left_out=reasons)
        write_beside(sheet, added, Path(write_weights))
    if isinstance(poll, pd.DataFrame):
        weights = weights.reindex(range(1, len(poll) + 1))
    weights = weights.rename_axis("row").reset_index()
    if base_weight:
        notes.append(
            "Of the built-in estimators, only raking and poststratification use base weights"
        )
    elif not published_weight and (unused := [c for c in sheet.columns if "weight" in key(c)]):
        notes.append(
            f"{sheet.name}: not used: {listing('column', map(repr, unused))}. Name design weights "
            "with --base-weight, or final ones with --published-weight"
        )
    return Adjustment(
        lead=lead,
        estimates=line_up.estimates(task),
        not_applicable=line_up.not_applicable(),
        left_out=interviews.left_out,
        margins=balance.margins(line_up, task),
        weights=weights.set_axis(poll.index) if isinstance(poll, pd.DataFrame) else weights,
        phi=across_phi(line_up, task),
        diagnostics=line_up.diagnostics(),
        notes=(*targets.notes, *notes, *line_up.notes()),
    )


def _answers(given: object) -> list[str]:
    """One answer or several, which may be codes."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [label(own) for own in given]
    return [label(given)]


def _targets(
    theirs: Sheet, poll: Sheet, area: str | None, wanted: Wanted
) -> tuple[Targets, list[str]]:
    """The population in the poll's areas, and a note if only the poll has any."""
    column = theirs.find("area", area or "area")
    if area and not column:
        found = wanted.recodes.levels("area", poll, area := poll.column(area))
        areas = sorted(set(found[~poll.blank(area)]) - {""})
        require_within("areas", len(areas), poll.name)
        note = f"{theirs.name} has no column {area!r}, so every area gets the same targets"
        targets = read_population(theirs, replace(wanted, areas=areas or [WHOLE]))
        return replace(targets, sizes={}), [note]
    targets = read_population(theirs, replace(wanted, area=column))
    if not area and len(targets.population.areas) > 1:
        raise InputError(
            f"{theirs.name} describes several areas, and {poll.name} has no column 'area'. Name "
            "the poll's column of areas with --area, or choose one with --population-where"
        )
    return targets, []
