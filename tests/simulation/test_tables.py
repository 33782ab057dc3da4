import numpy as np
import pytest

from pitwatch.errors import UserError
from pitwatch.simulation.layout import GEOLOGY
from pitwatch.simulation.tables import UNITS, simulated_table
from pitwatch.units import standard_spelling


@pytest.mark.parametrize("task", UNITS)
def test_a_table_is_seeded_and_covers_the_live_mine(task):
    table = simulated_table(task, 300, seed=1)
    assert table == simulated_table(task, 300, seed=1) != simulated_table(task, 300, seed=2)
    assert list(table) == list(UNITS[task])
    assert np.isfinite(np.array(list(table.values()))).all()
    assert all(standard_spelling(unit) == unit for unit in UNITS[task].values() if unit)
    for column, value in GEOLOGY.get(task, {}).items():
        assert min(table[column]) <= value <= max(table[column])


def test_emission_is_the_sum_of_its_sources():
    *_, mined, adjacent, goaf, total = simulated_table("gas-emission", 50, 1).values()
    assert np.sum([mined, adjacent, goaf], axis=0) == pytest.approx(total)


def test_an_unknown_task():
    with pytest.raises(UserError, match='did you mean "subsidence"'):
        simulated_table("subsidense", 10, 1)
