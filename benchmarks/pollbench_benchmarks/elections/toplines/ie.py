"""Ireland's polls, from Tom Louwerse and Stefan Müller's Irish Polling Indicator."""

from __future__ import annotations

from typing import ClassVar

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.parlgov import RESULTS, Party, parliaments

_CREDIT = "Irish toplines: Tom Louwerse and Stefan Müller, Irish Polling Indicator (free if cited)"
POLLS = DataFile(
    "Irish-Polling-Indicator/ipi-data/52c1af2a3c85e1598f2c2d75b409d731505d766b/data_polls.csv",
    "757f1f489016b9f4f4f395597b719c1bb21ab62f32d68c0fc1a35a4c932f471f",
    fetched_by="ie-toplines",
    credit=_CREDIT,
)
INDICATOR = DataFile(
    "Irish-Polling-Indicator/ipi-data/52c1af2a3c85e1598f2c2d75b409d731505d766b"
    "/data_pollingindicator.csv",
    "18a8955263d275d3e7c96f67d5803c2d32177475dda684b78109644a4beada52",
    fetched_by="ie-toplines",
    credit=_CREDIT,
)
_PARTIES = (
    Party("FF", 280),
    Party("FG", 1393),
    Party("SF", 2217),
    Party("LAB", 318),
    Party("GP", 1573),
    Party("PD", 651),
    Party("WP", 433),
    Party("DL", 1580),
    Party("SD", 2619),
    Party("SPBP", 1014, 2776),
    Party("RENUA", 2620),
    Party("AU", 2795),
)


class IeToplines(Toplines):
    """Ireland's ten general elections of 1987-2024, from each one's last 21 days of toplines."""

    name = "ie-toplines"
    country = "IE"
    years = range(1987, 2025)
    files = (POLLS, INDICATOR, RESULTS)
    labels: ClassVar = {"IE": "Ireland"}
    pollsters: ClassVar = {"Ipsos MRBI": "(ipsos |tns-)mrbi", "Lansdowne": "land?sdowne"}

    def polls(self) -> pd.DataFrame:
        columns = {"date_start": "start", "date_end": "end", "sample_size": "n"}
        return pd.read_csv(POLLS.local()).rename(columns=columns)

    def results(self) -> pd.DataFrame:
        earlier = parliaments("IRL", _PARTIES)
        # ParlGov stops before 2024. The indicator starts each term at the election's result.
        first = pd.read_csv(INDICATOR.local()).query("cycle == '2024-'").head(1)
        latest = 100 * first.filter(items=[party.name for party in _PARTIES])
        return pd.concat([earlier, latest.assign(date="2024-11-29")], ignore_index=True)
