import sys

import pytest

from pitwatch.cli.main import main
from pitwatch.site.load import load_site

LIST = """\
Sensor ID,Name,Type,Unit,Location,Warning,Alarm,Range low,Range high,Serial
T1,"Face ""A"" \\ 甲",Methane,%CH4,Face return,0.8,,0,4,77
C1,Belt,CO,ppm,,10,0.0024 %,,,78
O1,Corner,oxygen,%,,,18.5,,,79
"""


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, sheet=None, encoding="utf-8"):
        if sheet:
            (tmp_path / "list.csv").write_text(sheet, encoding=encoding)
            words += ("--sensors", "list.csv")
        monkeypatch.setattr(sys, "argv", ["pitwatch", "init", *words])
        return main(), capsys.readouterr().err

    return run


def limits(sensor):
    return [(limit.level.word, limit.direction, limit.value) for limit in sensor.limits]


@pytest.mark.parametrize("regulation", ["cn-2025", "us-msha", "au-qld", "none"])
def test_the_template_is_valid_and_never_overwrites(init, tmp_path, regulation):
    assert init("--regulation", regulation) == (0, "")
    assert all(sensor.limits for sensor in load_site(tmp_path / "site.toml").sensors)
    status, message = init()
    assert (status, "already exists" in message) == (1, True)


def test_a_list_gives_sensors_and_limits(init, tmp_path):
    status, message = init(
        "--regulation", "cn-2025", "--format", "neuron", "--topic", "n/#", sheet=LIST
    )
    assert (status, '"Serial"' in message) == (0, True)
    site = load_site(tmp_path / "site.toml")
    face, belt, corner = site.sensors
    assert (face.name, face.unit, face.highest) == ('Face "A" \\ 甲', "%", 4)
    assert ("warning", "high", 0.8) in limits(face)
    assert face.is_statutory_gas
    assert limits(belt) == [("warning", "high", 10), ("alarm", "high", 24)]
    assert limits(corner) == [("alarm", "low", 18.5)]
    assert len(site.sources[0].bindings) == 3


def test_a_chinese_list(init, tmp_path):
    sheet = "测点编号;传感器类型;单位;报警值;断电值;复电值\n001A01;激光甲烷;%;1,0;1,5;1,0\n"
    assert init(sheet=sheet, encoding="gbk") == (0, "")
    [face] = load_site(tmp_path / "site.toml").sensors
    assert limits(face) == [("alarm", "high", 1), ("critical", "high", 1.5)]
    assert face.limits[1].clear == 1


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("id,quantity,unit,alarm\nT1,ch4,%,1\nT2,ch4,kPa,1\n", 'line 3: sensor "T2", unit'),
        ("id,quantity,unit,alarm\nT1,ch4,%,1\nt1,ch4,%,1\n", "line 3: "),
        ("id,quantity,unit,alarm\nV1,air speed,m/s,4\n", "upper or a lower limit"),
        (LIST, "--regulation"),
    ],
)
def test_a_mistake_names_its_row_and_nothing_is_written(init, tmp_path, sheet, message):
    status, said = init(sheet=sheet)
    assert (status, message in said) == (1, True), said
    assert not (tmp_path / "site.toml").exists()


def test_each_cell_of_a_limit_may_state_its_own_unit(init, tmp_path):
    sheet = "id,quantity,unit,alarm\nT1,ch4,%,1.0%\nH1,temperature,°F,30 ℃\nC1,co,%,24 ppm\n"
    assert init(sheet=sheet) == (0, "")
    sensors = load_site(tmp_path / "site.toml").sensors
    assert [each.limits[0].value for each in sensors] == [1, 86, 0.0024]
