import json

from helpers.live import pitwatch
from helpers.sites import sensor, write_site
from pitwatch.demo.site_file import site_text
from pitwatch.simulation.demo_script import demo_longwall

CO = sensor("CO1", '[{ level = "alarm", at_or_above = "0.0024 %" }]', "co", "ppm")
LOG = """\
time,T1,CO1
2026-03-14 08:00:00,0.42,3
2026-03-14 08:00:30,1.00,24
2026-03-14 08:01:00,NaN,25
2026-03-14 08:01:30,0.61,
2026-03-14 08:02:30,0.60,
"""


def test_replay_shows_what_the_agent_would_raise_and_leaves_the_store_alone(tmp_path):
    site, log = write_site(tmp_path, sensor(), CO), tmp_path / "log.csv"
    log.write_text(LOG)
    events = map(json.loads, pitwatch("replay", site, log, "--json").stdout.splitlines())
    assert [(event["time"][11:23], event["type"], event["alarm"]) for event in events] == [
        ("08:00:30.000", "raised", "T1.high"),
        ("08:00:30.000", "raised", "CO1.high"),
        ("08:01:00.000", "raised", "T1.fault"),
        ("08:01:30.000", "cleared", "T1.high"),
        ("08:01:30.000", "cleared", "T1.fault"),
        ("08:02:00.001", "raised", "CO1.fault"),
    ]
    assert pitwatch("replay", site, log).stdout.endswith("4 raised, 2 cleared\n")
    assert not (tmp_path / "data").exists()


def test_a_missing_file_is_one_message(tmp_path):
    done = pitwatch("replay", write_site(tmp_path), tmp_path / "absent.csv")
    assert (done.returncode, done.stderr.count("\n"), "absent.csv" in done.stderr) == (1, 1, True)


def run_cases(tmp_path, text):
    (tmp_path / "cases.toml").write_text(text)
    return pitwatch(
        "test", write_site(tmp_path, sensor(), sensor("G3.ch4")), tmp_path / "cases.toml"
    )


def test_a_sites_own_cases(tmp_path):
    done = run_cases(
        tmp_path,
        """
        [[case]]
        name = "surge"
        readings = [{ at_s = 0, T1 = 0 }, { at_s = 10, T1 = "15000 ppm" }, { at_s = 20, T1 = nan }]
        raises = [{ alarm = "T1.high", level = "critical", at_s = 10 }, "T1.fault"]
        clears = []

        [[case]]
        name = "wrongly thought quiet"
        readings = [{ at_s = 0, G3.ch4 = 1.0 }]
        until_s = 100
        raises = ["T1.high"]
        never = ["T1.fault"]
        """,
    )
    assert done.returncode == 1
    assert [line.strip() for line in done.stdout.splitlines()] == [
        "passed  surge",
        "FAILED  wrongly thought quiet",
        "not raised: T1.high",
        "raised, but not expected: G3.ch4.high alarm at 0 s",
        "must never be raised, but was: T1.fault warning at 60.001 s",
        "1 passed, 1 failed",
    ]


def test_a_misspelt_alarm_cannot_make_a_case_pass(tmp_path):
    done = run_cases(
        tmp_path, '[[case]]\nname = "a"\nreadings = []\nraises = []\nnever = ["T1.hihg"]'
    )
    assert (done.returncode, 'did you mean "T1.high"' in done.stderr) == (1, True)


def test_a_case_runs_on_the_demo_mine_whose_parts_read_many_sensors(tmp_path):
    site, cases = tmp_path / "site.toml", tmp_path / "cases.toml"
    site.write_text(site_text(demo_longwall(), 1883) + sensor("X1") + sensor("X2"), "utf-8")
    cases.write_text(
        '[[case]]\nname = "one head"\nreadings = [{ at_s = 0, X2 = 1.1 }]\nuntil_s = 900\n'
        'raises = ["X2.high", "X1.fault"]\n'
    )
    assert pitwatch("test", site, cases).stdout.endswith("1 passed, 0 failed\n")


def test_replay_says_why_a_coarse_log_is_full_of_faults(tmp_path):
    site = write_site(tmp_path, sensor(more="stale_after_s = 3600"), sensor("T2"))
    log = tmp_path / "log.csv"
    times = ("08:00", "08:30", "09:00", "09:30")
    log.write_text("time,T1,T2\n" + "".join(f"2026-03-14 {t},0.1,0.2\n" for t in times))
    (line,) = pitwatch("replay", site, log).stderr.splitlines()
    assert line.startswith("The log has T2 every 30 min") and line.endswith('for: "T2"')
    log.write_text("time,T1,T2\n2026-03-14 08:00,0.1,\n")
    assert "stale_after_s" not in (done := pitwatch("replay", site, log)).stderr
    assert done.returncode == 0
