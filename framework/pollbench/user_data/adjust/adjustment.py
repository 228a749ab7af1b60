"""What `adjust` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pandas as pd

from pollbench.user_data.adjust.crosstabs import MEAN
from pollbench.user_data.adjust.sensitivity import COLUMNS, SensitivityTable
from pollbench.user_data.adjust.tabulator import Tabulator
from pollbench.user_data.findings import CELL, margin_of_error


class Banner(NamedTuple):
    """A column of groups or waves: any `wording`, and its `levels` in order."""

    wording: str
    levels: tuple[str, ...]


@dataclass(frozen=True)
class About:
    """What a published poll should disclose.

    - `questions`: each one's column, with its wording if the file or the recodes have that.
    - `remarks`: for each question, any words on its scores or its tick boxes.
    - `banners`: any column of waves, and then each column of groups.
    - `interviews`: how many are in the sample. `fieldwork`: their first and last days, if known.
    - `sampling`: `opt-in` or `probability`, if the user said which.
    - `targets`: the names of the files and sources. `variables`: what they have targets for.
    - `excluded`: for each question, how many of the sample are not in its headline, by reason.
    - `columns`: any that were named as `turnout`, `stratum`, `wave` and so on, by role.
    - `previous`: the name of any table of earlier results.
    - `seats`, `threshold`: any rule by which the vote became seats, and its threshold in percent.
    - `title`: any heading for its page.
    """

    questions: Mapping[str, str]
    remarks: Mapping[str, str]
    banners: Mapping[str, Banner]
    interviews: int
    fieldwork: tuple[date, date] | None
    sampling: str | None
    targets: tuple[str, ...]
    variables: tuple[str, ...]
    excluded: Mapping[str, Mapping[str, int]]
    columns: Mapping[str, str]
    previous: str | None
    seats: str | None
    threshold: float | None
    title: str | None


@dataclass(frozen=True)
class Headline:
    """Which of a question's rows to quote, by their labels in the column `estimator`.

    - `estimator`: the figure as measured. `with_total_error`: the same, with that interval.
    - `weighted_by`: whose weights serve its groups, if anybody made any.
    - `wave`: the wave that it is of, if there are any. `in_each_wave`: whose figures are compared.
    - `forecast`: that of a vote with a previous result.
    - `track_record`, `forecast_record`: how those two methods have done in the matching league.
      They are empty where there is none, or the poll is too thin for it to apply.
    - `method`: how the headline was made, in plain words. `is_forecast`: the estimator that was
      named for it leans on earlier results. `uses_targets`: it or the groups' weights use them.
    """

    question: str
    estimator: str
    with_total_error: str
    weighted_by: str | None
    wave: str | None
    in_each_wave: str
    track_record: str
    forecast: str | None
    forecast_record: str | None
    method: str
    is_forecast: bool
    uses_targets: bool

    def unwidened(self, labels: Iterable[str]) -> list[str]:
        """The `labels` with that of the weights first, less the copy that only adds total error."""
        ordered = dict.fromkeys([self.weighted_by or self.estimator, *labels])
        return [n for n in ordered if n == self.estimator or n != self.with_total_error]


@dataclass(frozen=True, eq=False, repr=False)
class Adjustment:
    """What `adjust` found. Shares are fractions.

    `headlines` says, for each question, which estimator to quote. `vote` is the one that an
    election will answer, if any. `contenders` were named or would have been quoted. `among` is the
    filter of the group that the shares are of, if they are not everybody's. `about` has what a
    published poll discloses.

    - `estimates`: area, option, estimator, estimate, lower, upper, se, interval (as in `Answer`, or
      `none`), band_lower, band_upper, question, by, group, n, effective_n, thin. In each cell the
      estimator to quote comes first. `by` and `group` are empty for the whole sample. With waves,
      a last column says which `wave` each row is of. Nets follow the options, as `Agree (net)`.
    - `means`: the same but for the band, under the groups' weights, with the option `(mean)`.
    - `differences`, between two groups or waves whose bases are not thin: area, question, option,
      by, first, second, estimate, se, and whether it is `significant` at 5%.
    - `contrasts`: area, first, second, estimator, estimate, lower, upper, se, probability, for the
      two who are ahead by the estimator to quote, or in a forecast by its own figures. With
      several questions, groups or waves, also question, by, group.
    - `winners`, of a vote: area, estimator, winner, runner_up, lead, lower, upper, probability.
    - `seats`: estimator, option, seats, mean, lower, upper, most_probability, majority_probability.
    - `changes`, between waves: question, option, earlier, later, estimate, lower, upper, se. With
      several areas, also area.
    - `not_applicable`: area, estimator, status (`skipped` or `failed`), reason.
    - `left_out`: row, reason, and whether it is still `weighted`, as an undecided voter is.
    - `diagnostics`: area, estimator, and a column for each, such as `effective_n` and `tau`.
    - `margins`: area, variable, level, respondents, before, target, after, estimator, and any wave.
    - `weights`: a line for each row of the poll, with `row` and a column for each estimator.
    - `sensitivity`: for each `question` and `estimator` that declares a `Sensitivity`, what it
      `declared`, and `rows` of area, option, value, estimate, lower, upper and diagnostics.

    With several questions, `not_applicable`, `left_out` and `diagnostics` have `question` too.
    """

    headlines: Mapping[str, Headline]
    vote: str | None
    contenders: tuple[str, ...]
    about: About
    estimates: pd.DataFrame
    means: pd.DataFrame
    differences: pd.DataFrame
    contrasts: pd.DataFrame
    winners: pd.DataFrame
    seats: pd.DataFrame
    changes: pd.DataFrame
    not_applicable: pd.DataFrame
    left_out: pd.DataFrame
    margins: pd.DataFrame
    weights: pd.DataFrame
    sensitivity: tuple[SensitivityTable, ...]
    diagnostics: pd.DataFrame
    notes: tuple[str, ...]
    among: str | None
    _tabulator: Tabulator

    def crosstab(self, question: str, by: str | Iterable[str] = ()) -> pd.DataFrame:
        """Any `question` of the poll, for everybody and `by` any columns, with no new weighting.

        The rows are as in `estimates`, with any mean after each group's shares and nets.
        """
        of_vote = self.estimates.loc[self.estimates["question"] == self.vote, "option"]
        return self._tabulator.crosstab(question, by, list(of_vote.unique()))

    @property
    def summary(self) -> pd.DataFrame:
        """Each question's headline in its first area, and any mean.

        The columns are question, area, option, estimator, estimate, lower, upper, n, and with
        total error `total_lower` and `total_upper`.
        """
        keys, ends = ["question", "area", "option"], ["lower", "upper"]
        rows = pd.concat([self.estimates, self.means] if len(self.means) else [self.estimates])
        rows = rows[rows["by"] == ""].reset_index(drop=True)
        rows = rows[rows["area"] == rows.groupby("question")["area"].transform("first")]

        def by(role: str) -> "pd.Series[bool]":
            labels = {name: getattr(headline, role) for name, headline in self.headlines.items()}
            return rows["estimator"] == rows["question"].map(labels)

        is_mean = rows["option"] == MEAN
        total = rows.loc[by("with_total_error") & ~is_mean, [*keys, *ends]]
        total = total.rename(columns={end: f"total_{end}" for end in ends})
        measured = rows.loc[by("estimator") | is_mean, [*keys, "estimator", "estimate", *ends, "n"]]
        questions = pd.DataFrame({"question": list(self.headlines)})
        return questions.merge(measured.merge(total, how="left"))

    def __repr__(self) -> str:
        return self.summary.to_string(index=False, max_rows=60, float_format="{:.3f}".format)

    def _repr_html_(self) -> str:
        # Without these classes, a notebook takes the text between two dollar signs for a formula.
        plain = "tex2jax_ignore mathjax_ignore"
        return self.summary.to_html(
            index=False, float_format="{:.3f}".format, na_rep="", max_rows=60, classes=plain
        )

    @property
    def _first(self) -> Headline:
        return next(iter(self.headlines.values()))

    @property
    def lead(self) -> str:
        """The label of the first question's headline, with total error."""
        return self._first.with_total_error

    @property
    def weighted_by(self) -> str | None:
        """Whose weights serve the first question's groups."""
        return self._first.weighted_by

    @property
    def track_record(self) -> str:
        """How the method of the first question's headline has done in the matching league."""
        return self._first.track_record

    @property
    def forecast(self) -> str | None:
        """The label of the vote's forecast, if it has one."""
        return self._first.forecast

    @property
    def forecasts(self) -> bool:
        """Whether the winners and seats are a forecast."""
        return bool(self._first.forecast) or self._first.is_forecast

    @property
    def quoted_seats(self) -> pd.DataFrame:
        """The rows of `seats` by the forecast, or else by the headline."""
        return self.seats[self.seats["estimator"] == (self.forecast or self.lead)]

    @property
    def sensitivities(self) -> pd.DataFrame:
        """Every `sensitivity` table's rows, after their question, estimator and parameter."""
        names = ["question", "estimator", "parameter"]
        tables = [
            t.rows.assign(
                question=t.question, estimator=t.estimator, parameter=t.declared.parameter
            )
            for t in self.sensitivity
        ]
        rows = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return rows.reindex(columns=list(dict.fromkeys([*names, *COLUMNS, *rows.columns])))

    @property
    def bases(self) -> pd.DataFrame:
        """Each cell's n, effective_n, design_effect and conventional margin_of_error."""
        weightings = {name: headline.weighted_by for name, headline in self.headlines.items()}
        rows = self.estimates
        rows = rows[rows["estimator"] == rows["question"].map(weightings)]
        rows = rows[["area", *CELL, "estimator", "n", "effective_n", "thin"]].drop_duplicates()
        effective = rows["effective_n"].fillna(rows["n"])
        return rows.assign(
            effective_n=effective,
            design_effect=rows["n"] / effective,
            margin_of_error=margin_of_error(effective),
        ).reset_index(drop=True)
