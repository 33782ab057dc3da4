"""Wet-bulb temperature, by PsychroLib's ASHRAE method."""

import math

import psychrolib

psychrolib.SetUnitSystem(psychrolib.SI)
_GRAVITY_OVER_GAS_CONSTANT = 9.81 / 287.05  # K/m, for air


def wet_bulb_c(dry_bulb_c: float, humidity_pct: float, pressure_hpa: float) -> float | None:
    """None for air that the method does not cover. Give the pressure where the air is."""
    if not (-100 < dry_bulb_c < 200 and 0 <= humidity_pct <= 105 and pressure_hpa > 0):
        return None
    # A hygrometer in saturated air reads a little over 100 %.
    humidity = min(humidity_pct / 100, 1)
    try:
        return float(psychrolib.GetTWetBulbFromRelHum(dry_bulb_c, humidity, pressure_hpa * 100))
    except ValueError:
        return None


def wet_bulb_below_c(
    surface_c: float, humidity_pct: float, pressure_hpa: float, foot_c: float, depth_m: float
) -> float | None:
    """At the foot of a shaft, if the air has gained no water on its way. A wet shaft adds some."""
    if not (-100 < min(surface_c, foot_c) <= max(surface_c, foot_c) < 100 and pressure_hpa > 0):
        return None
    mean_kelvin = (surface_c + foot_c) / 2 + 273.15
    compression = math.exp(_GRAVITY_OVER_GAS_CONSTANT * depth_m / mean_kelvin)
    vapour_pa = humidity_pct / 100 * psychrolib.GetSatVapPres(surface_c) * compression
    foot_humidity_pct = min(100 * vapour_pa / psychrolib.GetSatVapPres(foot_c), 100)
    return wet_bulb_c(foot_c, foot_humidity_pct, pressure_hpa * compression)
