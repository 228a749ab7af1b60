"""A frame for areas that have none. It assumes that each is made up like the nation."""

import numpy as np

from pollbench import Cells, NotApplicable, Population, Request, Source, Variable


class NationalCells(Source):
    """The nation's cells in the source `of`, given to every local area and scaled to its size."""

    name = "national-cells"
    of: Source

    def population(self, request: Request) -> Population:
        if request.nation is None or not request.sizes:
            raise NotApplicable("needs a nation, and the sizes of its areas")
        nation = self.of.population(request).in_area(request.nation)
        cells, sizes = nation.cells(), np.array(list(request.sizes.values()))
        area, cell = np.indices((len(sizes), len(cells))).reshape(2, -1)
        shares = cells["count"] / cells["count"].sum()
        table = cells.take(cell).assign(Variable("area", tuple(request.sizes)), area)
        return Cells(
            table.assign(Variable("count"), sizes[area] * shares[cell]),
            election=nation.election,
            voters=nation.voters,
        )
