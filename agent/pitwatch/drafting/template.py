"""The sensors of a new site file, with comments on what else it can hold."""

SOURCE_HINT = """\
# Sensors publish {"ts": <epoch ms>, "value": <number>} to mine/<site id>/sensors/<sensor id>.
# For another maker's gateway, add a source; `pitwatch discover BROKER` drafts one for you.
#
# [[source]]
# id = "plc"
# format = "thingsboard"  # or sparkplug, neuron, kepware, telegraf, influx, json
# topic = "v1/gateway/telemetry"
"""

_SENSORS = """\
# Examples: put the mine's own sensors in their place.

[[sensor]]
id = "T1"
name = "Face methane"
quantity = "ch4"  # co, co2, o2, temperature, air_speed, leg_pressure, …
unit = "%"  # the unit that it sends
stale_after_s = 60  # silence for longer than this is a fault
{methane_limits}
# tag = "001A01"  # its name in payloads and logs, if not the id
# source = "plc"  # read it from that source alone
# device = "LW1"  # if several devices send this tag
# scale = 0.25  # with the next two, turns 4-20 mA into 0-4 %
# offset = -1
# range = [0, 4]

[[sensor]]
id = "W1"
name = "Belt drive temperature"
quantity = "temperature"
unit = "°C"
limits = [  # levels are warning, alarm and critical
  {{ level = "warning", at_or_above = 45, clear_below = 42, on_delay_s = 30 }},
  {{ level = "alarm", at_or_above = 60, clear_below = 55, action = "Inspect the drive" }},
]

# A model's estimate is a signal like any other. `pitwatch train` makes the bundle.
#
# [[model]]
# id = "G3.temperature"
# bundle = "models/goaf-temperature"
# inputs = {{ distance = "G3.distance", o2 = "G3.o2", co2 = "G3.co2", ch4 = "G3.ch4" }}
# limits = [{{ level = "warning", at_or_above = 60, clear_below = 55 }}]
"""


def example_sensors(regulation: str) -> str:
    return _SENSORS.format(
        methane_limits='limits = [{ level = "alarm", at_or_above = 1.0, clear_below = 0.8 }]'
        if regulation == "none"
        else 'location = "face"  # brings the regulation\'s limits; `pitwatch check` lists them'
    )
