"""The site file of the simulated longwall."""

from collections.abc import Iterable, Mapping

from pitwatch.simulation.instruments import ANALYSER, Sensor
from pitwatch.simulation.longwall import Longwall

_TEXT = """\
# A simulated longwall. Nothing here is a measurement.

[site]
id = "demo"
timezone = "Asia/Shanghai"
regulation = "cn-2025"
data_dir = "data"
simulated = true  # so is any model that is retrained on its history

[broker]
url = "mqtt://127.0.0.1:{port}"
protocol = "3.1.1"  # the demo's embedded broker speaks nothing newer

[reports]
points = ["T*", "*.co", "*.thermocouple", "return.*", "shaft.*", "district.emission", "face.*.load"]

# A location brings the regulation's limits.
{sensors}
{forecast}[[airway]]
id = "belt"
name = "Belt road"
co_sensors = ["belt1.co", "belt2.co"]

[[barometer]]
id = "barometer"
pressure = "surface.pressure"
void_m3 = {mine.goaf_void_m3:.0f}

[[shaft]]
id = "intake"
name = "Intake shaft"
depth_m = {depth_m:g}
surface_temperature = "surface.temperature"
humidity = "surface.humidity"
pressure = "surface.pressure"
foot_temperature = "shaft.temperature"
model = "shipped:shaft-air-temperature"
allow_simulated = true  # the shipped models have seen only simulated mines

[[emission]]
id = "district"
name = "Longwall district"
methane = "T2"
intake_methane = "T3"
co = "return.co"
air_speed = "return.air_speed"
area_m2 = {mine.return_area_m2:g}
model = "shipped:gas-emission"
allow_simulated = true

[emission.model_inputs]
{seam}
[emission.baseline]
output_t_day = 6130
gas_content_m3_t = 3.8
residual_m3_t = 2.13
cut_height_m = 3.2
face_length_m = 200
drained_width_m = 14
adjacent = [
  {{ gas_content_m3_t = 4.5, residual_m3_t = 2.4, thickness_m = 1, released_fraction = 0.6 }},
]

[[plan]]
id = "heating"

[[plan.stage]]
name = "signs of oxidation"
name_zh = "氧化征兆"
level = "warning"
any = [
  {{ of = "graham", at_or_above = 0.4, clear_below = 0.3 }},
  {{ of = "co", rise = "20 ppm", clear_below = "10 ppm", within_s = {trend_s:g} }},
  {{ of = "temperature", at_or_above = 50, clear_below = 45 }},
]
action = "Take a bag sample"
action_zh = "取气样送检"

[[plan.stage]]
name = "heating"
name_zh = "自热"
level = "alarm"
any = [{{ of = "temperature", at_or_above = 70, clear_below = 65 }}]
all = [{{ of = "graham", at_or_above = 1 }}, {{ of = "c2h4", at_or_above = "1 ppm" }}]
action = "Start nitrogen injection"
action_zh = "开始注氮"

[[goaf]]
id = "goaf"
advance = "face.advance"
incubation_days = 40

# Each station brings its sensors (G1.o2, G1.thermocouple…), its indices and its model.
[[station]]
id = "G{{n}}"
name = "Goaf station {{n}}"
numbers = {stations}
goaf = "goaf"
side = "alternate"
gases = [{gases}]
thermocouple = true
distance_m = "measured"
sample_every_s = {mine.pace.tube_sample_s:g}
tube_lag_s = {mine.pace.tube_lag_s:g}
plan = "heating"
model = "shipped:goaf-temperature"
allow_simulated = true
limits.temperature = [{{ level = "warning", at_or_above = 60, clear_below = 55 }}]

[[face]]
id = "face"
name = "Longwall face"
supports = {supports}
support_id = "S{{n:03}}"
gauges = ["left", "right"]
unit = "MPa"
bore_mm = {mine.bore_mm:g}
rated_kn = {mine.rated_kn:g}
web_m = {mine.pace.web_m:g}
interval_m = {interval_m:g}
{time_scale}model = "shipped:support-resistance"
allow_simulated = true

[face.model_inputs]
{roof}"""
_FORECAST = """\
[[model]]
id = "T1.forecast"
name = "Face methane forecast"
bundle = "shipped:methane-forecast"
allow_simulated = true

"""
_MISSED_SAMPLES = 10
_TREND_SAMPLES = 36


def site_text(mine: Longwall, port: int) -> str:
    seam, roof = dict(mine.geology["gas-emission"]), dict(mine.geology["support-resistance"])
    del seam["air_supply"]  # measured
    interval_m = roof.pop("weighting_interval")
    in_parts = {*mine.legs.ids, *(each.id for station in mine.stations for each in station.sensors)}
    scale = mine.pace.support_time_scale
    return _TEXT.format(
        port=port,
        mine=mine,
        sensors=_sensors(sensor for sensor in mine.sensors if sensor.id not in in_parts),
        depth_m=mine.geology["shaft-air-temperature"]["depth"],
        seam=_keys(seam),
        trend_s=_TREND_SAMPLES * mine.pace.tube_sample_s,
        stations=len(mine.stations),
        gases=", ".join(f'"{gas}"' for gas in ANALYSER),
        supports=len(mine.legs.ids) // 2,
        interval_m=interval_m,
        time_scale=f"time_scale = {scale:g}  # the simulated supports run fast\n" * (scale != 1),
        roof=_keys(roof),
        forecast=_FORECAST if mine.pace.sample_s <= 1 else "",  # it needs a reading every second
    )


def _keys(values: Mapping[str, float]) -> str:
    return "".join(f"{key} = {value:g}\n" for key, value in values.items())


def _sensors(sensors: Iterable[Sensor]) -> str:
    return "\n".join(
        f'[[sensor]]\nid = "{sensor.id}"\nname = "{sensor.name}"\nquantity = "{sensor.quantity}"\n'
        f'unit = "{sensor.unit}"\nstale_after_s = {_MISSED_SAMPLES * sensor.period_s:g}\n'
        + (f'location = "{sensor.location}"\n' if sensor.location else "")
        for sensor in sensors
    )
