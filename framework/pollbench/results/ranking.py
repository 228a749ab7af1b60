"""The leaderboard's ranks and their uncertainty. An entry that skips an area has no rank."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pollbench.core.errors import require_known
from pollbench.core.intervals import Z95
from pollbench.core.table import Floats
from pollbench.results import summary
from pollbench.results.summary import BEST, ENTRY, MEANS, OF_DRAWS, URN_FIGURES, URN_MEANS, Entry
from pollbench.results.uncertainty import Loss, Versions, share_interval


def _off_nominal(coverage: Any) -> Any:
    return np.abs(coverage - 0.95)


# How far each column's value is from the best possible.
LOSSES: dict[str, Loss] = {
    **dict.fromkeys(["score", "mae", "pseudo_rmse", "width", "failed", *OF_DRAWS], np.positive),
    **dict.fromkeys(["pbr", "called", "answered"], np.negative),
    **dict.fromkeys(["coverage", "urn_coverage", "debiased_coverage"], _off_nominal),
    **dict.fromkeys(["bias", "empirical_sd", "mean_se"], np.abs),
}
_NEED_INTERVALS = {"score", "pseudo_rmse", "width", "mean_se"} | {
    n for n in LOSSES if "coverage" in n
}
_WHY_ABSENT = {
    "called": "winners are called only in areas that have seats",
    "pbr": "the unweighted poll left no error to remove",
    "urn_coverage": "no twin urn was drawn for it",
    "empirical_sd": "empirical_sd needs two or more replicates",
}
COLUMNS = [
    *["benchmark", "level", *ENTRY, "hindsight", "rank", "tied", "tested", "error_rank"],
    *["areas", "answered", "failed"],
    *["mae", "pbr", "pseudo_rmse", "coverage", "urn_coverage", "width", "score", "called"],
    *["gap", "gap_lower", "gap_upper", "intervals", "coverage_lower", "coverage_upper"],
    *["urn_coverage_mcse", "urn_intervals", "urn_asked"],
    *[column for name in URN_FIGURES for column in (name, f"{name}_mcse")],
    *[f"{name}_mcse" for name in URN_MEANS],
    *[*BEST, "urn", "reason", *OF_DRAWS, "extra_error"],
]


def usual_figure(urn: bool) -> str:
    """What ranks by default. On real elections a score would mostly reward a wide interval."""
    return "score" if urn else "mae"


def rank(estimates: pd.DataFrame, twins: pd.DataFrame, rank_by: str | None) -> pd.DataFrame:
    """A row for each benchmark, level and entry, best first by `rank_by` or the usual figure."""
    if rank_by is not None:
        require_known("column to rank by", LOSSES, rank_by)
    rows = []
    estimates = estimates[estimates["stands"]]
    for (benchmark, level), part in estimates.groupby(["benchmark", "level"], sort=False):
        twin = twins[(twins["benchmark"] == benchmark) & (twins["level"] == level)]
        figure = rank_by or usual_figure(part["urn"].iloc[0])
        rows += [{"benchmark": benchmark, "level": level} | e for e in _table(part, twin, figure)]
    counts = ["rank", "areas", "answered", "failed", "intervals", "urn_intervals", "urn_asked"]
    kinds = dict.fromkeys([*counts, "error_rank", *BEST], "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(kinds)


def places(losses: ArrayLike) -> Floats:
    """Each loss's place from 1, or NaN. The same figure reached by two routes shares one."""
    return np.asarray(pd.Series(np.asarray(losses, float)).round(10).rank(method="min"))


def _keys(entries: list[dict[str, Any]]) -> list[Entry]:
    return [tuple(entry[column] for column in ENTRY) for entry in entries]


def _table(estimates: pd.DataFrame, twins: pd.DataFrame, rank_by: str) -> list[dict[str, Any]]:
    """The rows of one benchmark and level: those ranked, those with hindsight, then the rest."""
    areas = summary.by_area(estimates)
    polled = areas[areas["unweighted_mae"].notna()]
    rows = estimates[estimates["unweighted"].notna()]
    by_key = _figures(estimates, polled, rows, twins)
    entries = list(by_key.values())
    missed = rows.loc[rows["status"] != "ok", [*ENTRY, "case", "area", "status", "reason"]]
    missed = missed.drop_duplicates([*ENTRY, "case", "area"])
    reasons = dict(summary.each_entry(missed.set_index(ENTRY)[["status", "reason"]]))
    for key, entry in by_key.items():
        entry["reason"] = _unranked(entry, reasons.get(key, {"status": (), "reason": ()}), rank_by)
    versions = Versions(polled, rows)
    _add_coverage_intervals([entry for entry in entries if entry["intervals"]], versions)
    whole = [entry for entry in entries if entry["answered"] == entry["areas"] > 0]
    if whole:
        compared = polled.merge(pd.DataFrame(whole, columns=[*ENTRY, "hindsight"]))
        for key, counts in summary.count_best(compared):
            by_key[key] |= counts
    ranked = []
    for hindsight in (False, True):
        rivals = [entry for entry in whole if entry["hindsight"] == hindsight]
        for entry, place in zip(rivals, places([e["mae"] for e in rivals]), strict=True):
            entry["error_rank"] = place
        ranked += _ranked([entry for entry in rivals if not entry["reason"]], rank_by, versions)
    rest = [entry for entry in entries if entry["reason"]]
    return ranked + sorted(rest, key=_order_without_rank)


class _Order(NamedTuple):
    """What orders the entries that have no rank, weightiest first."""

    unanswered: int
    hindsight: bool
    error_rank: int


def _order_without_rank(entry: dict[str, Any]) -> _Order:
    return _Order(
        unanswered=entry["areas"] - entry["answered"],
        hindsight=entry["hindsight"],
        error_rank=entry.get("error_rank", 0),
    )


def _figures(
    estimates: pd.DataFrame, polled: pd.DataFrame, rows: pd.DataFrame, twins: pd.DataFrame
) -> dict[Entry, dict[str, Any]]:
    """Each entry's figures, from the `polled` areas and the `rows` of estimates behind them."""
    facts = estimates.groupby(ENTRY)[["hindsight", "urn"]].any()
    failed = estimates[estimates["status"] == "failed"].drop_duplicates([*ENTRY, "case", "area"])
    facts = facts.assign(failed=failed.groupby(ENTRY).size().reindex(facts.index, fill_value=0))
    total = len(polled[["case", "area"]].drop_duplicates())
    facts = facts.assign(areas=total, answered=0, intervals=0, mae=np.nan, tied=False, tested=False)
    entries: list[dict[Any, Any]] = facts.reset_index().to_dict("records")
    by_key = dict(zip(_keys(entries), entries, strict=True))
    figures = [summary.entry_figures(polled), summary.extra_errors(polled)]
    if facts["urn"].any():
        # An urn is its own twin, so its areas are given the columns of the twins' table.
        twins = polled.rename(columns={"election": "replicate", "coverage": "covered"})
        twins = twins.assign(intervals=twins["covered"].notna(), asked=1, case="")
        figures += [summary.urn_figures(rows), summary.errors_in_urn(polled)]
    for key, more in chain(*figures, summary.coverage_in_urn(twins)):
        by_key.get(key, {}).update(more)
    return by_key


def _unranked(entry: dict[str, Any], missed: Mapping[str, Any], rank_by: str) -> str:
    """Why an entry has no rank, or nothing if it has one."""
    if not entry["areas"]:
        return "no area has a poll to compare with"
    if entry["answered"] < entry["areas"]:
        return _commonest_reason(missed, int(entry["areas"] - entry["answered"]))
    if rank_by in URN_FIGURES and not entry["urn"]:
        return f"{rank_by} is measured only in an urn"
    if rank_by in _NEED_INTERVALS and not entry["intervals"]:
        return "it gives no interval, so it is ranked by error only"
    if rank_by in _NEED_INTERVALS and entry["intervals"] < entry["areas"]:
        return f"{rank_by} needs an interval in every area"
    if rank_by in OF_DRAWS and entry[f"{rank_by}_areas"] < entry["areas"]:
        return f"{rank_by} needs draws in every area"
    given, asked = entry.get("urn_intervals", 0), entry.get("urn_asked", 0)
    if rank_by == "urn_coverage" and given < asked:
        return f"it gave {given:,.0f} of the {asked:,.0f} intervals that its twin asked for"
    if pd.isna(entry.get(rank_by, np.nan)):
        return _WHY_ABSENT.get(rank_by, f"{rank_by} cannot be measured here")
    return ""


def _commonest_reason(missed: Mapping[str, Any], unanswered: int) -> str:
    """Why areas went unanswered, errors first, with how many share the reason if not all do."""
    pairs = zip(missed["status"], missed["reason"], strict=True)
    if not (reasons := Counter(reason for status, reason in pairs if status == "failed")):
        reasons = Counter(missed["reason"])
        reasons["its source does not cover every case"] = unanswered - len(missed["reason"])
    reason, count = reasons.most_common(1)[0]
    if count == unanswered:
        return str(reason) or "no reason was given"
    return f"{reason} (in {count:,} of the {unanswered:,} unanswered areas)"


def _add_coverage_intervals(entries: list[dict[str, Any]], versions: Versions) -> None:
    if not entries:
        return
    trials = [entry["intervals"] for entry in entries]
    parts = versions.parts("coverage", _keys(entries))
    ends = np.array([list(map(share_interval, top, bottom, trials)) for top, bottom in parts])
    for entry, limits in zip(entries, ends.swapaxes(0, 1), strict=True):
        entry |= {"coverage_lower": limits.min(), "coverage_upper": limits.max()}


def _ranked(
    entries: list[dict[str, Any]], rank_by: str, versions: Versions
) -> list[dict[str, Any]]:
    """The entries in order, each with its gap to the leader. Any version's doubt makes a tie."""
    if not entries:
        return []
    loss = LOSSES[rank_by]
    # Entries that share a place, as one does with its wrapper, are listed by their scores.
    entries = sorted(entries, key=lambda entry: np.nan_to_num(entry["score"], nan=np.inf))
    entries.sort(key=lambda entry: round(float(loss(entry[rank_by])), 10))
    losses = loss(np.array([entry[rank_by] for entry in entries], float))
    if rank_by in (*MEANS, "pbr"):
        lower, upper = versions.gap_intervals(rank_by, _keys(entries), loss)
    else:
        errors = np.array([entry.get(f"{rank_by}_mcse", 0.0) for entry in entries])
        half = Z95 * np.hypot(errors, errors[0])
        lower, upper = losses - losses[0] - half, losses - losses[0] + half
    for i, (entry, place) in enumerate(zip(entries, places(losses), strict=True)):
        entry |= {"rank": place, "gap": round(losses[i] - losses[0], 10)}
        entry |= {"gap_lower": lower[i] if i else 0.0, "gap_upper": upper[i] if i else 0.0}
        entry |= {"tested": not np.isnan(lower[i]), "tied": place == 1 or lower[i] <= 1e-12}
    return entries
