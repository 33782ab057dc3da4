"""Dilution of a beam tube's sample, told by comparing samples of one station.

Air or nitrogen thins every goaf gas by the same factor, which a change in the goaf does not.
"""

from statistics import median

from msgspec import Struct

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
_SAMPLES_KEPT = 12
_LEAST_LASTING_SHARE = 0.15


class Dilution(Struct):
    """Follows one station's samples. It is plain data, which msgspec saves and restores.

    A dilution that sets in slowly shows only against an older sample. Once found, it lasts until
    it is seen to end, since a heating behind it would spoil the match with that older sample.
    """

    air_share: float = 0.0
    nitrogen_share: float = 0.0
    _sound: list[GasSample] = []

    def start_over(self) -> None:
        """The tube now samples another place."""
        self.air_share, self.nitrogen_share, self._sound = 0.0, 0.0, []

    def review(self, sample: GasSample) -> None:
        if sample.o2 is None:
            return
        if self.air_share or self.nitrogen_share:
            self._follow(self._sound[-1], sample)
        else:
            for before in self._sound:
                self.air_share = leaked_air_share(before, sample) or 0.0
                self.nitrogen_share = added_nitrogen_share(before, sample) or 0.0
                if self.air_share or self.nitrogen_share:
                    self._sound = [before]
                    break
        if not (self.air_share or self.nitrogen_share):
            self._sound = [*self._sound, sample][-_SAMPLES_KEPT:]

    def _follow(self, before: GasSample, sample: GasSample) -> None:
        """Air shows in the oxygen. Nitrogen shows in the seam gas too, since a heating takes O2."""
        assert before.o2 is not None and sample.o2 is not None
        if self.air_share:
            share = 1 - (AIR_O2_PCT - sample.o2) / (AIR_O2_PCT - before.o2)
        else:
            share = 1 - sample.o2 / before.o2
            if sample.ch4 is not None and before.ch4 and before.ch4 >= _TRACERS["ch4"][1]:
                share = min(share, 1 - sample.ch4 / before.ch4)
        share = min(share, 1.0) if share >= _LEAST_LASTING_SHARE else 0.0
        self.air_share, self.nitrogen_share = (share, 0.0) if self.air_share else (0.0, share)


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
