import msgspec
import pytest
from pytest import approx

from pitwatch.mining.face import Face
from pitwatch.mining.leg_cycles import LegRules
from pitwatch.simulation.leg_scoring import score_face

SUPPORTS = {f"S{n}": (f"S{n}.left", f"S{n}.right") for n in range(1, 10)}
SHAPE = [0.4, 0.7, 0.8, 0.85, 0.9, 0.95, 1, 1, 1, 1, 1, 1]
MIDDLE = ("S4", "S5", "S6")


class Mine:
    def __init__(self):
        self.face = Face.of(SUPPORTS)
        self.ts = 0

    def shear(self, times=1, pressure=lambda leg, minute: 28 * SHAPE[minute]):
        for minute in [*range(len(SHAPE))] * times:
            self.ts += 60_000
            for leg in self.face.legs():
                if (mpa := pressure(leg.id, minute)) is not None:
                    leg.feed(self.ts, mpa)
            self.face.review(self.ts)


def heavy_middle(leg, minute):
    return (39 if leg.startswith(MIDDLE) else 28) * SHAPE[minute]


def test_a_weighting_is_seen_in_its_first_cycle_and_names_its_supports():
    mine = Mine()
    mine.shear(10)
    assert mine.face.weighting is None
    mine.shear(1, heavy_middle)
    assert mine.face.weighting.lines == ["middle"]
    assert mine.face.weighting.supports == list(MIDDLE)
    mine.shear(3, heavy_middle)
    mine.shear(11)
    assert mine.face.weighting is None
    assert mine.face.last_weighting.peak_mpa == 39
    assert mine.face.last_weighting.dynamic_coefficient == approx(39 / 28, abs=0.03)
    mine.shear(1, heavy_middle)
    assert (mine.face.weighting.interval_shears, mine.face.weighting.interval_m) == (15, 12)


@pytest.mark.parametrize("shown", [None, 0, 60])
def test_losing_the_heavy_supports_gauges_ends_no_weighting(shown):
    mine = Mine()
    mine.shear(10)
    mine.shear(2, heavy_middle)
    mine.shear(9, lambda leg, minute: shown if leg.startswith(MIDDLE) else 28 * SHAPE[minute])
    assert mine.face.weighting is not None


def test_faulty_legs_are_listed_until_they_are_mended():
    def pressure(leg, minute):
        sound = 28 * SHAPE[minute]
        faults = {
            "S1.left": 26 * 0.9**minute,
            "S2.right": 21.5,
            "S3.left": 60,
            "S7.left": sound / 2,
        }
        return faults.get(leg, sound)

    mine = Mine()
    mine.shear(7, pressure)
    assert mine.face.leaking_legs() == ["S1.left"]
    assert mine.face.stuck_gauges() == ["S2.right", "S3.left"]
    assert mine.face.low_set_legs(20) == ["S7.left"]
    mine.shear(12)
    assert mine.face.leaking_legs() == mine.face.stuck_gauges() == mine.face.low_set_legs(20) == []


def test_a_saved_face_resumes_under_new_rules_unless_its_supports_have_changed():
    mine = Mine()
    mine.shear(10)
    mine.shear(1, heavy_middle)
    saved = msgspec.msgpack.decode(msgspec.msgpack.encode(mine.face), type=Face)
    assert saved == mine.face
    resumed = Face.of(SUPPORTS, LegRules(yield_mpa=45)).resumed_from(saved)
    assert resumed.weighting == mine.face.weighting
    assert {leg.rules.yield_mpa for leg in resumed.legs()} == {45}
    assert Face.of({"S1": ["S1"]}).resumed_from(saved).weighting is None


@pytest.mark.parametrize(("supports", "days", "period_s"), [(60, 3, 60), (6, 1, 1)])
def test_cycles_of_a_simulated_face_with_every_fault(supports, days, period_s):
    counts = score_face(7, supports, days, period_s)
    assert counts["cycles found"] >= 0.96 * counts["cycles"] > 0
    assert counts["cycles false"] < 0.04 * counts["cycles found"]


def test_weightings_and_leaks_of_a_simulated_face_with_every_fault():
    counts = score_face(8, 120, 4, 60)
    found = counts["weightings found"]
    assert 2 * found >= 0.85 * (counts["weightings"] + found + counts["weightings false"]) > 0
    assert (counts["leaks found"], counts["leaks false"]) == (counts["leaks"], 0)
