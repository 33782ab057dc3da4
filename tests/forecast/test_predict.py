import json
import shutil

import numpy as np
import pytest

from helpers.commands import pitwatch
from helpers.forecasts import face, stamp, write_log


@pytest.fixture
def predict(bundle, tmp_path):
    return lambda *log: pitwatch("predict", bundle, write_log(tmp_path / "log.csv", *log)).rows


def test_no_later_row_affects_a_line(predict):
    times, columns = face(200, seed=2)
    times[121] = times[120]
    whole = predict(times, columns)
    for cut in (1, 50, 121):
        assert predict(times[:cut], {k: v[:cut] for k, v in columns.items()}) == whole[:cut]


def test_every_row_has_a_line_and_says_how_far_to_trust_it(predict):
    times, columns = face(60, seed=2, jitter_s=0)
    times[30:] += 3_600_000
    columns = {name: values.astype(object) for name, values in columns.items()}
    columns["cutting"][10], columns["T1"][12], columns["T1"][14] = "fault", "fault", 9999
    columns["T1"][50] = 40.0
    for values in columns.values():
        values[16], values[19] = "", values[18]
    times[19] = times[18]
    lines = predict(times, columns)
    assert [line["time"] for line in lines] == list(map(stamp, times))
    unready = {row: line["state"] for row, line in enumerate(lines) if line["state"] != "ready"}
    assert unready == dict.fromkeys([*range(6), *range(30, 36)], "warming_up") | dict.fromkeys(
        [10, 12, 14], "no_reading"
    )
    assert [row for row, line in enumerate(lines) if line["in_range"] == "false"] == sorted(
        [*unready, 50]
    )
    assert [row for row, line in enumerate(lines) if not line["prediction"]] == [12, 14]
    assert (lines[10]["prediction"], lines[10]["chance"]) == (lines[10]["present"], "")
    assert float(lines[0]["prediction"]) == pytest.approx(columns["T1"][0], abs=0.15)


def test_it_holds_in_a_gassier_stretch(predict):
    times, columns = face(600, seed=3, jitter_s=0, level=0.7)
    lines, now = predict(times, columns)[:-6], columns["T1"][:-6]
    peak = np.lib.stride_tricks.sliding_window_view(columns["T1"][1:], 6).max(axis=1)
    found, low, high = (
        np.array([float(r[k]) for r in lines]) for k in ("prediction", "low", "high")
    )
    assert np.mean((found - peak) ** 2) < 0.5 * np.mean((now - peak) ** 2)
    assert 0.8 < np.mean((low <= peak) & (peak <= high)) < 0.98


def test_a_long_log_in_other_units_gives_the_same(predict, bundle, tmp_path):
    times, columns = face(80, seed=2)
    lines = [
        f"{stamp(ts)},{name},{value},{unit}"
        for row, ts in enumerate(times)
        for name, value, unit in (
            ("noise", columns["noise"][row], ""),
            ("cutting", columns["cutting"][row], ""),
            ("T1", round(columns["T1"][row] * 1e4), "ppm"),
        )
    ]
    (tmp_path / "long.csv").write_text("\n".join(["time,sensor,value,unit", *lines]))
    long = pitwatch("predict", bundle, tmp_path / "long.csv").rows
    assert len(long) == len(lines)
    assert [float(line["prediction"]) for line in long[2::3]] == pytest.approx(
        [float(line["prediction"]) for line in predict(times, columns)], abs=1e-6
    )


def test_a_log_without_an_input_is_refused(bundle, tmp_path):
    times, columns = face(20, seed=2)
    ran = pitwatch("predict", bundle, write_log(tmp_path / "log.csv", times, {"T1": columns["T1"]}))
    assert (ran.status, ran.out) == (1, "")
    assert 'log.csv: there are no readings of "cutting"' in ran.err


def test_a_bundle_with_other_features_is_refused(bundle, tmp_path):
    path = shutil.copytree(bundle, tmp_path / "other") / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["inputs"][1]["name"] = "T1: something else"
    path.write_text(json.dumps(manifest))
    ran = pitwatch("predict", path.parent, write_log(tmp_path / "log.csv", *face(20, seed=2)))
    assert ran.status == 1 and "Train it again" in ran.err
