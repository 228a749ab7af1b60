"""What an adjustment left out or did not use, so that nothing goes in silence."""

from collections.abc import Collection, Iterator

from pollbench.core.parts.sample import KEPT, LEFT_OUT
from pollbench.plugin.base import Estimator, within, wrapped_in
from pollbench.user_data import defaults
from pollbench.user_data.adjust.adjustment import Headline
from pollbench.user_data.adjust.inputs import Inputs
from pollbench.user_data.adjust.waves import Wave
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.line_up import SideBySide
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.populations.targets import WHOLE_AREA
from pollbench.user_data.tables.waves import WAVE


def on_inputs(inputs: Inputs) -> Iterator[str]:
    """The notes that hold for every question."""
    settings, places, sheet = inputs.settings, inputs.places, inputs.interviews.sheet
    yield from inputs.notes
    uses: dict[str, Collection[str]] = {
        "Area predictors": places.predictors,
        "Wider places": places.nesting,
        "Not used, as neither numbers nor wider places": places.names,
    }
    yield from (f"{use}: {', '.join(names)}" for use, names in uses.items() if names)
    lacking = {by.name: int((by.codes < 0).sum()) for by in inputs.groups}
    if counts := [f"{count:,} missing {name}" for name, count in lacking.items() if count]:
        yield f"In the whole sample and in no group: {', '.join(counts)}"
    unused = [column for column in sheet.columns if "weight" in key(column)]
    if unused and not (settings.base_weight or settings.published_weight):
        yield (
            f"{sheet.name}: not used: {listing('column', map(repr, unused))}. Name design weights "
            "with --base-weight, or final ones with --published-weight"
        )
    column = None if settings.wave else sheet.find(WAVE)
    if column and (count := sheet.cells[column].nunique()) > 1:
        yield f"{sheet.name}: its {count:,} waves are one sample. --wave {column} takes them apart"
    if inputs.previous and not (settings.vote or settings.past_vote):
        yield (
            f"No headline leans on {inputs.previous.name}. If an election will answer a question, "
            "give that one as --vote"
        )


def on_question(inputs: Inputs, wave: Wave, side: SideBySide, headline: Headline) -> list[str]:
    """The notes of one question, with those that its answers carry."""
    labels = headline.unwidened(side.estimators)
    notes = [*_on_missing_covariates(wave, side, labels), *_on_unused(inputs, side, headline)]
    if inputs.targets:
        notes += _on_unpolled(side)
    if side.task.is_vote and inputs.previous:
        notes += inputs.previous.notes_on(side.task.options)
        if not side.task.history and inputs.previous.history(side.task.options):
            notes.append(
                "There is no forecast, since the previous result is everybody's and the shares are "
                "of one group. For likely voters, give --turnout in place of --among"
            )
    return [*notes, *side.notes()]


def _on_missing_covariates(wave: Wave, side: SideBySide, labels: list[str]) -> Iterator[str]:
    def having(diagnostic: str) -> list[str]:
        return [label for label in labels if side.reports(label, diagnostic)]

    table = wave.interviews.table
    rows = wave.interviews.rows[~table.complete()]
    if rows.empty:
        return
    names = [v.name for v in table.covariates if not table.known(v.name).all()]
    note = f"Missing {' or '.join(names)}: {len(rows):,}: {listing('row', rows)}"
    for verb, diagnostic in (("Weighted", KEPT), (f"All {len(rows):,} left out", LEFT_OUT)):
        if users := having(diagnostic):
            note += f". {verb} by {', '.join(users)}"
    if users := having("margins_met_among"):
        note += f". They cannot help to meet these margins, so {users[0]} meets them in the rest"
    yield note


def _on_unused(inputs: Inputs, side: SideBySide, headline: Headline) -> Iterator[str]:
    """Say who ignores the base weights, and if the headline ignores the targets."""
    if inputs.settings.base_weight:
        answering = [n for n in headline.unwidened(side.estimators) if side.answered(n)]
        parts = {label: within(side.estimators[label], Estimator) for label in answering}
        if others := [n for n in answering if not any(e.uses_base_weights for e in parts[n])]:
            yield f"Not known to use base weights: {', '.join(others)}"
    estimator = side.estimators[headline.estimator]
    if inputs.targets and not estimator.needs_source:
        wrapper = wrapped_in(estimator) or estimator
        can_wrap = "of" in type(wrapper).model_fields
        hint = f". {wrapper.name}:of={defaults.WEIGHTING} uses them" if can_wrap else ""
        yield f"{headline.estimator} uses no targets{hint}"


def _on_unpolled(side: SideBySide) -> Iterator[str]:
    sizes, polled = side.task.sizes, side.task.polls[0].interviews.present("area")
    if unpolled := [area for area in sizes if area not in polled]:
        part = sum(sizes[area] for area in unpolled) / sum(sizes.values())
        yield (
            f"There is no interview in {listing('area', unpolled)}, with {part:.1%} of the people. "
            f"In the weights for {WHOLE_AREA!r}, the other areas stand in"
        )
