"""One poll, adjusted to a population by every estimator that applies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError
from pollbench.core.poll import Poll
from pollbench.core.task import Task
from pollbench.plugin.registry import Files
from pollbench.user_data.adjust import balance, omissions
from pollbench.user_data.adjust.adjusters import run_adjusters
from pollbench.user_data.adjust.groups import Group
from pollbench.user_data.adjust.sensitivity import COLUMNS, SensitivityTable, sensitivity_tables
from pollbench.user_data.line_up import Estimators, LineUp
from pollbench.user_data.readers.interviews import InterviewLayout, read_interviews
from pollbench.user_data.readers.populations.margins import POPULATION_HEADER, variables_in
from pollbench.user_data.readers.populations.targets import (
    WHOLE_AREA,
    PopulationLayout,
    Targets,
    read_population,
    reconcile_with_poll,
)
from pollbench.user_data.readers.reading import Tabular, read
from pollbench.user_data.readers.recodes import Recodes
from pollbench.user_data.readers.sheet import DateOrder, Decimal, Sheet, listing
from pollbench.user_data.readers.spelling import label
from pollbench.user_data.writing import require_new, write_beside


@dataclass(frozen=True, eq=False)
class Adjustment:
    """What `adjust` found. Shares are fractions, and `lead` names the estimator to quote.

    `among` is the filter of the group that the shares are of, if they are not everybody's.

    - `estimates`: area, option, estimator, estimate, lower, upper, se, interval (as in `Answer`, or
      `none`), band_lower, band_upper. In each area `lead` comes first.
    - `not_applicable`: area, estimator, status (`skipped` or `failed`), reason.
    - `left_out`: row, reason, and whether it is still `weighted`, as an undecided voter is.
    - `margins`: area, variable, level, respondents, before, target, after, estimator.
    - `weights`: a line for each row of the poll, with `row` and a column for each estimator.
    - `sensitivity`: for each estimator that declares a `Sensitivity`, its `estimator` label,
      what it `declared`, and `rows` of area, option, value, estimate, lower, upper and diagnostics.
    - `diagnostics`: area, estimator, and a column for each, such as `effective_n` and `tau`.
    """

    lead: str
    estimates: pd.DataFrame
    not_applicable: pd.DataFrame
    left_out: pd.DataFrame
    margins: pd.DataFrame
    weights: pd.DataFrame
    sensitivity: tuple[SensitivityTable, ...]
    diagnostics: pd.DataFrame
    notes: tuple[str, ...]
    among: str | None = None

    @property
    def phi(self) -> pd.DataFrame:
        """The rows of the sensitivity table across `phi`, with `value` under that name."""
        tables = (table.rows for table in self.sensitivity if table.declared.parameter == "phi")
        rows = next(tables, pd.DataFrame(columns=[*COLUMNS, "biserial"]))
        return rows.rename(columns={"value": "phi"})


def adjust(
    poll: Tabular,
    outcome: str,
    population: Tabular,
    *,
    estimators: Estimators = (),
    covariates: str | Iterable[str] = (),
    options: object = (),
    leave_out: object = (),
    sample: str | None = None,
    among: str | None = None,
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
    plugins: Files = (),
    seed: int = 0,
) -> Adjustment:
    """Weight a poll to a population, and estimate one question. Bad input raises `InputError`.

    - `poll`, `population`: a path or a DataFrame of interviews, and one of targets.
    - `outcome`: the column of the question.
    - `estimators`: names or objects, of which the first leads. Default: the usual line-up.
    - `covariates`: the variables to adjust by. Default: all the population's.
    - `options`, `leave_out`: answers that are options, or are not. Default: every answer is.
    - `sample`: a filter for the rows that stand for the population. The others get no weight.
    - `among`: a filter for who is reported, under the whole sample's weights.
    - `area`: the poll's column of areas, for a population that has areas.
    - `base_weight`, `published_weight`: the poll's columns of design weights and of final ones.
    - `population_weight`, `population_where`: the population's column of weights (or `equal`),
      and a filter for its rows.
    - `min_weight`, `max_weight`: bounds on weights that average 1.
    - `recodes`: a TOML file, or a dictionary, of merges, bands and missing values.
    - `write_weights`: a new file for the poll's rows with their weights.
    - `decimal`, `date_order`: how to read `1,024` and `03/04/2020`, where the files leave it open.
    - `plugins`: Python files to load estimators from.
    - `seed`: the same seed gives the same results.
    """
    if write_weights is not None:
        require_new(Path(write_weights))
    line_up, changes = LineUp(estimators, plugins, seed), Recodes(recodes)
    sheet = read(poll, "the poll", header=[outcome], decimal=decimal, date_order=date_order)
    sheet.column(outcome)
    source = read(population, "the population", header=POPULATION_HEADER, decimal=decimal)
    area = area or changes.of("area").column or (source.find("area") and sheet.find("area"))
    wanted = PopulationLayout(
        recodes=changes,
        covariates=listed("covariates", covariates),
        weight=population_weight,
        where=population_where,
        polls=[sheet],
    )
    targets = _targets(source, sheet, area, wanted)
    variables, areas = targets.population.variables, targets.population.areas
    layout = InterviewLayout(
        outcome=outcome,
        options=_answers(options),
        leave_out=_answers(leave_out),
        sample=sample,
        among=among,
        area=area,
        base_weight=base_weight,
        published_weight=published_weight,
    )
    interviews = read_interviews(sheet, layout, changes, variables, targets.name, areas)
    changes.require_used([outcome, "area", *(v.name for v in variables), *variables_in(source)])

    survey = interviews.poll(areas[0], date.today())
    targets = reconcile_with_poll(targets, survey.interviews)
    task, notes = _task(survey, targets)
    line_up.group = Group.of(task, named=bool(among))
    bounds = {"min_weight": min_weight, "max_weight": max_weight}
    lead = run_adjusters(line_up, task, sheet.name, targets.name, bounds)

    everybody = balance.asked_of_all(task)
    made = balance.weights_made(line_up, everybody)
    weights = balance.weights(made, task, interviews.frame).reindex(sheet.cells.index)
    left_out = omissions.left_out(interviews, weights, line_up, lead)
    notes += omissions.on_missing_covariates(interviews, line_up)
    notes += omissions.on_weight_columns(sheet, layout, line_up)
    rows = range(1, len(poll) + 1) if isinstance(poll, pd.DataFrame) else weights.index
    by_row = weights.reindex(rows).rename_axis("row").reset_index()
    # Before the refusals are listed, since these fits can add to them.
    sensitivity = sensitivity_tables(line_up, task)
    found = Adjustment(
        lead=lead,
        estimates=line_up.estimates(task),
        not_applicable=line_up.not_applicable(),
        left_out=left_out,
        margins=balance.margins(made, everybody),
        weights=by_row.set_axis(poll.index) if isinstance(poll, pd.DataFrame) else by_row,
        sensitivity=sensitivity,
        diagnostics=line_up.diagnostics(),
        notes=(*targets.notes, *notes, *line_up.notes()),
        among=among,
    )
    # Last, so that no failure leaves a file that would bar the same call from being made again.
    if write_weights is not None:
        if weights.columns.empty:
            raise InputError("There are no weights to write, as no estimator here makes any")
        reasons = left_out.set_index("row")["reason"]
        added = weights.add_prefix("weight_").assign(left_out=reasons)
        write_beside(sheet, added, Path(write_weights))
    return found


def _answers(given: object) -> list[str]:
    """One answer or several, which may be codes."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [label(answer) for answer in given]
    return [label(given)]


def _targets(source: Sheet, poll: Sheet, area: str | None, wanted: PopulationLayout) -> Targets:
    """The population, in the poll's areas if it has any."""
    column = source.find("area", area or "area")
    if area and not column:
        raise InputError(
            f"{source.name} has no column {poll.column(area)!r}, so it has no targets for each "
            "area. To report one group under the whole sample's weights, use --among"
        )
    targets = read_population(source, replace(wanted, area=column))
    if not area and len(targets.population.areas) > 1:
        raise InputError(
            f"{source.name} describes several areas, and {poll.name} has no column 'area'. Name "
            "the poll's column of areas with --area or, if the poll is all of one area, choose "
            "that one with --population-where"
        )
    return targets


def _task(poll: Poll, targets: Targets) -> tuple[Task, list[str]]:
    """The task, and notes. The whole is an area too, if the population has its areas' sizes."""
    areas, notes = list(targets.population.areas), []
    polled = poll.interviews.by_area()
    nation = WHOLE_AREA if len(areas) > 1 and targets.sizes and WHOLE_AREA not in areas else None
    sizes = {area: targets.sizes[area] for area in areas} if nation else {}
    if unpolled := [area for area in sizes if area not in polled]:
        part = sum(sizes[area] for area in unpolled) / sum(sizes.values())
        notes.append(
            f"There is no interview in {listing('area', unpolled)}, with {part:.1%} of the people. "
            f"In the weights for {WHOLE_AREA!r}, the other areas stand in"
        )
    task = Task(
        date=date.today(),
        areas=[nation, *areas] if nation else areas,
        options=poll.options,
        polls=[replace(poll, area=areas[0] if len(areas) == 1 else nation or "")],
        nation=nation,
        sizes=sizes,
        stratified=True,
    )
    return task.with_population(targets.population), notes
