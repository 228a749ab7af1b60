"""The measured questions as one `Adjustment`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pollbench.user_data.adjust import omissions
from pollbench.user_data.adjust.adjustment import About, Adjustment, Banner
from pollbench.user_data.adjust.columns import as_frame, labels
from pollbench.user_data.adjust.crosstabs import DIFFERENCES, FIGURES
from pollbench.user_data.adjust.inputs import Files, Inputs
from pollbench.user_data.adjust.measured import Measured
from pollbench.user_data.adjust.race import SEATS
from pollbench.user_data.adjust.tabulator import Tabulator
from pollbench.user_data.adjust.waves import CHANGES
from pollbench.user_data.files.sheet import listing
from pollbench.user_data.findings import BAND, CELL, CONTRASTS, REFUSALS, WINNERS
from pollbench.user_data.tables.filters import with_labels

_ROLES = ("sample", "among", "base_weight", "published_weight", "turnout", "stratum", "cluster")


def assembled(
    files: Files,
    inputs: Inputs,
    questions: Sequence[Measured],
    weights: pd.DataFrame,
    margins: pd.DataFrame,
    notes: Sequence[str],
    tabulator: Tabulator,
) -> Adjustment:
    """`weights` has a line for each row of the poll. The `notes` go last."""

    def table(name: str, columns: list[str] | None) -> pd.DataFrame:
        rows = [row for question in questions for row in question.rows.get(name, ())]
        return pd.DataFrame(rows, columns=columns)

    def by_question(name: str, columns: list[str]) -> pd.DataFrame:
        """A table with all its rows' columns, and the question if there are several."""
        rows = table(name, None)
        if questions[1:]:
            names = [q.headline.question for q in questions for _ in q.rows[name]]
            rows = rows.assign(question=pd.Series(names, dtype=str))
        return rows.reindex(columns=list(dict.fromkeys([*columns, *rows.columns])))

    def gathered(name: str, columns: list[str]) -> pd.DataFrame:
        return as_frame((part for q in questions for part in getattr(q.tables, name)), columns)

    headlines = {question.headline.question: question.headline for question in questions}
    estimates, means = _marked(gathered("estimates", FIGURES)), gathered("means", FIGURES)
    contrasts = gathered("contrasts", [*CONTRASTS, *CELL])
    if inputs.waves:
        quoted = {name: headline.wave for name, headline in headlines.items()}
        for rows in (estimates, means):
            of_waves = rows["by"] == inputs.waves.name
            rows["wave"] = rows["group"].where(of_waves, rows["question"].map(quoted))
    several_cells = bool(questions[1:] or inputs.groups or inputs.waves)
    return Adjustment(
        headlines=headlines,
        vote=questions[0].headline.question if inputs.settings.vote else None,
        contenders=tuple(dict.fromkeys(name for q in questions for name in q.contenders)),
        about=_about(files, inputs, questions),
        estimates=estimates,
        means=means.drop(columns=BAND),
        differences=gathered("differences", DIFFERENCES),
        contrasts=contrasts if several_cells else contrasts[CONTRASTS],
        winners=table("winners", WINNERS),
        seats=table("seats", SEATS),
        changes=table("changes", [*CHANGES, "area"] if inputs.places.areas[1:] else CHANGES),
        not_applicable=by_question("not_applicable", REFUSALS),
        left_out=_left_out(inputs, questions, weights),
        margins=margins,
        weights=weights,
        sensitivity=tuple(one for question in questions for one in question.sensitivity),
        diagnostics=by_question("diagnostics", ["area", "estimator"]),
        notes=(*omissions.on_inputs(inputs), *_notes(inputs, questions), *notes),
        among=inputs.settings.among,
        _tabulator=tabulator,
    )


def _marked(estimates: pd.DataFrame) -> pd.DataFrame:
    """An estimator that makes no weights has a thin base where any in its cell has one."""
    thin = estimates.groupby(["area", *CELL])["thin"].transform("any")
    marks = estimates["thin"].where(estimates["effective_n"].notna(), thin)
    return estimates.assign(thin=marks.astype(bool), n=estimates["n"].astype(int))


def _about(files: Files, inputs: Inputs, questions: Sequence[Measured]) -> About:
    settings, excluded = inputs.settings, {q.headline.question: q.excluded for q in questions}
    columns = {role: getattr(settings, role) for role in _ROLES if getattr(settings, role)}
    for role in columns.keys() & {"sample", "among"}:
        columns[role] = with_labels(files.poll, columns[role])
    banners = [inputs.waves, *inputs.groups] if inputs.waves else inputs.groups
    return About(
        questions={q.question.name: q.question.wording for q in questions},
        remarks={q.question.name: q.question.remark for q in questions},
        banners={by.name: Banner(by.wording, tuple(by.levels)) for by in banners},
        interviews=len(inputs.interviews.rows),
        fieldwork=files.fieldwork,
        sampling=settings.sampling,
        targets=tuple(Path(part.name).name for part in files.populations),
        variables=tuple(variable.name for variable in inputs.interviews.table.covariates),
        excluded=excluded,
        columns=columns | ({"wave": inputs.waves.name} if inputs.waves else {}),
        previous=Path(files.previous.name).name if files.previous else None,
        seats=settings.seats,
        threshold=settings.threshold,
        title=settings.title,
    )


def _left_out(inputs: Inputs, questions: Sequence[Measured], weights: pd.DataFrame) -> pd.DataFrame:
    """The rows that are not in the sample, which have no question, and those not in a headline."""
    parts = [("", inputs.interviews.unsampled)]
    parts += [(q.headline.question, part) for q in questions for part in q.left_out]
    reasons = pd.DataFrame(
        {
            "question": np.repeat(labels(name for name, _ in parts), [len(p) for _, p in parts]),
            "row": np.concatenate([part.index for _, part in parts]),
            "reason": np.concatenate([part.to_numpy(object) for _, part in parts]),
        }
    )
    weighted = reasons["question"] != ""
    if not weights.columns.drop("row").empty:
        by_row = weights.set_index("row").notna().any(axis=1)
        weighted &= reasons["row"].map(by_row)
    columns = ["row", "reason", "weighted", *(["question"] if questions[1:] else [])]
    rows = reasons.assign(weighted=weighted)[columns].astype({"row": int, "reason": str})
    return rows.sort_values("row", kind="stable", ignore_index=True)


def _notes(inputs: Inputs, questions: Sequence[Measured]) -> Iterator[str]:
    """Each note once, with the questions that it is of, unless that is all of them."""
    measured, holders = [q.headline.question for q in questions], dict[str, list[str]]()
    for name, question in zip(measured, questions, strict=True):
        for note in question.notes:
            holders.setdefault(note, []).append(name)
    names = dict.fromkeys(question.name for question in inputs.interviews.questions)
    if unasked := [name for name in names if name not in measured]:
        yield f"No headline for {listing('question', unasked)}: fewer than two are in the shares"
    for note, some in holders.items():
        yield note if len(some) == len(measured) else f"{note} ({listing('question', some)})"
