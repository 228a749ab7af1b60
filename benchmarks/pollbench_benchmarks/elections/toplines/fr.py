"""France's polls of first rounds, by bloc, as compiled by Pollsposition."""

from __future__ import annotations

from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines

POLLS = DataFile(
    "pollsposition/data/1051bd9f953601d0d403f6c41bcc2919a16d8c25"
    "/sondages/tour1_complet_unitedfl.csv",
    "392d2628d1aaced18c33fe008633240e6a70d3cdc1e03eac2db509f96ddc6a23",
    fetched_by="fr-toplines",
    credit="French toplines and results: compiled by Pollsposition (MIT)",
)
# Each kind of election is an area, so that its last result is of the same kind.
_AREAS = {
    "president": "FR-presidential",
    "legislatives": "FR-legislative",
    "europeennes": "FR-european",
    "regionales": "FR-regional",
}


class FrToplines(Toplines):
    """19 French first rounds of 1969-2019, from each one's last 21 days of toplines."""

    name = "fr-toplines"
    country = "FR"
    years = range(1969, 2020)
    files = (POLLS,)
    labels: ClassVar = {
        "FR-presidential": "France, presidential",
        "FR-legislative": "France, legislative",
        "FR-european": "France, European",
        "FR-regional": "France, regional",
    }
    names: ClassVar = {
        "nbright": "Right",
        "nbleft": "Left",
        "nbcenter": "Centre",
        "nbfarright": "Far right",
        "nbfarleft": "Far left",
        "nbgreen": "Greens",
        "nbsouverainistes": "Sovereigntists",
    }

    def polls(self) -> pd.DataFrame:
        rows = _rows().rename(columns={"sondage": "pollster", "date": "end", "samplesize": "n"})
        return rows[~rows["pollster"].isin(["result", "seats"])]

    def results(self) -> pd.DataFrame:
        return _rows().query("sondage == 'result'")[["date", "area", *self.names]]


def _rows() -> pd.DataFrame:
    rows = pd.read_csv(POLLS.local())
    return rows.assign(area=rows["type"].map(_AREAS))
