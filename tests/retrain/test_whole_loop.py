"""A simulated goaf whose rock is warmer than the shipped model's, through a real broker."""

import math
import random
import time

import numpy as np

from helpers.commands import pitwatch
from helpers.live import now_ms, until
from pitwatch.history.reader import History
from pitwatch.models.manifest import read_manifest
from pitwatch.simulation.goaf_physics import goaf_gases, normal_temperature_c

WARMER_C, STEP_MS, LAG = 14, 40, 5
STATION = f"""
[[station]]
id = "G1"
gases = ["o2", "co2", "ch4"]
thermocouple = true
distance_m = "measured"
sample_every_s = {STEP_MS / 1000}
tube_lag_s = {LAG * STEP_MS / 1000}
model = "shipped:goaf-temperature"
limits.temperature = [{{ level = "warning", at_or_above = 70, clear_below = 65 }}]
"""


class Goaf:
    """Its clock starts in the past and runs fast, yet every reading is fresh enough."""

    def __init__(self, room):
        self.room, self.random, self.sent = room, random.Random(0), 0
        self.start, self.truth = now_ms() - 30_000, {}

    def state(self, step):
        distance = 20 + step * 1.3 % 110
        heating = 60 * max(math.sin(step / 9), 0) ** 4
        return distance, normal_temperature_c(distance, False) + heating

    def sample(self):
        self.sent += 1
        ts = self.start + self.sent * STEP_MS
        distance, drawn_c = self.state(self.sent - LAG)
        gases = goaf_gases(distance, False, drawn_c)
        values = {gas: gases[gas] * self.random.gauss(1, 0.003) for gas in ("o2", "co2", "ch4")}
        thermocouple = self.state(self.sent)[1] + WARMER_C + self.random.gauss(0, 0.2)
        for name, value in {"thermocouple": thermocouple, "distance": distance, **values}.items():
            self.room.send(round(value, 3), f"G1.{name}", ts)
        self.truth[ts] = drawn_c + WARMER_C
        return ts

    def run(self, samples):
        times = []
        self.start = max(self.start, now_ms() - 30_000 - self.sent * STEP_MS)  # on a slow machine
        for _ in range(samples):
            times.append(self.sample())
            time.sleep(0.004)
        until(lambda: self.room.signals.get("G1.temperature", {}).get("ts") == times[-1])
        return times

    def error(self, data, times):
        def stored():
            with History(data) as history:
                found = history.readings("G1.temperature", times[0], times[-1] + 1)
            return found if times[-1] in found.ts else None

        ts, estimates, _ = until(stored, "the estimates to be stored")
        return np.sqrt(np.mean((estimates - [self.truth[each] for each in ts]) ** 2))


def test_drift_retraining_a_live_swap_a_refusal_and_a_rollback(
    broker, gateway, control_room, tmp_path
):
    key, backup, out = tmp_path / "office.pem", tmp_path / "backup", tmp_path / "retrained"
    trust = pitwatch("models", "keygen", key).out + "drift_window_s = 1.2\n"
    agent = gateway(broker, STATION, trust, started=False)
    agent.site.write_text(agent.site.read_text().replace("[broker]", "simulated = true\n[broker]"))
    agent.start()
    room = control_room(broker).await_agent()
    goaf = Goaf(room)

    shipped_error = goaf.error(agent.data, goaf.run(500))
    assert "G1.temperature is out by" in room.await_event("raised", "models.drift")["message"]
    until(lambda: room.status["accuracy"]["G1.temperature"]["drifting"])

    def retrain(data, recipe):
        assert pitwatch("backup", agent.site, "--out", data).status == 0
        office = "--data", data, "--out", out, "--key", key, "--part-bytes", 8000
        return pitwatch("retrain", agent.site, *office, "--recipe", recipe, "--augment", "none")

    first = retrain(backup, "extra-trees")
    assert "Promoted, as it is better than the present model" in first.out, first
    assert read_manifest(out / "G1.temperature").provenance == "simulated"
    assert "signed by ed25519:" in room.await_event("model_changed")["message"]
    room.await_event("settings_changed", signal="G1.temperature")
    room.await_event("cleared", "models.drift")

    retrained_error = goaf.error(agent.data, goaf.run(200))
    print(f"RMSE on later data: {shipped_error:.2f}, then {retrained_error:.2f}")
    assert retrained_error < shipped_error / 2

    second = retrain(tmp_path / "later", "ridge")
    assert second.status == 0 and "Not promoted: it is not at least 2% better" in second.out
    assert len(room.matching("model_changed")) == 1

    assert pitwatch("models", "rollback", agent.site, "G1.*", "--why", "a drill").status == 0
    while not room.matching("model_changed", why="a drill"):  # readings flow through the swap
        goaf.sample()
        time.sleep(0.02)
        assert goaf.sent < 1800
    assert goaf.error(agent.data, goaf.run(100)) > 2 * retrained_error
    with History(agent.data) as history:
        assert history.readings("G1.thermocouple").ts.tolist() == list(goaf.truth)
    assert agent.process.poll() is None and not room.matching("reloaded")
