from helpers.live import pitwatch
from helpers.sites import make_site, sensor, write_site


def test_check_shows_effective_limits_and_their_source(tmp_path):
    face = sensor(limits='[{ level = "alarm", at_or_above = 0.8 }]', more='location = "face"')
    done = pitwatch("check", write_site(tmp_path, face, regulation="cn-2025"))
    alarm, critical = done.stdout.splitlines()[1:3]
    assert "at or above 0.8 %" in alarm and "tightening 煤矿安全规程 (2025) art. 536" in alarm
    assert "at or above 1.5 %" in critical and "below 1 %" in critical


def test_check_also_tries_passwords_and_bundles(tmp_path):
    model = '[[model]]\nid = "G"\nbundle = "shipped:goaf-temperature"\ninputs = { o3 = "T1" }\n'
    login = 'username = "a"\npassword_env = "NOT_SET_ANYWHERE"'
    done = pitwatch("check", write_site(tmp_path, sensor(), sensor("T1"), model, settings=login))
    assert done.returncode == 1
    for cause in ("NOT_SET_ANYWHERE is not set", "already used", 'no input "o3"', "3 mistakes"):
        assert cause in done.stderr


def test_check_shows_a_stations_plan_and_fails_on_a_parts_model(tmp_path):
    station = '[[station]]\nid = "G{n}"\nnumbers = 8\nsample_every_s = 600\ndistance_m = 50\n'
    done = pitwatch("check", write_site(tmp_path, station))
    assert done.stdout.count("graham: at or above 0.4") == 1
    assert "default" in done.stdout and "site file" not in done.stdout
    done = pitwatch("check", write_site(tmp_path, station, 'model = "shipped:goaf-temperature"'))
    assert done.returncode == 1 and done.stderr.count("trained on simulated data") == 1


def test_check_asks_for_the_order_of_co_sensors_under_the_us_rules(tmp_path):
    heads = (sensor(id_, "[]", "co", "ppm", 'location = "belt-road"') for id_ in ("C1", "C2"))
    done = pitwatch("check", write_site(tmp_path, *heads, regulation="us-msha"))
    assert done.returncode == 0 and "[[airway]] gives the order of: C1, C2" in done.stderr


def test_check_names_gas_sensors_that_cannot_alarm(tmp_path):
    station = '[[station]]\nid = "G1"\nsample_every_s = 600\ndistance_m = 50\n'
    done = pitwatch("check", write_site(tmp_path, sensor(), sensor("T2", "[]"), station))
    assert done.stderr.splitlines() == [
        'These gas sensors cannot alarm; give each a location or limits: "T2"'
    ]


def test_sensors_that_differ_in_one_key_do_not_share_limits_and_each_mistake_is_told(tmp_path):
    keys = ["ambient = 2", "ambient = 4", "ambient = 2"]
    heads = [
        sensor(f"C{n}", "[]", "co", "ppm", f'location = "belt-road"\n{key}')
        for n, key in enumerate(keys)
    ]
    site = make_site(tmp_path, *heads, regulation="us-msha")
    assert [head.limits[0].value for head in site.sensors] == [7, 9, 7]
    short = "range = [0, 1.2]"
    path = write_site(tmp_path, sensor(), sensor("T2", more=short), sensor("T3", more=short))
    assert "2 mistakes" in pitwatch("check", path).stderr


def test_check_tells_of_a_warning_that_would_come_after_the_statutory_alarm(tmp_path):
    late = '[{ level = "warning", at_or_above = 20 }]'
    heads = (
        sensor(id_, late, "co", "ppm", f'location = "{location}"')
        for id_, location in (("C1", "belt-drum"), ("C2", "face"))
    )
    done = pitwatch("check", write_site(tmp_path, *heads, regulation="cn-2025"))
    assert done.returncode == 0 and "C2" not in done.stderr
    assert '"C1": the warning at 20 gives no notice' in done.stderr
