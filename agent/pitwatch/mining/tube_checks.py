"""Dilution of a beam tube's sample, told from two successive samples of one station.

Air or nitrogen thins every goaf gas by the same factor, which a change in the goaf does not.
"""

from statistics import median

from pitwatch.mining.gas_sample import AIR_O2_PCT, PPM, GasSample

# Each gas's level in fresh air, and how far above it the gas must be for a fall to be measurable.
_TRACERS = {
    "ch4": (0.0, 0.2),
    "co2": (0.04, 0.1),
    "co": (0.0, 5 * PPM),
    "h2": (0.0, 5 * PPM),
    "c2h6": (0.0, 5 * PPM),
}
_LEAST_O2_CHANGE_PCT = 0.5
_AGREEMENT = 0.12


def leaked_air_share(before: GasSample, after: GasSample, least: float = 0.25) -> float | None:
    """The share of air that a leak seems to add to `after`, or None if none is suspected.

    To follow a leak that lasts, keep the last sound sample as `before`.
    """
    return _share_added(before, after, AIR_O2_PCT, least)


def added_nitrogen_share(before: GasSample, after: GasSample, least: float = 0.25) -> float | None:
    """The share of nitrogen that seems to have been added since `before`, or None."""
    return _share_added(before, after, 0.0, least)


def _share_added(before: GasSample, after: GasSample, its_o2: float, least: float) -> float | None:
    if before.o2 is None or after.o2 is None or before.o2 == its_o2:
        return None
    if abs(after.o2 - before.o2) < _LEAST_O2_CHANGE_PCT:
        return None
    kept = [(after.o2 - its_o2) / (before.o2 - its_o2)]
    for gas, (in_air, measurable) in _TRACERS.items():
        old, new = getattr(before, gas), getattr(after, gas)
        added = in_air if its_o2 else 0.0
        if old is not None and new is not None and old - in_air >= measurable:
            kept.append((new - added) / (old - added))
    factor = median(kept)
    if len(kept) < 3 or factor > 1 - least or any(abs(k - factor) > _AGREEMENT for k in kept):
        return None
    return min(1 - factor, 1.0)
