"""Wet-bulb temperature, by PsychroLib's ASHRAE method."""

import psychrolib

psychrolib.SetUnitSystem(psychrolib.SI)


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
