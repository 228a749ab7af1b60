"""The TOML file that describes an archive."""

import datetime as dt
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, field_validator, model_validator

from pollbench.user_data.files.sheet import DateOrder, Decimal
from pollbench.user_data.settings.model import Settings
from pollbench.user_data.tables.recodes import Recode

FORMAT_VERSIONS = (1, 2)
# The keys that format 1 lacks, in whichever table.
_SINCE_FORMAT_2 = {"not_voting", "columns", "range", "series", "previous", "predictors"}
_SINCE_FORMAT_2 |= {"among", "turnout", "stratum", "cluster", "past_vote"}
Name = Annotated[str, Field(pattern=r"^[^:,*?]+$")]


def _one_or_several(given: object) -> object:
    return given if isinstance(given, list) else [given]


class ToplinesFile(Settings):
    """A table of polls, as `average` reads it."""

    file: str
    where: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)


class PollFile(Settings):
    """One poll's interviews, as `adjust` reads them."""

    file: str
    outcome: str
    end: dt.date
    start: dt.date | None = None
    pollster: str = ""
    area: str | None = None
    area_column: str | None = None
    where: str | None = None
    not_voting: tuple[str, ...] = ()
    base_weight: str | None = None
    published_weight: str | None = None
    among: str | None = None
    turnout: str | None = None
    stratum: str | None = None
    cluster: str | None = None
    past_vote: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.start and self.start > self.end:
            raise ValueError("start is after end")
        if self.area and self.area_column:
            raise ValueError("give area or area_column, not both")
        return self


class PopulationFile(Settings):
    """A source for some `elections`, or all. It is hindsight up to the election it `draws_on`.

    `file` is a file or an installed source, or a list of those to be met together.
    """

    name: Name
    file: Annotated[tuple[str, ...], BeforeValidator(_one_or_several), Field(min_length=1)]
    weight: str | None = None
    where: str | None = None
    elections: tuple[dt.date, ...] = ()
    draws_on: dt.date | None = None
    voters: bool = False


class ArchiveSettings(Settings):
    """The whole TOML file. Paths are relative to it."""

    format_version: Literal[1, 2]
    name: Name | None = None
    country: str = ""
    nation: str | None = None
    options: Annotated[tuple[str, ...], Field(min_length=2)]
    results: str
    previous: str | None = None
    predictors: str | None = None
    days_before: NonNegativeInt = 0
    window: NonNegativeInt | None = None
    series: bool = False
    toplines: tuple[ToplinesFile, ...] = ()
    polls: tuple[PollFile, ...] = ()
    populations: tuple[PopulationFile, ...] = ()
    covariate_sets: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    recodes: dict[str, Recode] = Field(default_factory=dict)
    decimal: Decimal | None = None
    date_order: DateOrder | None = None

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        # Before the other keys, which another format may name differently.
        if (version := given.get("format_version")) not in FORMAT_VERSIONS:
            problem = "this key is required" if version is None else f"{version!r} is not known"
            raise ValueError(f"format_version: {problem}. This pollbench reads 1 and 2")
        return given

    @field_validator("options")
    @classmethod
    def _distinct(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(options)) < len(options):
            raise ValueError("an option is listed twice")
        return options

    @model_validator(mode="after")
    def _complete(self) -> Self:
        tables: dict[str, Settings] = {f"polls[{i}].": t for i, t in enumerate(self.polls, 1)}
        tables |= {f"toplines[{i}].": t for i, t in enumerate(self.toplines, 1)}
        tables |= {f"recodes.{name}.": recode for name, recode in self.recodes.items()}
        for prefix, table in (tables | {"": self}).items():
            if self.format_version == 1 and (newer := table.model_fields_set & _SINCE_FORMAT_2):
                raise ValueError(f"{prefix}{min(newer)}: needs format_version = 2")
        if not (self.toplines or self.polls):
            raise ValueError("toplines, polls: one of them is required")
        if (self.populations or self.covariate_sets) and not self.polls:
            raise ValueError("polls: populations and covariate_sets need polls with respondents")
        return self
