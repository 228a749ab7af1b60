"""The files of the Canadian Election Study, and the column that holds each answer."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pollbench import DataFile
from pollbench.lazy import pd
from pollbench_plugins.datasets.parsed import parsed_once

# These are read as their value labels, since the codes change from one question to the next.
_LABELLED = ("vote", "will_vote", "past_vote", "voted", "province", "sex")
_FIELDS = (*_LABELLED, "born", "education", "weight", "date")
_Labels = Mapping[str, Mapping[float, str]]


@dataclass(frozen=True)
class Survey:
    """One survey. `columns` are in the order of `_FIELDS`. In `a|b`, `b` fills `a`'s blanks."""

    year: int
    file: DataFile
    columns: str
    online: bool = False

    def answers(self) -> pd.DataFrame:
        """Every row of its file, with a column for each of `_FIELDS`."""
        return parsed_once(self.file, _answers, self.columns)


def _zip(name: str) -> DataFile:
    return DataFile(
        f"hodgettsp/ces_data/e0992b63a740126923f9b96b6a6a9174c1f3c4f8/extdata/{name}.zip",
        _ZIPS[name],
        fetched_by="ca-ces",
        credit="The Canadian Election Study by telephone; copies by Paul Hodgetts",
    )


_ZIPS = {
    "CES-E-1988": "dd3a4890a8f27f6744e7d6745b6ef4f095676487a5a70791857fea9cca1e1c03",
    "CES-E-1993": "cbe19a811f8fd85e9dca68fc7645673f06d9181a3d09246cf2c57c392b8e0ed8",
    "CES-E-1997": "a734ece5d10373233b2cdc097c105f118fde69cb99ed51b07628f2c1df0024fa",
    "CES-E-2000": "1e6e2abcc512a4f8a9a7c0828bbbd75d9f3ca8fcfb3ceb37cd42fc2ecccb99ed",
    "CES-E-2004-2006": "c71c9433632cac8aff08ca3ea6f68f8678796b1f2f5ac817270f3f5c9f68948a",
    "CES-E-2008": "5c263975be52f4383abc26ea3eeb803c74453354d1af5b737e2d84de32b4cd66",
    "CES2011-final-1": "78a7083770006a5cf68a9e958c60544bf610b37dc3deb9eeb1a91956f7c091bb",
    "CES2015-phone-SPSS": "95e28e3abe2dd14ca4048a601ba6e1248edd67eb5c5c2f3e437d262c3a49c78a",
    "CES2019-phone": "716b8cf2d887ad4a92c02e0eae96017eeb1c3e99fd186780811b83be0e6fc770",
}
_ONLINE = DataFile(
    "sjkiss/cesdata/5347aa419518fc295b4ed71222b456e3d696c39c/data/ces15web.rda",
    "54e4ddc40f09bde828a249f1892eabe8e47ea2ad733ec6db873155df8f32a5d6",
    fetched_by="ca-ces",
    credit="The 2015 Canadian Election Study online; packaged by Simon Kiss and Matthew Polacko",
)
SURVEYS = {
    "1988": Survey(1988, _zip("CES-E-1988"), "b2 b1 b7 b6 province rsex n1 n3 wt1 intdate"),
    "1993": Survey(
        1993,
        _zip("CES-E-1993"),
        "CPSA3 CPSA2 CPSM6 CPSM5 CPSPROV CPSRGEN CPSAGE CPSO3|REFN2 CPSNWGT1 CPSDATE",
    ),
    "1997": Survey(
        1997,
        _zip("CES-E-1997"),
        "cpsa4 cpsa3 cpsk6 cpsk5 province cpsrgen cpsage cpsm3 cpsnwgt1 cpsdate",
    ),
    "2000": Survey(
        2000,
        _zip("CES-E-2000"),
        "cpsa4 cpsa3 cpsk6 cpsk5 province cpsrgen cpsage cpsm3 cesnwgt cpsdate",
    ),
    "2004": Survey(
        2004,
        _zip("CES-E-2004-2006"),
        "cps_b4_3 cps_b3_3 cps_q6 cps_q5 province cps_rgen cps_s1 cps_s3 cesnwgt cps_intd",
    ),
    "2006": Survey(
        2006,
        _zip("CES-E-2004-2006"),
        "cps_b406|cps_b4n0 cps_b3a0 cps_q6b0 cps_q6a0 provin_a cps_rg_a cps_s106 cps_s306|cps_s3 "
        "cesnwgt0 cps_in_c",
    ),
    "2008": Survey(
        2008,
        _zip("CES-E-2008"),
        "ces08_CPS_B4N ces08_CPS_B3A ces08_CPS_Q6B ces08_CPS_Q6A ces08_PROVINCE GENDER "
        "YEARofBIRTH ces08_CPS_S3 ces08_NATWGT ces08_CPS_INTDATE",
    ),
    "2011": Survey(
        2011,
        _zip("CES2011-final-1"),
        "CPS11_11 CPS11_10 CPS11_74 CPS11_73 PROVINCE11 RGENDER11 CPS11_78 CPS11_79 "
        "WeightBYNadults_and_TotPopn CPS_INTDATE11",
    ),
    "2015-phone": Survey(
        2015,
        _zip("CES2015-phone-SPSS"),
        "CPS15_11 CPS15_10 CPS15_74 CPS15_73 CPS15_PROVINCE rgender CPS15_78 CPS15_79 "
        "WeightTOsampBYPopul_count_Prov_A CPS15_INTDATE",
    ),
    "2015-online": Survey(
        2015,
        _ONLINE,
        "vote_for|voted_for lklytovote vote_2011 voted_2011 province sex_r age education "
        "ProvWgt date",
        online=True,
    ),
    "2019": Survey(
        2019, _zip("CES2019-phone"), "q11 q10 q60 q59 q4 q3 q2 q61 weight_CES survey_end_CES"
    ),
}


def _answers(path: Path, columns: str) -> pd.DataFrame:
    read = _read_zip if path.suffix == ".zip" else _read_rda
    rows, labels = read(path, columns.replace("|", " ").split())
    answers = {}
    for field, names in zip(_FIELDS, columns.split(), strict=True):
        first, *rest = (
            rows[name].map(labels[name]) if field in _LABELLED else rows[name]
            for name in names.split("|")
        )
        answers[field] = first.fillna(rest[0]) if rest else first
    return pd.DataFrame(answers)


def _read_zip(path: Path, names: list[str]) -> tuple[pd.DataFrame, _Labels]:
    import pyreadstat

    with zipfile.ZipFile(path) as archive:
        (member,) = (name for name in archive.namelist() if name.endswith((".sav", ".dta")))
        data = io.BytesIO(archive.read(member))
    if member.endswith(".dta"):
        rows, about = pyreadstat.read_dta(data, usecols=names, encoding="latin1")
    else:
        # Otherwise the undecided would look like those who were never asked.
        rows, about = pyreadstat.read_sav(data, usecols=names, encoding="latin1", user_missing=True)
    return rows, about.variable_value_labels


def _read_rda(path: Path, names: list[str]) -> tuple[pd.DataFrame, _Labels]:
    import rdata

    def labelled(values: Any, attributes: Mapping[str, Any]) -> pd.Series[Any]:
        column = pd.Series(values)
        column.attrs = {code: label for label, code in attributes["labels"].to_series().items()}
        return column

    constructors: dict[str | bytes, Any] = {
        "haven_labelled": labelled,
        "data.frame": lambda columns, attributes: columns,
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor")
        (table,) = rdata.read_rda(path, constructor_dict=constructors).values()
    columns = {name: pd.Series(table[name]) for name in names}
    labels = {name: getattr(table[name], "attrs", {}) for name in names}
    return pd.DataFrame(columns), labels
