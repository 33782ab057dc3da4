import numpy as np
import pytest

from helpers.commands import pitwatch
from pitwatch.errors import UserError
from pitwatch.inputs.tables import read_table
from pitwatch.simulation.tables import simulated_table
from pitwatch.tasks import TASKS
from pitwatch_training.dataset import Choices, load_dataset

SHAFT, GAS = "shaft-air-temperature", "gas-emission"


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def load(tmp_path, warnings):
    def load(task, columns, **choices):
        lines = [columns, *zip(*columns.values(), strict=True)]
        path = tmp_path / "data.csv"
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines), "utf-8")
        return load_dataset(read_table(path), task, Choices(**choices), warnings.append)

    return load


def sample(task=SHAFT, **changes):
    """Twelve rows. A change of None removes the column, and a (row, value) alters one cell."""
    columns = simulated_table(task, 12, seed=0)
    for name, change in changes.items():
        if change is None:
            del columns[name]
        elif isinstance(change, tuple):
            columns[name][change[0]] = change[1]
        else:
            columns[name] = change
    return columns


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("language", [[], ["--chinese"]])
def test_a_filled_in_template_is_read(tmp_path, task, language, warnings):
    sheet, table = tmp_path / "sheet.csv", simulated_table(task, 200, seed=0)
    pitwatch("template", task, "--out", sheet, *language)
    table.pop("station", None)
    with sheet.open("a") as file:
        for row in zip(*table.values(), strict=True):
            print("", *row, sep=",", file=file)
    dataset = load_dataset(read_table(sheet), task, Choices(), warnings.append)
    assert dataset.inputs == TASKS[task].inputs
    assert pytest.approx(np.array([table[v.name] for v in dataset.inputs])) == dataset.rows.T
    assert dataset.measured == pytest.approx(table[dataset.target.name])
    assert (dataset.provenance, warnings) == ("measured", [])


@pytest.mark.parametrize(
    ("task", "columns", "said"),
    [
        (SHAFT, sample(depth=(3, "")), 'line 5, column "depth": the cell is empty'),
        (SHAFT, sample(depth=(3, "deep")), 'line 5, column "depth": "deep" is not a number'),
        (SHAFT, sample(pressure=(0, 101.3)), 'line 2, column "pressure": 101.3 hPa is outside'),
        (SHAFT, sample(depth=None, dept=[500] * 12), 'no column "depth" .*; if "dept" is that'),
        (SHAFT, sample(shaft_temperature=None), 'no column "shaft_temperature" .*; add it$'),
        (SHAFT, sample(shaft_temperature=[20] * 12), '"shaft_temperature": the target is constant'),
        (SHAFT, sample(mine=["a", "b", "c", ""] * 3), 'line 5, column "mine": the cell is empty'),
        (SHAFT, simulated_table(SHAFT, 7, 0), "too few rows: it has 7"),
        (SHAFT, sample(provenance=["generated"] * 12), "every row is generated"),
        (SHAFT, sample(provenance=["simulted"] * 12), 'line 2, .* did you mean "simulated"'),
        (GAS, sample(GAS, emission=(1, 500)), 'line 3, column "emission": 500 is not the sum'),
        (GAS, sample(GAS, fault=(1, 3)), 'line 3, column "fault": "3" is neither'),
        ("table", sample(depth=(3, "deep")), 'line 5, column "depth"'),
        ("table", sample(depth=(3, 1e39)), 'line 5, column "depth"'),
        ("table", sample(state=["dry"] * 12), "name the one to predict with --target"),
        ("table", {"y": range(12)}, "0 columns of inputs"),
        ("table", {"x": [1] * 12, "y": range(12)}, "every input is constant"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, task, columns, said):
    with pytest.raises(UserError, match=f"data.csv.*{said}"):
        load(task, columns)


def test_a_constant_input_is_named(load, warnings):
    load(SHAFT, sample(depth=[500] * 12))
    assert 'column "depth": constant, at 500' in warnings[0]


def test_a_unit_in_the_heading_is_converted(load):
    columns = sample(pressure=None) | {"Pressure (kPa)": [95.5, 101] * 6}
    assert load(SHAFT, columns).rows[:2, 2].tolist() == [955, 1010]


def test_one_simulated_row_makes_the_table_simulated(load):
    marks = ["measured"] * 10 + ["", "Simulated"]
    assert load(SHAFT, sample(provenance=marks)).provenance == "simulated"
    assert load("table", sample(provenance=marks)).provenance == "simulated"
    assert load(SHAFT, sample(), simulated=True).provenance == "simulated"


def test_generated_rows_are_left_out(load, warnings):
    dataset = load(SHAFT, sample(provenance=["generated"] * 3 + [""] * 9))
    assert dataset.measured.tolist() == sample()["shaft_temperature"][3:]
    assert "left out 3 generated rows" in warnings[0]


def test_gas_emission_takes_sources_or_a_total_or_both(load):
    assert load(GAS, sample(GAS)).parts.shape == (12, 3)
    assert load(GAS, sample(GAS, emission=None)).measured == pytest.approx(sample(GAS)["emission"])
    assert load(GAS, sample(GAS, goaf_emission=[""] * 12)).parts.shape == (12, 1)


def test_labels_are_not_inputs_but_nitric_oxide_is(load, warnings):
    columns = {"ID": range(12), "face": "abcdefghijkl", "NO (ppm)": range(12), **sample()}
    dataset = load("table", columns, target="humidity", ignore=["depth"])
    names = [variable.heading() for variable in dataset.inputs]
    assert names == ["NO (ppm)", "surface_temperature", "pressure", "shaft_temperature"]
    assert '"ID", "face"' in warnings[0]


def test_remarks_after_the_target_are_not_the_target(load):
    assert load("table", sample(Remarks=["wet", ""] * 6)).target.name == "shaft_temperature"


def test_what_is_held_out_together(load):
    assert load(SHAFT, sample(mine=list("AbCaBc") * 2)).groups.tolist() == [0, 1, 2] * 4
    assert load(SHAFT, sample(), stretches=3).groups.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    twice = load(SHAFT, {name: values * 2 for name, values in sample().items()}).groups
    assert twice[:12].tolist() == twice[12:].tolist()
    assert len(set(twice)) == 12


def test_two_groups_are_too_few(load, warnings):
    columns = sample(mine=["a", "b"] * 6)
    assert load(SHAFT, columns).held_out_by == "row"
    assert "may flatter" in warnings[0]
    with pytest.raises(UserError, match="too few to hold out whole"):
        load(SHAFT, columns, group="mine")
