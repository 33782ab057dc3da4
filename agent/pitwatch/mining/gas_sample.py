"""One sample of mine air."""

from typing import NamedTuple

AIR_O2_PCT = 20.93
PPM = 1e-4  # in %
GASES = ("o2", "n2", "co2", "ch4", "co", "h2", "c2h4", "c2h6", "c2h2", "ar")
TRACE_GASES = ("co", "h2", "c2h4", "c2h6", "c2h2")  # those that analysers give in ppm


class GasSample(NamedTuple):
    """Every gas in % by volume, and None where it was not measured. Never mix two samples.

    `argon_free` says that the measured `n2` leaves argon out, as it does if `ar` is given.
    """

    o2: float | None = None
    n2: float | None = None
    co2: float | None = None
    ch4: float | None = None
    co: float | None = None
    h2: float | None = None
    c2h4: float | None = None
    c2h6: float | None = None
    c2h2: float | None = None
    ar: float | None = None
    argon_free: bool = False

    def total(self) -> float:
        return sum(filter(None, self[: len(GASES)]))

    def nitrogen(self) -> float | None:
        """As measured, or else what the main gases leave."""
        if self.n2 is not None:
            return self.n2
        if self.o2 is None or self.co2 is None or self.ch4 is None:
            return None
        return max(100 - self.total(), 0.0)

    def o2_in_air_per_n2(self) -> float:
        """Nitrogen by difference holds the argon too, unless that was measured."""
        without_argon = self.ar is not None or (self.argon_free and self.n2 is not None)
        return 0.268 if without_argon else 0.265

    def flaw(self) -> str | None:
        """Why no air can have this make-up, if so. A little drift below zero is no flaw."""
        for gas, value in zip(GASES, self, strict=False):
            drift = 5 * PPM if gas in TRACE_GASES else 0.1
            if value is not None and not -drift <= value <= 100:
                return f"{gas.upper()} of {value:g} % is impossible"
        if self.o2 is not None and self.o2 > 25:
            return f"O2 of {self.o2:g} % is impossible in mine air"
        if self._is_complete() and (total := self.total()) < 2:
            return f"gases that add up to {total:.1f} % are impossible"  # fractions, most likely
        return None

    def imbalance(self) -> str | None:
        """A caution, if the gases add up too far from 100 % for a sound analysis."""
        total = self.total()
        if total > 103 or (self._is_complete() and total < 95):
            return f"the gases add up to {total:.1f} %"
        return None

    def _is_complete(self) -> bool:
        return None not in (self.o2, self.n2, self.co2, self.ch4)
