"""Each state's share of college graduates, from Steven Miller's `stevedata`."""

from pollbench import Cells, Population, Request, Source
from pollbench.lazy import pd
from pollbench_plugins.datasets import us
from pollbench_plugins.datasets.offline import BY_STATE, rdataset


class StateEducation(Source):
    """Each state's adults with and without a degree, for 2016. Needs no download."""

    name = "state-education"
    country = us.COUNTRY
    years = (2016,)
    credits = (BY_STATE,)

    def population(self, request: Request) -> Population:
        states = rdataset("stevedata", "election_turnout")
        areas, graduates = us.area_codes(states["state"]), states["percoled"]
        cells = [
            pd.DataFrame({"area": areas, "education": level, "count": percent})
            for level, percent in zip(us.DEGREE.levels, (100 - graduates, graduates), strict=True)
        ]
        return Cells(pd.concat(cells), election=None)
