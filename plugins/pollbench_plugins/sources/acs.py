"""The American Community Survey of 2014-18, as tabulated by Lopez-Martin, Phillips and Gelman."""

from __future__ import annotations

from pollbench import Cells, DataFile, Population, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import us

FILE = DataFile(
    "JuanLopezMartin/MRPCaseStudy/fe2dfefc1bec7559bfb37f515cc03b0a67b567c0"
    "/data_public/chapter1/data/poststrat_df.csv",
    "9d7fee6573f913f3fe2049195de5344a4ee8633ef057fd6d1cdf812fd02dd96a",
    fetched_by="acs",
    credit="The ACS frame: US Census Bureau; tabulated by Lopez-Martin, Phillips and Gelman",
)
_EDUCATION = {
    "No HS": "no-hs",
    "HS": "hs",
    "Some college": "some-college",
    "4-Year College": "bachelor",
    "Post-grad": "postgraduate",
}


class Acs(Source):
    """Adult citizens of the 50 states by sex, age, education and race, from the 2014-18 ACS."""

    name = "acs"
    country = us.COUNTRY
    years = range(2014, 2021)
    files = (FILE,)
    caveats = (
        "Its race 'hispanic' is White Hispanic people only, 8% of citizens against 12% of any "
        "race. For a poll that counts those of any race, merge 'hispanic' with 'other'",
    )

    def population(self, request: Request) -> Population:
        return Cells(cells(), election=None)


def cells() -> pd.DataFrame:
    """The frame: `area`, the four variables and `count`."""
    rows = pd.read_csv(FILE.local())
    return pd.DataFrame(
        {
            "area": rows["state"],
            "sex": rows["male"].map({-0.5: "female", 0.5: "male"}),
            "age": rows["age"],
            "education": rows["educ"].map(_EDUCATION),
            "race": rows["eth"].str.lower(),
            "count": rows["n"],
        }
    )
