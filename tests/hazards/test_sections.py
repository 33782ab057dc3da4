import pytest

from helpers.sites import make_site, sensor
from pitwatch.errors import UserError
from pitwatch.site.hazards.patterns import as_stretches

FACE = '[[face]]\nid = "F"\nunit = "bar"\nbore_mm = 400\nrated_kn = 10000\n'
STATION = '[[station]]\nid = "G"\nsample_every_s = 600\n'
ROW = STATION.replace('"G"', '"G{n}"')
STAGE = '[[plan]]\nid = "p"\n[[plan.stage]]\nname = "s"\nlevel = "alarm"\n'
PLANNED = STATION + 'plan = "p"\n' + STAGE


def test_a_face_of_150_supports_is_a_few_lines(tmp_path):
    site = make_site(tmp_path, FACE, 'supports = "1-40, 42-151"\ntag = "{n}#"')
    [face] = site.faces
    assert [len(ids) for ids in face.lines.values()] == [50, 50, 50]
    gauge = site.signals["F.42"]
    assert (gauge.name, gauge.unit, len(site.sensors)) == ("42#", "bar", 150)
    assert face.leg_rules.yield_mpa == pytest.approx(39.79, abs=0.01)


def test_a_sensor_of_the_same_id_takes_the_place_of_a_parts_own(tmp_path):
    own = sensor("G2.co", "[]", "co", "%", 'tag = "odd one"')
    site = make_site(tmp_path, own, ROW, 'numbers = 2\ntag = "KJ{n:02}_{gas}"')
    assert [site.signals[f"G{n}.co"].tag for n in (1, 2)] == ["KJ01_co", "odd one"]
    assert [station.gases["co"].conversion(1) for station in site.stations] == [1e-4, 1]


def test_written_limits_replace_the_defaults(tmp_path):
    limits = 'limits.tube_leak = []\nlimits.co = [{ level = "alarm", above = "0.1 %" }]'
    site = make_site(tmp_path, STATION, limits)
    assert not site.signals["G.tube_leak"].limits
    assert [limit.value for limit in site.signals["G.co"].limits] == [1000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FACE + 'supports = "1-9, 5"', "a number comes twice"),
        (FACE + 'supports = "one"', "no number or range"),
        (FACE + "supports = 0", "at least 1"),
        (FACE + "supports = 999999999", "supports"),
        (FACE + 'supports = 9\ntag = "#"', "put {n} in it"),
        (FACE + 'supports = 9\ntag = "{n}#"\ngauges = ["a", "b"]', "put {gauge} in it"),
        (FACE + 'supports = 9\nsupport_id = "S{m}"', "{m} stands for nothing"),
        (FACE + 'supports = 9\nsupport_id = "{n}#"', "an id of letters"),
        (FACE.replace("10000", "100000") + "supports = 9", "would yield at 398 MPa"),
        (FACE.replace("bar", "kN") + "supports = 9", "no unit of pressure"),
        (FACE + 'supports = 9\nlines = { top = "20-30" }', "none of the face's supports"),
        (FACE + "supports = 9\nlimits.leeking = []", "leaking"),
        (ROW, "a pattern needs it"),
        (ROW + 'numbers = 8\ngases = ["o2", "c0"]', '"c0" is unknown'),
        (ROW + "numbers = 3\ndistance_m = [1, 2]", "one for each of the 3"),
        (ROW + 'numbers = 8\nunits = { co = "kPa" }', "no unit of CO"),
        (STATION + "at_advance_m = 3", "a goaf with an advance"),
        (STATION + "sample_window_s = 500", "would mix two samples"),
        (STATION + 'goaf = "g"', 'there is no goaf "g"'),
        (STATION + 'plan = "q"', 'there is no plan "q"'),
        (STATION + STAGE + 'any = [{ of = "co", above = 1 }]', "no station follows it"),
        (PLANNED, "it has no conditions"),
        (PLANNED + 'any = [{ of = "c2h4", above = 1 }]', 'has no "c2h4"'),
        (PLANNED + 'any = [{ of = "co", rise = 1 }]', "within_s"),
        (PLANNED + 'any = [{ of = "co", above = 1, on_delay_s = 9 }]', "does not take it"),
        (sensor() + '[[emission]]\nid = "E"\nmethane = "T1"', "give either airflow"),
        (sensor() + '[[barometer]]\nid = "B"\npressure = "T1"', "name a signal in hPa"),
        (sensor() + '[[airway]]\nid = "A"\nco_sensors = ["T1", "T2"]', "name CO sensors"),
    ],
)
def test_a_mistake_is_told_once_with_its_remedy(tmp_path, text, message):
    with pytest.raises(UserError) as refused:
        make_site(tmp_path, text)
    assert message in str(refused.value)
    assert len(str(refused.value).splitlines()) <= 3


def test_numbers_as_stretches():
    assert as_stretches([19, 3, 17, 18, 24, 30]) == "3, 17–24, 30"
