"""`adjust`."""

from pathlib import Path
from typing import Annotated

import typer

import pollbench
from pollbench.cli import user_polls
from pollbench.cli.shared import Plugins, keywords
from pollbench.cli.user_polls import option

_TABLES = (*user_polls.SHARED_TABLES, "bases", "seats", "margins")


def adjust_command(
    ctx: typer.Context,
    poll: Annotated[Path, typer.Argument(help="A row for each interview: CSV, Excel, SPSS...")],
    outcome: Annotated[list[str], option("COLUMN", "A question to estimate. Repeat for each.")],
    population: Annotated[
        list[str],
        option("FILE|SOURCE", "Margins, cells, records, moments, or such as acs. Repeatable."),
    ],
    by: Annotated[
        list[str] | None, option("COLUMN", "Report its groups too. Repeat for each.")
    ] = None,
    estimators: user_polls.Estimators = None,
    covariates: Annotated[
        list[str] | None,
        option("VARIABLE", "Repeat for each. Default: the population's.", "--covariate", "-c"),
    ] = None,
    options: Annotated[
        list[str] | None, option("ANSWER", "Repeat for each. Default: every answer.", "--option")
    ] = None,
    leave_out: Annotated[
        list[str] | None, option("ANSWER", "Weighted, but in no share. Repeat for each.")
    ] = None,
    sample: Annotated[
        str | None, option("FILTER", 'The rows that stand for the population, as in "age >= 18".')
    ] = None,
    among: Annotated[
        str | None, option("FILTER", "Who is reported, under the whole sample's weights.")
    ] = None,
    area: Annotated[str | None, option("COLUMN", "Estimate each area of the population.")] = None,
    base_weight: Annotated[str | None, option("COLUMN", "Design weights to start from.")] = None,
    published_weight: Annotated[
        str | None, option("COLUMN", "Final weights, which the quoted figure takes in.")
    ] = None,
    turnout: Annotated[
        str | None, option("COLUMN", "Chances of voting, from 0 to 1, applied after weighting.")
    ] = None,
    stratum: Annotated[str | None, option("COLUMN", "Sampling strata, for the intervals.")] = None,
    cluster: Annotated[str | None, option("COLUMN", "Clusters, for the intervals.")] = None,
    past_vote: Annotated[
        str | None, option("COLUMN", "Recalled vote, to weight to --previous.")
    ] = None,
    previous: Annotated[
        Path | None, option("FILE", "The last result: any area, and a column for each party.")
    ] = None,
    predictors: Annotated[
        Path | None, option("FILE", "A row for each area, and a column for each number.")
    ] = None,
    fieldwork: Annotated[
        str | None, option("COLUMN|DATES", 'Such as "2024-05-01 to 2024-05-03", for the page.')
    ] = None,
    population_weight: Annotated[
        str | None, option("COLUMN", "The population's weights, or 'equal'.")
    ] = None,
    population_where: Annotated[
        str | None, option("FILTER", "The population's rows to keep.")
    ] = None,
    min_weight: Annotated[float | None, option("X", "A bound on weights that average 1.")] = None,
    max_weight: Annotated[float | None, option("X", "A bound on weights that average 1.")] = None,
    recodes: Annotated[Path | None, option("FILE.toml", "Merge levels, or band numbers.")] = None,
    write_weights: Annotated[
        Path | None, option("FILE.csv", "A new file for the rows with their weights.")
    ] = None,
    table: Annotated[str | None, option("NAME", f"Print one: {', '.join(_TABLES)}.")] = None,
    report: user_polls.Report = None,
    output: user_polls.Output = user_polls.Format.TABLE,
    decimal: user_polls.Decimal = None,
    date_order: user_polls.DateOrder = None,
    plugins: Plugins = None,
    seed: user_polls.Seed = 0,
) -> None:
    """Adjust your own poll to a population, with the estimators side by side."""
    user_polls.check_output(report, table, _TABLES)
    found = pollbench.adjust(**keywords(ctx, "report", "output", "table"))
    user_polls.finish(found, output, table, report, write_weights)
