from datetime import UTC, datetime

import numpy as np
import pytest
from pytest import approx

from pitwatch.simulation.incidents import DAY, HOUR
from pitwatch.simulation.layout import Pace
from pitwatch.simulation.leg_log import LegLog
from pitwatch.simulation.legs import EVERY_TRAIT, Legs


@pytest.fixture(scope="module")
def face():
    legs = Legs(1, 60, EVERY_TRAIT, Pace(), keep_cycles=True)
    shown = np.array([legs.read(60.0 * minute) for minute in range(5 * 1440)])
    return legs, shown, np.array(legs.cycles).T


def test_cycles_are_as_irregular_as_real_ones(face):
    _, shown, (_, set_s, released_s, setting, end) = face
    assert np.median(released_s - set_s) / 60 == approx(19, abs=5)
    assert np.percentile([setting, end], [25, 50, 75]) == approx([13, 20, 28], abs=2.5)
    assert np.mean(end < setting) == approx(0.48, abs=0.05)
    assert np.mean(shown[1:] == shown[:-1]) == approx(0.87, abs=0.05)


def test_at_a_sample_a_minute_the_release_is_mostly_not_seen(face):
    _, shown, (leg, _, released_s, _, _) = face
    minute, leg = np.ceil(released_s / 60).astype(int), leg.astype(int)
    before, after = shown[minute - 1, leg], shown[minute, leg]
    left = after[after < before] / before[after < before]
    assert np.mean(left < 0.2) == approx(0.25, abs=0.05)
    assert np.median(left) == approx(0.5, abs=0.05)


def test_the_truth_names_the_faults_that_the_gauges_show(face):
    legs, shown, (leg, _, _, setting, end) = face
    kept = [np.median((end / setting)[leg == n]) for n in range(120)]
    assert [n for n in range(120) if kept[n] < 0.75] == legs.leaking
    assert set(np.flatnonzero((shown == 60).any(axis=0))) == {
        s.leg for s in legs.gauges.stuck.spells
    }
    spell = legs.gauges.dropouts.spells[0]
    during = shown[int(spell.start_s / 60) : int(spell.end_s / 60), spell.leg]
    assert np.mean(during == 0) == approx(0.4, abs=0.15)


def test_a_vendors_export():
    log = LegLog(Legs(1, 60, EVERY_TRAIT, Pace()), 1, 9 * HOUR, 60, repeated_stamps=True)
    header, *rows = log.export(datetime(2024, 9, 1, 0, 2, tzinfo=UTC), unit_per_mpa=10)
    assert (len(header), header[1][-1], header[-1], rows[0][0]) == (60, "#", "", "2024/9/1 0:02")
    assert 1 - len({row[0] for row in rows}) / len(rows) == approx(0.4, abs=0.03)
    assert 100 < np.median([float(cell) for cell in rows[-1][1:-1]]) < 400


def test_a_log_has_no_rows_in_its_gaps():
    log = LegLog(Legs(1, 1, EVERY_TRAIT, Pace()), 1, 8 * DAY, 600, gaps=True)
    stamps = [stamp for stamp, _ in log]
    assert log.gaps
    assert not any(start <= stamp < end for stamp in stamps for start, end in log.gaps)
