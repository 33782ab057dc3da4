"""The site file of the simulated longwall."""

from collections.abc import Iterator

from pitwatch.simulation.instruments import Sensor
from pitwatch.simulation.longwall import Longwall

_HEADER = """\
# A simulated longwall. Nothing here is a measurement.

[site]
id = "demo"
timezone = "Asia/Shanghai"
regulation = "cn-2025"
data_dir = "data"

[broker]
url = "mqtt://127.0.0.1:{port}"
protocol = "3.1.1"  # the demo's embedded broker speaks nothing newer
"""
_GOAF_LIMITS = """\
limits = [
  { level = "warning", at_or_above = 60, clear_below = 55, action = "Take a bag sample" },
  { level = "alarm", at_or_above = 80, clear_below = 75, action = "Start nitrogen injection" },
]
"""
_MODEL = """\
[[model]]
id = "{0}.temperature"
bundle = "shipped:goaf-temperature"
allow_simulated = true
inputs = {{ distance = "{0}.distance", o2 = "{0}.o2", co2 = "{0}.co2", ch4 = "{0}.ch4" }}
"""
_MISSED_SAMPLES = 10


def site_text(mine: Longwall, port: int) -> str:
    return "\n".join([_HEADER.format(port=port), *_sections(mine)])


def _sections(mine: Longwall) -> Iterator[str]:
    yield from map(_sensor, mine.sensors)
    for left, right in zip(mine.legs.ids[::2], mine.legs.ids[1::2], strict=True):
        yield (
            f'[[support]]\nid = "{left.partition(".")[0]}"\nlegs = ["{left}", "{right}"]\n'
            f"bore_mm = {mine.bore_mm:g}\n"
            f'limits = [{{ level = "warning", at_or_above = {0.99 * mine.rated_kn:g}, '
            f"clear_below = {0.9 * mine.rated_kn:g}, off_delay_s = 15 }}]\n"
        )
    for number in range(1, len(mine.stations) + 1):
        yield _MODEL.format(f"G{number}") + _GOAF_LIMITS


def _sensor(sensor: Sensor) -> str:
    text = f'[[sensor]]\nid = "{sensor.id}"\n'
    if sensor.name != sensor.id:
        text += f'name = "{sensor.name}"\n'
    text += f'quantity = "{sensor.quantity}"\nunit = "{sensor.unit}"\n'
    text += f"stale_after_s = {_MISSED_SAMPLES * sensor.period_s:g}\n"
    if sensor.location:
        text += f'location = "{sensor.location}"\n'
    if sensor.id.endswith(".thermocouple"):
        text += _GOAF_LIMITS
    return text
