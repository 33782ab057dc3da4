"""The oracle must be able to fail an agent."""

import subprocess
import sys
from pathlib import Path

from campaign.oracle import Reading, judge

READINGS = {
    "T1": [
        Reading("T1", 1, 1.0, True, True),
        Reading("T1", 2, 0.8, True, True),
        Reading("T1", 3, 0.1, True, False),
        Reading("T1", 4, 1.6, False, False),
        Reading("T1", 5, 0.79, True, True),
    ]
}


def verdict(*told):
    common = {"alarm": "T1.high", "level": "alarm", "value": None, "heard_at": 1.5}
    events = [
        common | {"seq": seq, "type": type_, "ts": ts, "active": type_ == "raised"}
        for seq, (type_, ts) in enumerate(told)
    ]
    found = judge(READINGS, events)
    return len(found.missed), len(found.false_clears), len(found.invented)


def test_the_right_events_pass():
    assert verdict(("raised", 1), ("cleared", 5)) == (0, 0, 0)


def test_an_alarm_that_is_missing_or_late_is_missed():
    assert verdict()[0] == verdict(("raised", 2), ("cleared", 5))[0] == 1


def test_a_clear_in_the_hysteresis_by_a_doubtful_reading_or_by_none_is_false():
    for ts in (2, 3, 4, None):
        assert verdict(("raised", 1), ("cleared", ts))[1] == 1


def test_an_alarm_that_no_reading_calls_for_is_invented():
    assert verdict(("raised", 1), ("raised", 5)) == (0, 0, 1)


def test_it_knows_nothing_of_the_agent():
    code = "import campaign.oracle, sys; sys.exit('pitwatch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
