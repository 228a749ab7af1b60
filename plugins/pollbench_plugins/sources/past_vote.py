"""Any frame, with each cell split by how its people voted last time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pollbench import (
    NOT_VOTING,
    PAST_VOTE,
    Cells,
    Floats,
    NotApplicable,
    Poll,
    Population,
    Request,
    Source,
    Variable,
    shift_to_result,
)
from pollbench_plugins.models.imputation import impute, matched_task


class PastVote(Source):
    """The frame `of`, with past vote modelled on the poll and raked to the official result."""

    name = "past-vote"
    needs = (PAST_VOTE,)
    variants = ("of=acs-voters", "of=gb-census", "of=us-census")
    of: Source

    def population(self, request: Request) -> Population:
        previous = next((e for e in reversed(request.history) if e.electorate), None)
        if previous is None:
            raise NotApplicable("no earlier election counts its electorate by past vote")
        (past,) = (variable for variable in request.variables if variable.name == PAST_VOTE)
        if not (others := [variable for variable in request.variables if variable != past]):
            raise NotApplicable(f"needs a covariate besides {PAST_VOTE}")
        frame = self.of.population(replace(request, variables=others))
        surveys = [poll for poll in request.polls if poll.has_respondents]
        polls = [_recalled(poll, past, others, frame.voters) for poll in surveys]
        cells, chances = impute(matched_task(request, polls, frame))

        blocks = []
        for code in np.unique(cells["area"]):
            area, rows = cells.variables["area"].levels[code], cells["area"] == code
            if area not in previous.electorate:
                raise NotApplicable(f"the election of {previous.date} has no electorate for {area}")
            counts, result = cells["count"][rows], previous.electorate[area]
            split = _raked(chances[rows], counts, result, past, frame.voters)
            blocks.append((np.flatnonzero(rows), counts[:, None] * split))
        rows, counts = (np.concatenate(part) for part in zip(*blocks, strict=True))
        cell, level = np.nonzero(counts)
        table = cells.take(rows[cell]).assign(past, level)
        return Cells(
            table.assign(Variable("count"), counts[cell, level]),
            election=max(previous.date, frame.election or previous.date),
            voters=frame.voters,
        )


def _recalled(poll: Poll, past: Variable, others: list[Variable], voters: bool) -> Poll:
    """The poll with past vote as its answer, among the people whom the frame describes."""
    table = poll.interviews
    table = table.take(table.known(PAST_VOTE) & ((poll.turnout() > 0) | (not voters)))
    # The levels are numbered, so that not voting last time is modelled as an ordinary answer.
    answers = Variable("vote", tuple(map(str, range(len(past.levels)))))
    table = table.select(["area", *(v.name for v in others)]).assign(answers, table[PAST_VOTE])
    return Poll.from_table(table, area=poll.area, end=poll.end)


def _raked(
    chances: Floats, counts: Floats, result: Mapping[str, float], past: Variable, voters: bool
) -> Floats:
    """One area's chances of each past vote, moved to its official result."""
    if unknown := sorted(set(result) - set(past.levels)):
        raise NotApplicable(f"the poll's {PAST_VOTE} has no level {unknown[0]!r}")
    target = np.array([result.get(level, 0.0) for level in past.levels])
    if NOT_VOTING in past.levels and (voters or NOT_VOTING not in result):
        # No official count says how many of today's voters sat out, so the poll's figure stands.
        column = past.levels.index(NOT_VOTING)
        sat_out, target[column] = np.average(chances[:, column], weights=counts), 0
        target *= (1 - sat_out) / target.sum()
        target[column] = sat_out
    return shift_to_result(chances, counts, target)
