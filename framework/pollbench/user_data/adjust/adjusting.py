"""One poll, adjusted to a population by every estimator that applies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError
from pollbench.core.progress import steps
from pollbench.plugin.base import Source
from pollbench.plugin.registry import Files
from pollbench.user_data import findings as tables
from pollbench.user_data.adjust import omissions, weighting
from pollbench.user_data.adjust.adjusters import in_order_of_trust, run_adjusters, run_weighting
from pollbench.user_data.adjust.adjustment import About, Adjustment
from pollbench.user_data.adjust.crosstabs import crosstabs
from pollbench.user_data.adjust.inputs import read_inputs
from pollbench.user_data.adjust.margins import margins
from pollbench.user_data.adjust.sensitivity import sensitivity_tables
from pollbench.user_data.files.dates import fieldwork_days
from pollbench.user_data.files.reading import Tabular, read
from pollbench.user_data.files.sheet import DateOrder, Decimal
from pollbench.user_data.files.writing import require_new, write_beside
from pollbench.user_data.line_up import Estimators, LineUp
from pollbench.user_data.spelling import heading, label
from pollbench.user_data.tables.interviews import InterviewLayout
from pollbench.user_data.tables.past_vote import recoded_as
from pollbench.user_data.tables.populations.margins import POPULATION_HEADER, variables_in
from pollbench.user_data.tables.populations.sources import Supplied, source_named, supplied_by
from pollbench.user_data.tables.populations.targets import PopulationLayout
from pollbench.user_data.tables.questions import question_layouts, read_groups, read_questions
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.results import RESULT_COLUMNS

# In cells. Smaller files take a few seconds at most.
_LARGE = 500_000
_ROLES = ("sample", "among", "base_weight", "published_weight", "turnout", "stratum", "cluster")


def adjust(
    poll: Tabular,
    outcome: str | Iterable[str],
    population: Tabular | Source | Sequence[Tabular | Source],
    *,
    by: str | Iterable[str] = (),
    estimators: Estimators = (),
    covariates: str | Iterable[str] = (),
    options: object = (),
    leave_out: object = (),
    sample: str | None = None,
    among: str | None = None,
    area: str | None = None,
    base_weight: str | None = None,
    published_weight: str | None = None,
    turnout: str | None = None,
    stratum: str | None = None,
    cluster: str | None = None,
    past_vote: str | None = None,
    previous: Tabular | None = None,
    predictors: Tabular | None = None,
    fieldwork: str | None = None,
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
    progress: bool = True,
) -> Adjustment:
    """Weight a poll to a population, and estimate its questions. Bad input raises `InputError`.

    - `poll`: a path or a DataFrame of interviews.
    - `outcome`: the column of a question, or several. Every estimator answers the first.
    - `population`: a path or a DataFrame of targets, or a source; or several to meet together.
    - `by`: columns whose groups are reported, under the whole sample's weights.
    - `estimators`: names or objects, of which the first leads. Default: the usual line-up.
    - `covariates`: the variables to adjust by. Default: all the population's.
    - `options`, `leave_out`: answers that are options, or are not. Default: every answer is.
    - `sample`: a filter for the rows that stand for the population. The others get no weight.
    - `among`: a filter for who is reported, under the whole sample's weights.
    - `area`: the poll's column of areas, for a population that has areas.
    - `base_weight`, `published_weight`: the poll's columns of design weights and of final ones.
    - `turnout`: its column of chances of voting, which are applied after the weighting.
    - `stratum`, `cluster`: its columns of sampling strata and of clusters.
    - `past_vote`, `previous`: its column of recalled votes, and a table of the last result.
    - `predictors`: a table with a row for each area, and a column for each number.
    - `fieldwork`: its column of dates, or the dates themselves. Default: any column `date`.
    - `population_weight`, `population_where`: the population's column of weights (or `equal`),
      and a filter for its rows.
    - `min_weight`, `max_weight`: bounds on weights that average 1.
    - `recodes`: a TOML file, or a dictionary, of merges, bands and missing values.
    - `write_weights`: a new file for the poll's rows with their weights.
    - `decimal`, `date_order`: how to read `1,024` and `03/04/2020`, where the files leave it open.
    - `plugins`: Python files to load estimators from.
    - `seed`: the same seed gives the same results.
    - `progress`: whether large files get a progress bar, on standard error.
    """
    if write_weights is not None:
        require_new(Path(write_weights))
    line_up, changes = LineUp(estimators, plugins, seed), Recodes(recodes)
    outcomes, by = _distinct("outcome", outcome, 1), _distinct("by", by, 0)
    saved = read(poll, "the poll", header=outcomes, decimal=decimal, date_order=date_order)
    sheet = changes.joined(saved)
    outcomes, days = list(map(sheet.column, outcomes)), fieldwork_days(sheet, fieldwork)
    day = days[1] if days else date.today()
    populations = [
        supplied_by(source, day)
        if (source := source_named(given, line_up.registry))
        else Supplied(read(given, name, header=POPULATION_HEADER, decimal=decimal))
        for name, given in _named_populations(population)
    ]
    # A source always has areas, so only a file's own column says that they are wanted.
    in_areas = all(not given.population and given.sheet.find("area") for given in populations)
    area = area or changes.of("area").column or (sheet.find("area") if in_areas else None)
    layout = InterviewLayout(
        outcome=outcomes[0],
        options=_answers(options),
        leave_out=_answers(leave_out),
        sample=sample,
        among=among,
        area=area and sheet.column(area),
        base_weight=base_weight,
        published_weight=published_weight,
        turnout=turnout,
        stratum=stratum,
        cluster=cluster,
        past_vote=past_vote and sheet.column(changes.of(past_vote).column or past_vote),
    )
    layouts = question_layouts(sheet, outcomes, layout, changes)
    wanted = PopulationLayout(
        recodes=changes,
        covariates=listed("covariates", covariates),
        area=layout.area,
        weight=population_weight,
        where=population_where,
        polls=[sheet],
    )
    results, numbers = (
        None
        if given is None
        else read(given, name, header=RESULT_COLUMNS, decimal=decimal, date_order=date_order)
        for name, given in (("the previous result", previous), ("the predictors", predictors))
    )
    size = sum(given.cells.size for given in (sheet, *(p.sheet for p in populations)))
    total = len(line_up.named or line_up.installed) + 2
    with steps(total, progress and size >= _LARGE) as announce:
        line_up.announce = announce
        announce("Reading")
        inputs = read_inputs(
            sheet, layouts[0], populations, wanted, results, numbers, line_up.registry, day
        )
        task, interviews = inputs.task, inputs.interviews
        questions, excluded = read_questions(sheet, layouts, changes, interviews)
        columns = [
            read_groups(sheet, name, changes, interviews, layout.area, task.nesting) for name in by
        ]
        recodable = [
            *outcomes,
            "area",
            *by,
            *map(changes.variable_in, by),
            stratum,
            cluster,
            turnout,
        ]
        recodable += [name for given in populations for name in variables_in(given.sheet)]
        recodable += [variable.name for variable in task.covariates]
        recodable += [recoded_as(layout.past_vote, changes)] if results else []
        changes.require_used(filter(None, recodable))

        line_up.group = inputs.group
        bounds = {"min_weight": min_weight, "max_weight": max_weight}
        bounded = {name: bound for name, bound in bounds.items() if bound is not None}
        lead = run_adjusters(line_up, task, sheet.name, inputs.targets.name, bounded)
        if columns or questions[1:]:
            run_weighting(line_up, task, lead, bounded)
        announce("Tables")
        everybody = weighting.asked_of_all(task)
        made = weighting.weights_made(line_up, task, everybody)
        made = {name: made[name] for name in in_order_of_trust(line_up, lead, made)}
        ours = {
            name: found for name, found in made.items() if line_up.estimators[name].needs_source
        }
        weights = weighting.weights(ours, task, interviews.frame).reindex(sheet.cells.index)
        places = interviews.frame.groupby("area").indices if layout.area else {}
        findings = [replace(found, question=outcomes[0]) for found in line_up.findings(task)]
        findings += crosstabs(task, made, questions, columns, places)

        left_out = omissions.left_out(interviews, weights, line_up, lead)
        reasons = left_out[left_out["row"].isin(interviews.frame.index)]["reason"].value_counts()
        notes = [*inputs.notes, *omissions.on_places(inputs.places), *omissions.on_groups(columns)]
        notes += omissions.on_missing_covariates(interviews, line_up)
        notes += omissions.on_unadjusted(layout, line_up, lead)
        notes += omissions.on_weight_columns(saved, layout, line_up)
        rows = range(1, len(poll) + 1) if isinstance(poll, pd.DataFrame) else weights.index
        by_row = weights.reindex(rows).rename_axis("row").reset_index()
        # Before the refusals are listed, since these fits can add to them.
        sensitivity = sensitivity_tables(line_up, task)
        found = Adjustment(
            lead=lead,
            weighted_by=next(iter(made), None),
            track_record=line_up.track_record(task),
            contenders=line_up.contenders(),
            about=About(
                questions={name: label(sheet.wording.get(name)) for name in outcomes},
                interviews=len(interviews.frame),
                fieldwork=days,
                targets=tuple(Path(given.sheet.name).name for given in populations),
                variables=tuple(variable.name for variable in task.covariates),
                excluded={outcomes[0]: {str(r): int(n) for r, n in reasons.items()}, **excluded},
                columns={role: name for role in _ROLES if (name := getattr(layout, role))},
                previous=Path(results.name).name if results else None,
                seats=bool(task.seats),
            ),
            estimates=tables.estimates(findings, *tables.CELL, "n", "effective_n", "thin"),
            contrasts=tables.contrasts(findings),
            winners=tables.area_winners(task, lead, line_up.answers[lead]),
            seats=tables.seat_totals(task, {lead: line_up.answers[lead], **line_up.answers}),
            not_applicable=line_up.not_applicable(),
            left_out=left_out,
            margins=margins(ours, everybody),
            weights=by_row.set_axis(poll.index) if isinstance(poll, pd.DataFrame) else by_row,
            sensitivity=sensitivity,
            diagnostics=line_up.diagnostics(),
            notes=(*notes, *line_up.notes()),
            among=among,
        )
    # Last, so that no failure leaves a file that would bar the same call from being made again.
    if write_weights is not None:
        if weights.columns.empty:
            raise InputError("There are no weights to write, as no estimator here makes any")
        added = weights.add_prefix("weight_").assign(left_out=left_out.set_index("row")["reason"])
        write_beside(saved, added, Path(write_weights))
    return found


def _answers(given: object) -> list[str]:
    """One answer or several, which may be codes."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [label(answer) for answer in given]
    return [label(given)]


def _distinct(name: str, given: object, least: int) -> list[str]:
    columns = listed(name, given)
    if len(columns) < least:
        raise InputError(f"{name} needs the name of a column")
    if twice := [c for c in columns if list(map(heading, columns)).count(heading(c)) > 1]:
        raise InputError(f"{name} has the column {twice[0]!r} twice")
    return columns


def _named_populations(given: Any) -> list[tuple[str, Any]]:
    """Each population, with what to call it if it is a DataFrame."""
    if not isinstance(given, list | tuple) or len(given) == 1:
        return [("the population", given[0] if isinstance(given, list | tuple) else given)]
    if not given:
        raise InputError("population needs a file, a DataFrame or a source")
    return [(f"population {number}", one) for number, one in enumerate(given, 1)]
