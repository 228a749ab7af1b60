"""The settings of `adjust` and `average`.

A table is a path or a DataFrame, which is checked when it is read.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from pollbench.core.arguments import whole_number
from pollbench.core.errors import InputError, require_known
from pollbench.user_data.settings.model import Settings, setting
from pollbench.user_data.settings.polls import (
    FileSettings,
    Names,
    PollSettings,
    QuestionSettings,
    TargetSettings,
    ToplineSettings,
)

SeatRule = Literal["plurality", "dhondt", "sainte-lague"]
# Each setting that means nothing without another.
_NEEDS = {
    "seats": "vote",
    "absent": "vote",
    "threshold": "seats",
    "past_vote": "previous",
}
_NEED_TARGETS = (
    *("past_vote", "covariates", "population_weight", "population_where"),
    *("min_weight", "max_weight"),
)


def _several(given: object) -> object:
    if given is None:
        return ()
    return given if isinstance(given, list | tuple) else [given]


def _flag(name: str) -> str:
    return "--covariate" if name == "covariates" else f"--{name.replace('_', '-')}"


class LineUpSettings(Settings):
    """Which estimators run."""

    estimators: Any = setting(
        (),
        "NAME",
        "Such as mubp:phi=0.5, or in Python an object. The first is quoted.",
        *("--estimator", "-e"),
    )
    plugins: Any = setting((), "FILE.py", "A Python file to load plugins from.", "--plugin")
    seed: Annotated[int, BeforeValidator(lambda given: whole_number("seed", given))] = setting(
        0, "N", "The same seed gives the same results."
    )


class PageSettings(Settings):
    """What the report calls the results."""

    title: str | None = setting(None, "TEXT", "The heading of the report.")


class _Adjusting(Settings):
    population: Annotated[tuple[Any, ...], BeforeValidator(_several)] = setting(
        (), "FILE|SOURCE", "Margins, cells, records, moments, or a source such as acs."
    )
    covariates: Names = setting(
        (), "VARIABLE", "A variable to adjust by. Default: the population's.", "--covariate", "-c"
    )
    by: Names = setting((), "COLUMN", "A column of groups, under the whole sample's weights.")
    wave: str | None = setting(
        None, "COLUMN", "The poll's waves. Each is weighted alone, and the latest is quoted."
    )
    recodes: Any = setting(
        None, "FILE.toml", "Merges, bands, nets, scores and so on. In Python, also a dictionary."
    )
    previous: Any = setting(None, "FILE", "The last result: any area, and a column for each party.")
    predictors: Any = setting(None, "FILE", "A row for each area, and a column for each number.")
    seats: SeatRule | None = setting(
        None, "RULE", "Turn the vote into seats by plurality, dhondt or sainte-lague."
    )
    threshold: Annotated[float, Field(ge=0, lt=100)] | None = setting(
        None, "PERCENT", "The share of an area's vote that an option needs for a seat there."
    )
    absent: Any = setting(None, "FILE", "Who does not stand where: the columns area and option.")
    fieldwork: str | None = setting(
        None,
        "COLUMN|DATES",
        'The poll\'s dates, such as "1-3 May 2024". Default: any column called date.',
    )
    min_weight: float | None = setting(None, "X", "A bound on weights that average 1.")
    max_weight: float | None = setting(None, "X", "A bound on weights that average 1.")
    write_weights: Path | None = setting(
        None, "FILE.csv", "A new file for the poll's rows with their weights."
    )
    progress: bool = setting(True, None, "Whether large files get a progress bar.")


class AdjustSettings(
    PageSettings,
    LineUpSettings,
    FileSettings,
    TargetSettings,
    PollSettings,
    _Adjusting,
    QuestionSettings,
):
    """Every keyword of `adjust`. The fields of the last base are listed first."""

    @field_validator("seats", mode="before")
    @classmethod
    def _known_rule(cls, given: object) -> object:
        if given is not None:
            require_known("rule for seats", get_args(SeatRule), given)
        return given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.questions:
            raise InputError("Name a question, with --vote or --outcome")
        for name, needed in _NEEDS.items():
            if self._has(name) and not self._has(needed):
                raise InputError(f"{_flag(name)} needs {_flag(needed)}")
        if self.population:
            return self
        if not (self.published_weight or self.estimators):
            raise InputError(
                "Give targets to weight to with --population, or the weights that the poll has "
                "already with --published-weight"
            )
        for name in _NEED_TARGETS:
            if self._has(name):
                raise InputError(f"{_flag(name)} needs --population")
        return self

    @property
    def bounds(self) -> dict[str, float]:
        """Any bounds on the weights, under the names of the estimators' parameters."""
        given = {"min_weight": self.min_weight, "max_weight": self.max_weight}
        return {name: bound for name, bound in given.items() if bound is not None}

    def _has(self, name: str) -> bool:
        value = getattr(self, name)
        return bool(value) if isinstance(value, tuple | str) else value is not None


class _Averaging(Settings):
    as_of: Any = setting(None, "DATE", "Such as 2020-11-03. Default: the last poll's date.")
    window: Annotated[int, BeforeValidator(lambda given: whole_number("window", given, 0))] = (
        setting(365, "DAYS", "Use the polls of this many days up to that date.")
    )
    options: Names = setting(
        (),
        "NAME",
        "A column or an answer that shares are of. Default: all that could be one.",
        "--option",
    )
    withdrawn: Names = setting((), "NAME", "One who has left the race. Shares are of the rest.")
    recodes: Any = setting(
        None,
        "FILE.toml",
        "Merges of parties, under the table option. In Python, also a dictionary.",
    )


class AverageSettings(PageSettings, LineUpSettings, FileSettings, ToplineSettings, _Averaging):
    """Every keyword of `average`."""
