import sys

import pytest

from pitwatch.cli.main import main
from pitwatch.drafting.location_names import location_called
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


LEDGER = """\
序号,测点编号,测点名称,传感器类型,单位,安装位置,分站,报警值,断电值,复电值
1,001A01,工作面甲烷,激光甲烷,%CH4,15101综采工作面,1号分站,≥1.0,≥1.5,<1.0
2,001A02,回风甲烷,甲烷传感器,%,15101工作面回风巷,1号分站,＞0.8,/,-
3,001A03,钻场甲烷,甲烷,%,3号钻场,1号分站,1.0,,
4,001A04,电机温度,温度,℃,采煤工作面,1号分站,80,,
5,001A05,风速,风速,m/s,联络巷,1号分站,＜0.25,,
6,001D01,局扇,开停,-,,1号分站,,,
""" + "".join(
    f"7,SG{n}-{tag},采空区{n}#束管{name},{name},{unit},采空区,束管主机,,,\n"
    for n in (1, 2)
    for tag, name, unit in (
        ("O2", "氧气", "%"),
        ("CO", "一氧化碳", "ppm"),
        ("CO2", "二氧化碳", "%"),
        ("TC", "热电偶", "℃"),
    )
)


def test_a_mines_own_ledger_needs_no_editing(init, tmp_path):
    status, asked = init(sheet=LEDGER)
    assert status == 1 and "--regulation" in asked and "--sample-every" in asked
    status, said = init("--regulation", "cn-2025", "--sample-every", "600", sheet=LEDGER)
    assert status == 0, said
    assert 'cannot alarm: "001D01"\n' in said and 'own limits: "001A03"\n' in said
    site = load_site(tmp_path / "site.toml")
    face, back, _, motor, wind, *_ = site.sensors
    assert [each.location for each in (face, back, motor)] == ["face", "face-return", None]
    assert [(each.value, each.tightened) for each in face.limits] == [(1, False), (1.5, False)]
    assert [(each.value, each.inclusive) for each in back.limits] == [(0.8, False), (1, True)]
    assert limits(wind) == [("alarm", "low", 0.25)]
    assert [(each.id, list(each.gases)) for each in site.stations] == [
        ("SG1", ["o2", "co", "co2"]),
        ("SG2", ["o2", "co", "co2"]),
    ]
    thermocouple = site.signals[site.stations[1].thermocouple.signal]
    assert (thermocouple.tag, thermocouple.stale_after_s) == ("SG2-TC", 1800)


@pytest.mark.parametrize(
    ("columns", "place", "station"),
    [("station,distance", "A 7,40", "A_7"), ("place", "Goaf", "tube1")],
)
def test_a_station_of_sensors_with_unrelated_ids(init, tmp_path, columns, place, station):
    rows = [f"{n}01,{gas},%,{place}\n" for n, gas in zip("XYZ", ("o2", "co", "ch4"), strict=True)]
    assert init("--sample-every", "60", sheet=f"id,type,unit,{columns}\n{''.join(rows)}")[0] == 0
    site = load_site(tmp_path / "site.toml")
    assert [each.id for each in site.stations] == [station]
    assert site.signals[f"{station}.co"].tag == "Y01"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("co,ppm,≤24,", "that of a low limit"),
        ("o2,%,>20,", "that of a high limit"),
        ("ch4,%,≥1,>0.8", "not plain which limit"),
        ("ch4,%,≥one,", '"≥one" is not a number'),
        ("co,ppm,≥1.500,", "--decimal"),
    ],
)
def test_a_sign_is_never_misread(init, cells, message):
    status, said = init(sheet=f"id,quantity,unit,alarm,clear\nA,{cells}\n")
    assert (status, message in said) == (1, True), said


def test_a_place_is_known_only_by_its_whole_name():
    places = ["15101回风巷", "回风巷", "工作面回风巷绞车房", "2#掘进工作面回风流", "LW101 Face"]
    found = ["face-return", "回风巷", "工作面回风巷绞车房", "heading-return", "face"]
    assert list(map(location_called, places)) == found


@pytest.mark.parametrize(
    ("name", "place", "quantity", "location"),
    [
        ("回风流甲烷T2", "15101综采工作面", "ch4,%", "face-return"),
        ("Tailgate return", "LW101 face", "ch4,%", "face-return"),
        ("甲烷", "15102掘进巷", "ch4,%", "heading-return"),
        ("迎头甲烷", "15102掘进巷", "ch4,%", "heading"),
        ("回风隅角甲烷", "15101综采工作面", "ch4,%", "face"),
        ("回风风速", "15101综采工作面", "air speed,m/s", "face"),
    ],
)
def test_a_head_in_the_return_does_not_get_the_faces_cut_off(
    init, tmp_path, name, place, quantity, location
):
    sheet = f"id,name,place,type,unit\nA,{name},{place},{quantity}\n"
    assert init("--regulation", "cn-2025", sheet=sheet)[0] == 0
    assert load_site(tmp_path / "site.toml").sensors[0].location == location


def test_a_headings_unit_is_not_forced_on_a_sensor_that_has_another(init, tmp_path):
    sheet = "id,type,unit,报警值(%)\nT1,ch4,%CH4,1.0\nC1,co,ppm,≥24"
    status, said = init(sheet=f"{sheet}\n")
    assert status == 1 and "line 3: its limit could be in %" in said
    assert init(sheet=f"{sheet} ppm\n") == (0, "")
    assert [each.limits[0].value for each in load_site(tmp_path / "site.toml").sensors] == [1, 24]
