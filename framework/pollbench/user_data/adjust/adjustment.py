"""What `adjust` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd

from pollbench.user_data.adjust.sensitivity import COLUMNS, SensitivityTable
from pollbench.user_data.findings import CELL, margin_of_error


@dataclass(frozen=True)
class About:
    """What a published poll should disclose.

    - `questions`: each one's column, with its wording if the file has that.
    - `interviews`: how many are in the sample. `fieldwork`: their first and last days, if known.
    - `targets`: the names of the files and sources. `variables`: what they have targets for.
    - `excluded`: for each question, how many of the sample are in no share, by reason.
    - `columns`: any that were named as `turnout`, `stratum`, `cluster` and so on, by role.
    - `previous`: the name of any table of earlier results.
    - `seats`: whether the areas were said to have seats.
    """

    questions: Mapping[str, str]
    interviews: int
    fieldwork: tuple[date, date] | None
    targets: tuple[str, ...]
    variables: tuple[str, ...]
    excluded: Mapping[str, Mapping[str, int]]
    columns: Mapping[str, str]
    previous: str | None
    seats: bool


@dataclass(frozen=True, eq=False)
class Adjustment:
    """What `adjust` found. Shares are fractions.

    `lead` names the estimator to quote for the first question, and `track_record` says how it has
    done at elections. `weighted_by` names the one whose weights to quote for groups and further
    questions. `contenders` were named or could have led. `among` is the filter of the group that
    the shares are of, if they are not everybody's. `about` has what a published poll discloses.

    - `estimates`: area, option, estimator, estimate, lower, upper, se, interval (as in `Answer`, or
      `none`), band_lower, band_upper, question, by, group, n, effective_n, thin. In each cell the
      estimator to quote comes first. `by` and `group` are empty for the whole sample.
    - `contrasts`: area, first, second, estimator, estimate, lower, upper, se, probability, for the
      two who are ahead by the estimator to quote. With crosstabs, also question, by, group.
    - `winners`: area, estimator, winner, runner_up, lead, lower, upper, probability.
    - `seats`: estimator, option, seats, mean, lower, upper, most_probability, majority_probability.
    - `not_applicable`: area, estimator, status (`skipped` or `failed`), reason.
    - `left_out`: row, reason, and whether it is still `weighted`, as an undecided voter is.
    - `margins`: area, variable, level, respondents, before, target, after, estimator.
    - `weights`: a line for each row of the poll, with `row` and a column for each estimator.
    - `sensitivity`: for each estimator that declares a `Sensitivity`, its `estimator` label,
      what it `declared`, and `rows` of area, option, value, estimate, lower, upper and diagnostics.
    - `diagnostics`: area, estimator, and a column for each, such as `effective_n` and `tau`.
    """

    lead: str
    weighted_by: str | None
    track_record: str
    contenders: tuple[str, ...]
    about: About
    estimates: pd.DataFrame
    contrasts: pd.DataFrame
    winners: pd.DataFrame
    seats: pd.DataFrame
    not_applicable: pd.DataFrame
    left_out: pd.DataFrame
    margins: pd.DataFrame
    weights: pd.DataFrame
    sensitivity: tuple[SensitivityTable, ...]
    diagnostics: pd.DataFrame
    notes: tuple[str, ...]
    among: str | None = None

    @property
    def bases(self) -> pd.DataFrame:
        """Each cell's n, effective_n, design_effect and conventional margin_of_error."""
        rows = self.estimates[self.estimates["estimator"] == self.weighted_by]
        rows = rows[["area", *CELL, "estimator", "n", "effective_n", "thin"]].drop_duplicates()
        effective = rows["effective_n"].fillna(rows["n"])
        return rows.assign(
            effective_n=effective,
            design_effect=rows["n"] / effective,
            margin_of_error=margin_of_error(effective),
        ).reset_index(drop=True)

    @property
    def phi(self) -> pd.DataFrame:
        """The rows of the sensitivity table across `phi`, with `value` under that name."""
        tables = (table.rows for table in self.sensitivity if table.declared.parameter == "phi")
        rows = next(tables, pd.DataFrame(columns=[*COLUMNS, "biserial"]))
        return rows.rename(columns={"value": "phi"})
