"""A modelled frame: the census's adults, times their chance of voting."""

from dataclasses import replace

from pollbench import Cells, Poll, Population, Request, Source, Variable
from pollbench_plugins.datasets import cps, us
from pollbench_plugins.models.imputation import impute, matched_task
from pollbench_plugins.sources.acs import Acs


class AcsVoters(Source):
    """The `acs` frame times turnout as modelled on the 2016 CPS. Hindsight for 2016."""

    name = "acs-voters"
    country = Acs.country
    years = Acs.years
    files = (*Acs.files, cps.FILE)
    caveats = Acs.caveats

    def population(self, request: Request) -> Population:
        adults, election = Acs().population(request), us.ELECTIONS[2016]
        rows = cps.records()
        rows["vote"] = rows["voted"].map({True: "voted", False: "did not"})
        names = [variable.name for variable in adults.variables]
        survey = Poll.from_frame(rows, ("voted", "did not"), names, area=us.COUNTRY, end=election)
        # Every state and no predictor, so that the frame is the same for every benchmark.
        everywhere = replace(request, areas=adults.areas, predictors={}, nesting={})
        cells, chances = impute(matched_task(everywhere, [survey], adults))
        voters = cells.assign(Variable("count"), cells["count"] * chances[:, 0])
        return Cells(voters, election=election, voters=True)
