"""A user's file of interviews as a poll, with every row that is left out and why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.core.poll import ABSTAINING, NOT_VOTING, UNDECIDED, Poll
from pollbench.core.sampling import CLUSTER, STRATUM
from pollbench.core.table import Variable
from pollbench.user_data.files.limits import require_within
from pollbench.user_data.files.sheet import Sheet, each, listing
from pollbench.user_data.spelling import BLANKS, heading, key
from pollbench.user_data.tables.filters import level_named, rows_meeting
from pollbench.user_data.tables.footers import require_no_footer
from pollbench.user_data.tables.matching import covariate_column, match_levels
from pollbench.user_data.tables.past_vote import Recalled
from pollbench.user_data.tables.populations.untargeted import NO_TARGET
from pollbench.user_data.tables.recodes import Recodes


@dataclass(frozen=True, kw_only=True)
class InterviewLayout:
    """Which of a file's columns say what, and which rows and answers count.

    The rows that meet the filter `sample` stand for the population, and the shares are of those
    of them that meet `among` and name an option. A poll `in_archive` forecasts an election. It has
    the archive's options even if nobody named one, and any other answer is an undecided voter's
    unless it is one of `not_voting`. `past_vote` is matched to the `parties`. `untargeted` has the
    areas in which a variable is not read.
    """

    outcome: str
    options: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    not_voting: Sequence[str] = ()
    sample: str | None = None
    among: str | None = None
    area: str | None = None
    base_weight: str | None = None
    published_weight: str | None = None
    turnout: str | None = None
    stratum: str | None = None
    cluster: str | None = None
    past_vote: str | None = None
    parties: Collection[str] = ()
    untargeted: Mapping[str, Collection[str]] = field(default_factory=dict)
    in_archive: bool = False


@dataclass(frozen=True)
class Interviews:
    """The sample's rows, by row number, in the columns that `Poll.from_frame` reads.

    `left_out` has the `row` and `reason` of every row that is in no share. Those in the sample are
    `weighted` with the rest, since the population holds such people too. `reported` marks the
    rows that meet `among`.
    """

    frame: pd.DataFrame
    options: tuple[str, ...]
    variables: Sequence[Variable]
    left_out: pd.DataFrame
    reported: "pd.Series[bool]"
    notes: Sequence[str]

    def poll(self, area: str, end: date, start: date | None = None, pollster: str = "") -> Poll:
        return Poll.from_frame(
            self.frame,
            self.options,
            self.variables,
            area=area,
            end=end,
            start=start,
            pollster=pollster,
            outside=sorted(set(self.frame["vote"].unique()) - set(self.options), reverse=True),
        )

    def lacking(self) -> "pd.Series[str]":
        """For each row that lacks a covariate, the first that it lacks."""
        gaps = self.frame[[variable.name for variable in self.variables]].isna()
        return gaps[gaps.any(axis=1)].idxmax(axis=1).astype(str)


def read_interviews(
    sheet: Sheet,
    layout: InterviewLayout,
    recodes: Recodes,
    variables: Sequence[Variable],
    source: str,
    areas: Sequence[str] = (),
) -> Interviews:
    """A sheet's interviews, coded in the `variables` and `areas` of the file named `source`."""
    outcome, area = sheet.column(layout.outcome), layout.area and sheet.column(layout.area)
    require_no_footer(sheet, outcome)
    sheet = sheet.as_answers(outcome, [*layout.options, *layout.leave_out, *layout.not_voting])
    reasons = pd.Series("", sheet.cells.index, dtype=object)

    def leave(rows: "pd.Series[bool]", reason: "str | pd.Series[str]") -> Sheet:
        """Leave these rows out, unless they already are, and return the rest."""
        rows = rows.reindex(reasons.index, fill_value=False) & (reasons == "")
        reasons.mask(rows, reason, inplace=True)
        if not (reasons == "").any():
            last = reasons[rows].iloc[0]
            raise InputError(f"{sheet.name}: no row is left. The last were left out as: {last}")
        return sheet.take(reasons == "")

    def read(variable: Variable, column: str) -> pd.Series:
        if sheet.column(column) == outcome:
            raise InputError(f"{sheet.name}: {outcome!r} is the outcome, so it is no covariate")
        if not (places := layout.untargeted.get(variable.name)) or "area" not in columns:
            return match_levels(sample, sheet.column(column), variable, recodes, source)
        targeted = sample.take(~columns["area"][sample.cells.index].isin(list(places)))
        levels = match_levels(targeted, sheet.column(column), variable, recodes, source)
        return levels.reindex(sample.cells.index, fill_value=NO_TARGET)

    # Who is in the sample never depends on the question, so neither do the weights.
    sample, columns, notes = sheet, dict[str, pd.Series](), list[str]()
    if layout.sample:
        sampled = rows_meeting(sheet, layout.sample, recodes, area)
        sample = leave(~sampled, f"does not meet {layout.sample}")
    if layout.area:
        columns["area"] = read(Variable("area", tuple(areas)), layout.area)
        sample = leave(columns["area"].isna(), "missing area")
    if layout.base_weight:
        columns["base_weight"] = _weights(sample, sheet.column(layout.base_weight))
        sample = leave(columns["base_weight"] == 0, "a base weight of 0")
    for variable in variables:
        column = covariate_column(sheet, variable.name, recodes, source)
        columns[variable.name] = read(variable, column)
    if layout.past_vote:
        if (column := sheet.column(layout.past_vote)) == outcome:
            raise InputError(f"{sheet.name}: {outcome!r} is the outcome, so it is no past vote")
        recalled = Recalled.read(sample, column, recodes, layout.parties)
        columns[PAST_VOTE], notes = recalled.party, [*recalled.notes()]
        variables = [*variables, Variable(PAST_VOTE, tuple(sorted(set(recalled.party))))]
    for variable, given in ((STRATUM, layout.stratum), (CLUSTER, layout.cluster)):
        if given:
            columns[variable.name] = _units(sample, sheet.column(given), recodes)
    notes += _on_lone_clusters(sample, columns, layout)
    rows = sample.cells.index
    frame = pd.DataFrame({name: values[rows] for name, values in columns.items()}, rows)

    votes, options, abstentions = read_answers(sample, layout, recodes)
    named = votes.isin(options)
    blank = ~named & each(key, votes).isin(BLANKS)
    # To every estimator, one who is not voting is in the population and in no share.
    undecided = ~(named | blank | votes.isin(abstentions)) & layout.in_archive
    reported = pd.Series(True, rows)
    if layout.among:
        reported = rows_meeting(sample, layout.among, recodes, area)
        leave(~reported, f"not among {layout.among}")
    said = ("answered " + votes[~named]).mask(blank, f"missing {outcome}")
    if layout.in_archive:
        taken_as = undecided[~named].map({True: UNDECIDED, False: NOT_VOTING})
        said += ", taken as " + taken_as.astype(object)
    leave(~named, said)
    counted = reasons[frame.index] == ""
    no_choice = f"({UNDECIDED})" if UNDECIDED in options else UNDECIDED
    no_vote = ABSTAINING[NOT_VOTING in options]
    frame["vote"] = votes.mask(~counted, no_vote).mask(undecided & reported, no_choice)
    if layout.turnout:
        frame["turnout"] = _chances(sample, sheet.column(layout.turnout), recodes, counted)
    if layout.published_weight:
        # Pollsters often give no weight to those whom they did not ask, or could not weight.
        needed = counted & frame.notna().all(axis=1)
        frame["weight"] = _weights(sample, sheet.column(layout.published_weight), ~needed)
        frame["weight"] *= frame.get("turnout", 1)

    reasons = reasons[reasons != ""]
    left_out = pd.DataFrame(
        {"row": reasons.index, "reason": list(reasons), "weighted": reasons.index.isin(frame.index)}
    )
    return Interviews(frame, options, variables, left_out, reported, notes)


def read_answers(
    sheet: Sheet, layout: InterviewLayout, recodes: Recodes
) -> tuple["pd.Series[str]", tuple[str, ...], list[str]]:
    """The sample's answers, the options, and the answers of those who will not vote."""
    outcome = sheet.column(layout.outcome)
    votes = recodes.levels(outcome, sheet, outcome)
    if layout.in_archive:
        chosen, codes = list(layout.options), sheet.codes(outcome)
        spelt = {key(codes.get(key(option), option)): option for option in chosen}
        votes = each(lambda answer: spelt.get(key(answer), answer), votes)
    else:
        chosen = [_answer(sheet, outcome, votes, option) for option in layout.options]
    unwanted = [_answer(sheet, outcome, votes, answer) for answer in layout.leave_out]
    abstentions = [_answer(sheet, outcome, votes, answer) for answer in layout.not_voting]
    if both := [answer for answer in abstentions if answer in chosen]:
        raise InputError(f"{sheet.name}: {both[0]!r} is an option, so it cannot be in not_voting")
    found = votes.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    answers = [answer for answer in found if answer in chosen or key(answer) not in BLANKS]
    options = tuple(dict.fromkeys(a for a in chosen or answers if a not in unwanted))
    require_within("options", len(options), f"{sheet.name}: column {outcome!r}")
    if len(options) < 2 or len({*answers} & {*options}) < (2 if layout.in_archive else 1):
        raise InputError(
            f"{sheet.name}: column {outcome!r} needs two or more options. The options are "
            f"{list(options)}, and the rows that are kept have {answers[:10]}"
        )
    return votes, options, abstentions + [a for a in answers if heading(a) == heading(NOT_VOTING)]


def _answer(sheet: Sheet, outcome: str, votes: pd.Series, given: object) -> str:
    recoded = {key(vote): vote for vote in votes.unique()}
    return str(recoded.get(key(given)) or level_named(sheet, outcome, given))


def _weights(sheet: Sheet, column: str, optional: "pd.Series[bool] | bool" = False) -> pd.Series:
    """Weights of 0 or more. In the rows where they are `optional`, a blank is 0."""
    weights = sheet.numbers(column)
    weights = weights.mask(weights.isna() & optional, 0)
    sheet.require(column, weights >= 0, "where a weight of 0 or more is needed")
    if not weights.any():
        rows = listing("row", weights.index)
        raise InputError(f"{sheet.name}: column {column!r} is 0 in every row ({rows})")
    return weights


def _chances(sheet: Sheet, column: str, recodes: Recodes, needed: "pd.Series[bool]") -> pd.Series:
    """Chances from 0 to 1, after any recodes. In the rows that are not `needed`, a blank is 0."""
    if span := recodes.of(column).range:
        chances = (recodes.numbers(column, sheet, column) - span[0]) / (span[1] - span[0])
    elif recodes.named(column):
        recoded = recodes.levels(column, sheet, column).to_frame(column)
        chances = Sheet(sheet.name, recoded).numbers(column)
    else:
        chances = sheet.numbers(column)
    chances = chances.mask(chances.isna() & ~needed, 0)
    problem = (
        "where a chance from 0 to 1 is needed. For a scale, add to the recodes: "
        f"[{column}] numeric = true, and range = [LOWEST, HIGHEST]"
    )
    sheet.require(column, chances.between(0, 1), problem)
    if not chances[needed].any():
        raise InputError(f"{sheet.name}: column {column!r} is 0 for all who named an option")
    return chances


def _units(sheet: Sheet, column: str, recodes: Recodes) -> pd.Series:
    """A number for each stratum or cluster."""
    names = recodes.levels(column, sheet, column)
    sheet.require(column, names != "", "where the name of a stratum or cluster is needed")
    return pd.Series(pd.factorize(names, sort=True)[0], names.index, dtype=float)


def _on_lone_clusters(
    sheet: Sheet, columns: Mapping[str, pd.Series], layout: InterviewLayout
) -> list[str]:
    clusters = columns.get(CLUSTER.name, sheet.cells.index.to_series())
    sizes = clusters.groupby(columns.get(STRATUM.name, 0 * clusters)).nunique()
    if layout.cluster and sizes.sum() < 2:
        raise InputError(f"{sheet.name}: column {layout.cluster!r} has only one cluster")
    if not (lone := int((sizes == 1).sum())):
        return []
    unit = "cluster" if layout.cluster else "interview"
    return [
        f"{lone:,} of the {len(sizes):,} strata have one {unit}. Each of those is set against the "
        "whole sample, which errs toward a larger standard error"
    ]
