"""The fields of a `Sketch`, which are all that is needed to build its world."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt

Kind = Literal["cells", "margins", "records", "moments"]
Covariate = Literal["sex", "age", "income", "past_vote"]
Weights = Literal["none", "mild", "wide", "extreme"]


class SketchFields(BaseModel, frozen=True, extra="forbid"):
    """The docstring of `Sketch` explains each field."""

    options: Annotated[int, Field(ge=2, le=5)] = 2
    areas: Annotated[int, Field(ge=1, le=99)] = 1
    nation: bool = False
    sizes: tuple[PositiveInt, ...] = (200,)
    toplines: bool = False
    same_day: bool = False
    weights: Weights = "none"
    covariates: Annotated[tuple[Covariate, ...], Field(min_length=1)] = ("sex",)
    population: Kind = "cells"
    history: Annotated[int, Field(ge=0, le=10)] = 0
    predictors: bool = False
    unanimous: bool = False
    empty_category: bool = False
    missing_values: bool = False
    non_voters: bool = False
    absent_option: bool = False
    unpolled_area: bool = False
    empty_area: bool = False
    sample: Literal["skewed", "random", "representative", "selected", "designed"] = "skewed"
    seed: int = 0
    replicate: int = 0
