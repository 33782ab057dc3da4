"""Too much at once: alarms, and garbage."""

import time

from campaign.mine import CLEAN, CRITICAL
from campaign.trial import Trial
from helpers.sites import sensor

_GARBAGE = (
    b"{",
    b"NaN",
    b"true",
    b'{"value": 1e999}',
    b'{"value": "low"}',
    b'{"value": {"value": 0}}',
    b"[" * 5000,
    b"\xff\xfe\x00",
    b'{"value": "\\ud800"}',
)


def storm(trial: Trial) -> None:
    """All 2,000 sensors go critical together, through a broker with its stock queue and window."""
    trial.set_up(sensors=2000, broker=())
    trial.begin()
    storms = 1 if trial.is_short else 5
    for _ in range(storms):
        for value in (CLEAN, CRITICAL):
            trial.mine.send_all(value)
            trial.catch_up()
    trial.result.notes.append(f"{storms} × 2,000 alarms")
    trial.finish()


def garbage(trial: Trial) -> None:
    """On the sensors' own topics, on unknown ones, and as commands."""
    trial.set_up(sensor("victim"))
    trial.begin()
    random, mine, count = trial.random, trial.mine, 4_000 if trial.is_short else 100_000
    sensors = list(mine.sent)
    with trial.announced("victim.fault"):
        for number in range(count):
            topic = random.choice(
                ("commands", f"sensors/X{number}", f"sensors/{random.choice(sensors)}")
            )
            noise = b"\xff" + random.randbytes(random.randrange(300))
            mine.publish(topic, random.choice((noise, random.choice(_GARBAGE))))
            if number % 2000 == 0:
                mine.publish("sensors/victim", b"x" * (3 << 20))
                mine.await_broker()
            if number % 100 == 0:
                time.sleep(0.01)
    trial.await_status(lambda status: sum(status["rejected"].values()) > count * 0.6)
    trial.result.notes.append(f"{count:,} bad messages")
    trial.finish()
