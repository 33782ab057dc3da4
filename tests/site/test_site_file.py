import pytest

from helpers.sites import header, make_site, sensor
from pitwatch.errors import UserError
from pitwatch.site.load import load_site


def mistakes(tmp_path, *sections, **options):
    with pytest.raises(UserError) as refusal:
        make_site(tmp_path, *sections, **options)
    return str(refusal.value).replace(f"{tmp_path}/", "")


def test_every_mistake_is_reported_at_once_with_place_and_remedy(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(
        header(url="http://gateway").replace("Shanghai", "Shanghia")
        + '[[sensor]]\nid = "T1"\nquantity = "ch4"\nunit = "MPa"\nstale_after = 5\n'
        + 'limits = [{ level = "high", at_or_above = 1 }]\n'
        + '[[sensor]]\nid = "T2"\nunit = "%"\n'
        + '[[support]]\nid = "S1"\nlegs = ["T2", "S1.left"]\nbore_mm = 400\n'
        + "[sensors]\n"
    )
    with pytest.raises(UserError) as refusal:
        load_site(path)
    assert str(refusal.value).replace(f"{path}:", "").splitlines() == [
        '3: [site], timezone: "Asia/Shanghia" is no time zone; did you mean "Asia/Shanghai"?',
        '8: [broker], url: write it as "mqtt://host:1883", or as "mqtts://host:8883" for TLS',
        '13: sensor "T1", unit: "MPa" is no unit of methane; use one of: %, ppm, ppb',
        '14: sensor "T1", stale_after: unknown key; did you mean "stale_after_s"?',
        "15: sensor \"T1\", limit 1, level: 'high' will not do; "
        'give "warning", "alarm" or "critical"',
        '16: sensor "T2", quantity: it is missing; '
        'add what it measures, such as "ch4" or "leg_pressure"',
        '21: support "S1", legs: there is no signal "S1.left"; there are none to choose from',
        '23: [sensors]: unknown; did you mean "sensor"?',
        "8 mistakes",
    ]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ('{ level = "alarm" }', "exactly one of"),
        ('{ level = "alarm", above = 1, below = 0.1 }', "exactly one of"),
        ('{ level = "alarm", above = 1, clear_below = 1.2 }', "at most 1"),
        ('{ level = "alarm", above = 1, clear_above = 0.5 }', "takes clear_below"),
        ('{ level = "alarm", above = 1, clear_below = 0 }', "never clear"),
        ('{ level = "alarm", above = nan }', "will not do"),
        ('{ level = "alarm", above = true }', "will not do"),
        ('{ level = "alarm", above = "1,5 %" }', "not a number with a unit"),
        ('{ level = "alarm", above = "1 MPa" }', "cannot be converted"),
        ('{ level = "alarm", above = 10000 }', "outside the sensor's range"),
        ('{ level = "alarm", rise = 1 }', "within_s"),
        ('{ level = "alarm", above = 1, on_delay_s = -1 }', "from 0"),
        ('{ level = "alarm", above = 1 }, { level = "alarm", above = 2 }', "keep one"),
        ('{ level = "warning", above = 2 }, { level = "alarm", above = 1 }', "swap their levels"),
    ],
)
def test_limits_that_cannot_work(tmp_path, limits, cause):
    assert cause in mistakes(tmp_path, sensor(limits=f"[{limits}]"))


@pytest.mark.parametrize("sensor_id", ["a/b", "a+", "#", "", "a b", "T1\\n"])
def test_an_id_cannot_change_a_topic(tmp_path, sensor_id):
    assert "an id of letters" in mistakes(tmp_path, sensor(sensor_id))


def test_ids_and_tags_are_unique_in_any_letter_case(tmp_path):
    found = mistakes(tmp_path, sensor("T1"), sensor("t1"), sensor("T2", more='tag = "T1"'))
    assert found.count('already used by sensor "T1"') == 2


def test_a_password_in_the_url_is_refused_and_not_repeated(tmp_path):
    found = mistakes(tmp_path, url="mqtt://gateway:s3cret@127.0.0.1")
    assert "password_env" in found
    assert "s3cret" not in found


def test_certificates_without_tls_are_refused(tmp_path):
    assert "not encrypted" in mistakes(tmp_path, settings='ca_file = "ca.pem"')


def test_a_file_saved_by_notepad(tmp_path):
    path = tmp_path / "site.toml"
    text = header() + sensor("甲烷1", unit="%CH4", quantity="CH4")
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    site = load_site(path)
    assert (site.signals["甲烷1"].unit, site.data_dir) == ("%", tmp_path / "data")
    path.write_bytes(text.encode("gbk"))
    with pytest.raises(UserError, match="save it again as UTF-8"):
        load_site(path)


def test_an_action_in_chinese_alone_is_kept(tmp_path):
    limits = '[{ level = "alarm", at_or_above = 1, action_zh = "撤人" }]'
    assert make_site(tmp_path, sensor(limits=limits)).sensors[0].limits[0].action == ("撤人",) * 2
