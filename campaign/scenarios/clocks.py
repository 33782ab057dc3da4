"""Wall clocks step by an hour and by 50 years, each way, and then back."""

import time

from campaign.faults import Clock
from campaign.trial import Trial
from helpers.live import now_ms, until

_HOUR, _FIFTY_YEARS = 3600, 50 * 365 * 86400
_STALE_AFTER_S = 5


def _steps(trial: Trial) -> tuple[int, ...]:
    both_ways = _HOUR, -_FIFTY_YEARS, -_HOUR, _FIFTY_YEARS
    return both_ways[:2] if trial.is_short else both_ways


def gateway_clock(trial: Trial) -> None:
    """The gateway's steps alone, then with the sensors', and once while the agent is down."""
    clock = Clock(trial.folder)
    trial.set_up(sensors=50, stale_after_s=_STALE_AFTER_S, env=clock.env)
    trial.mine.has_doubts = False
    trial.begin()
    type_ = "raised"
    for sensors_follow in (False,) if trial.is_short else (False, True):
        for step in _steps(trial):
            for offset in (step, 0):
                with trial.announced("gateway.clock", type_):
                    clock.set(offset)
                    if sensors_follow:
                        trial.mine.set_clock(offset, is_wrong=False)
                type_ = "updated"
                trial.go_on(1 if trial.is_short else 2)
    if not trial.is_short:
        with trial.announced("sensors.clocks"):
            trial.restart(lambda: clock.set(-_FIFTY_YEARS))
        _await_a_clear(trial)
        with trial.announced("sensors.clocks", "cleared"):
            clock.set(0)
    _await_a_clear(trial)
    assert trial.room.events[-1].get("clock_untrusted"), "events do not flag the clock"
    trial.await_status(lambda status: abs(status["ts"] - now_ms()) < 60_000)
    trial.finish(is_exact=False)


def sensor_clocks(trial: Trial) -> None:
    """Nothing clears just after the step, and alarms clear again once the clocks run steadily."""
    trial.set_up(sensors=50, stale_after_s=_STALE_AFTER_S)
    trial.mine.has_doubts = False
    trial.begin()
    for step in _steps(trial):
        with trial.announced("sensors.clocks"):
            trial.mine.set_clock(step, is_wrong=True)
        _await_a_clear(trial)
        time.sleep(_STALE_AFTER_S)
        with trial.announced("sensors.clocks", "cleared"):
            trial.mine.set_clock(0, is_wrong=False)
    trial.finish(is_exact=False)


def _await_a_clear(trial: Trial) -> None:
    events, heard = trial.room.events, len(trial.room.events)
    until(
        lambda: any(e["kind"] == "limit" and e["type"] == "cleared" for e in events[heard:]),
        "an alarm to clear by the new clock",
    )
