"""The nation is added up from any number of areas."""

import tracemalloc

import numpy as np
import pytest

import pollbench as pb
from support import task_of


def test_it_takes_no_table_of_areas_by_areas():
    areas = [f"area-{k}" for k in range(2000)]
    task = task_of(areas=[*areas, "all"], nation="all", sizes=dict.fromkeys(areas, 1))
    local = dict.fromkeys(areas, pb.Answer(np.array([0.4, 0.6])))
    tracemalloc.start()
    nation = pb.add_up_areas(task, local)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert nation.shares == pytest.approx([0.4, 0.6])
    assert peak < 1000 * len(areas)
