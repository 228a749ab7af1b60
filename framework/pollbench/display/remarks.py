"""Lines on what went wrong or was left out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from pollbench.display.wording import count, in_words
from pollbench.results.results import Results

if TYPE_CHECKING:
    from pollbench.user_data.adjust.adjustment import Adjustment
    from pollbench.user_data.averaging import Averages

_FEW_REASONS = 2
# Of more questions than this, a terminal gives only the headlines.
QUESTIONS_IN_FULL = 3


def run_problems(results: Results) -> Iterator[str]:
    """The broken plugins, the twin urns that could not be drawn, and the crashes."""
    for name, error in results.info["broken_plugins"].items():
        yield f"The plugin {name} is broken and was left out: {error}"
    for name, reason in results.info["no_twin"].items():
        yield f"No twin urn for {name}: {reason}"
    for failure in results.failures:
        yield f"Failed: {failure}"


def after_the_vote(results: Results) -> Iterator[str]:
    """A warning of the benchmarks whose polls were taken once the result was known, if any."""
    rows = results.estimates[["benchmark", "urn", "date", "election"]]
    late = rows.loc[~rows["urn"] & (rows["date"] > rows["election"]), "benchmark"]
    if names := list(late.unique()):
        verb = "was" if len(names) == 1 else "were"
        yield f"Caution: {in_words(names, len(names))} {verb} polled after the vote."


def poll_remarks(analysis: "Adjustment | Averages") -> Iterator[str]:
    """The rows left out, the estimators that do not apply, and the notes, each in brief."""
    yield from _left_out(analysis.left_out)
    yield from _not_applicable(analysis)
    yield from analysis.notes


def _left_out(left_out: pd.DataFrame) -> Iterator[str]:
    # Imported here, since a run has no need of the file readers.
    from pollbench.user_data.files.sheet import listing

    if "question" in left_out:
        parts = left_out.drop(columns="question").groupby(left_out["question"], sort=False)
        questions = list(filter(None, parts.groups))
        many = len(questions) > QUESTIONS_IN_FULL
        for question, part in parts:
            if not question:
                yield from _left_out(part)
            elif not many:
                yield from (f"{question}: {line}" for line in _left_out(part))
        if many:
            yield (
                f"Some interviews are left out of the shares of {len(questions):,} questions. "
                "--table left-out has the rows and the reasons"
            )
        return
    weighted = left_out.get("weighted", pd.Series(False, left_out.index)).astype(bool)
    for verb, kept in (("Left out", False), ("Weighted, but left out of the shares", True)):
        rows = left_out[weighted == kept]
        reasons = rows["reason"].value_counts()
        if len(reasons) <= _FEW_REASONS:
            for reason, part in rows.groupby("reason", sort=False):
                yield f"{verb}: {len(part):,} ({reason}): {listing('row', part['row'])}"
        else:
            most = [f"{number:,} ({reason})" for reason, number in reasons.head(5).items()]
            most += [f"{reasons[5:].sum():,} for other reasons"] if len(reasons) > 5 else []
            yield f"{verb}: {', '.join(most)}. --table left-out has the rows"


def _not_applicable(analysis: "Adjustment | Averages") -> Iterator[str]:
    """The reason of each estimator that failed, or that was wanted and does not apply."""
    refusals = analysis.not_applicable
    areas = pd.concat([analysis.estimates["area"], refusals["area"]]).nunique()
    lines: dict[tuple[str, str, str], list[str]] = {}
    for (label, status), every in refusals.groupby(["estimator", "status"], sort=False):
        rows = every.drop_duplicates("area")
        first = rows["area"].iloc[0]
        place = first if len(rows) == 1 else count(len(rows), "area")
        where = "" if len(rows) == areas else f" in {place}"
        if "question" in every:
            where += f" for {in_words(list(every['question'].unique()))}"
        alike = len(rows) == 1 or (len(rows) == areas and rows["reason"].nunique() == 1)
        reason = ("" if alike else f"in {first}, ") + rows["reason"].iloc[0]
        verb = "Failed" if status == "failed" else "Not applicable"
        lines.setdefault((verb, where, reason), []).append(str(label))
    for (verb, where, reason), labels in lines.items():
        yield f"{verb}: {', '.join(labels)}{where}: {reason}"
