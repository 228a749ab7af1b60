"""What an adjustment left out or did not use, so that nothing goes in silence."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from pollbench.core.errors import InputError
from pollbench.core.parts.sample import KEPT, LEFT_OUT
from pollbench.plugin.base import wrapped_in
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.line_up import LineUp
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.interviews import InterviewLayout, Interviews
from pollbench.user_data.tables.places import Places
from pollbench.user_data.tables.questions import Coded


def _having(line_up: LineUp, diagnostic: str) -> list[str]:
    return [
        label
        for label in line_up.answers
        if any(answer.diagnostics.get(diagnostic) for answer in line_up.answered(label).values())
    ]


def left_out(
    interviews: Interviews, weights: pd.DataFrame, line_up: LineUp, lead: str
) -> pd.DataFrame:
    """The rows in no share of the lead's, which may leave out any that lack a covariate."""
    if lead not in _having(line_up, LEFT_OUT):
        return interviews.left_out
    lacking = interviews.lacking()
    reasons = ("missing " + lacking).rename_axis("row").reset_index(name="reason")
    dropped = reasons.assign(weighted=weights.loc[lacking.index].notna().any(axis=1).to_numpy())
    rows = pd.concat([dropped, interviews.left_out]).drop_duplicates("row")
    return rows.sort_values("row", ignore_index=True)


def on_missing_covariates(interviews: Interviews, line_up: LineUp) -> Iterator[str]:
    if (lacking := interviews.lacking()).empty:
        return
    names = [v.name for v in interviews.variables if interviews.frame[v.name].isna().any()]
    note = f"Missing {' or '.join(names)}: {len(lacking):,}: {listing('row', lacking.index)}"
    for verb, diagnostic in (("Weighted", KEPT), (f"All {len(lacking):,} left out", LEFT_OUT)):
        if labels := _having(line_up, diagnostic):
            note += f". {verb} by {', '.join(labels)}"
    if labels := _having(line_up, "margins_met_among"):
        note += f". They cannot help to meet these margins, so {labels[0]} meets them in the rest"
    yield note


def on_weight_columns(sheet: Sheet, layout: InterviewLayout, line_up: LineUp) -> Iterator[str]:
    unused = [column for column in sheet.columns if "weight" in key(column)]
    if layout.base_weight:
        users = [name for name, e in line_up.installed.items() if e.uses_base_weights]
        yield f"Only {', '.join(users)} are known to use base weights"
    elif unused and not layout.published_weight:
        yield (
            f"{sheet.name}: not used: {listing('column', map(repr, unused))}. Name design weights "
            "with --base-weight, or final ones with --published-weight"
        )


def on_groups(columns: Sequence[Coded]) -> Iterator[str]:
    lacking = {by.name: int((by.codes < 0).sum()) for by in columns}
    if counts := [f"{count:,} missing {name}" for name, count in lacking.items() if count]:
        yield f"In the whole sample and in no group: {', '.join(counts)}"


def on_places(places: Places) -> Iterator[str]:
    uses: dict[str, Collection[str]] = {
        "Area predictors": places.predictors,
        "Wider places": places.nesting,
        "Not used, as neither numbers nor wider places": places.names,
    }
    yield from (f"{use}: {', '.join(names)}" for use, names in uses.items() if names)


def on_unadjusted(layout: InterviewLayout, line_up: LineUp, lead: str) -> Iterator[str]:
    """Say if the lead is partly the poll as it stands. With turnout or base weights, refuse it."""
    answers = line_up.answered(lead).items()
    areas = [area for area, answer in answers if answer.diagnostics.get("adjustments") == 0]
    problem = f"{lead} starts from the unweighted poll in {listing('area', areas)}"
    if areas and (column := layout.turnout or layout.base_weight):
        raise InputError(f"{problem}, which ignores {column!r}. Use -e mrp, or merge thin levels")
    if areas:
        yield problem
    estimator = line_up.estimators[lead]
    if not estimator.needs_source and all(
        answer.weights is None and "adjustments" not in answer.diagnostics for _, answer in answers
    ):
        name = wrapped_in(estimator) or estimator
        hint = f". {name.name}:of=raking uses them" if "of" in type(name).model_fields else ""
        yield f"{lead} takes the poll as it stands, with no targets, weights or turnout{hint}"
