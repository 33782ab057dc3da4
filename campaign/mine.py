"""Simulated methane heads that publish without pause, and remember all that they have sent."""

import json
import threading
import time
from collections.abc import Iterable
from random import Random
from typing import Any

import paho.mqtt.client as mqtt

from campaign.oracle import Reading
from helpers.live import ROOT, now_ms, until

CLEAN, CRITICAL = 0.1, 1.6
_IN_CRITICAL_BAND = 1.3
# On each limit and clearing value, and between them.
_VALUES = (CLEAN, CLEAN, 0.79, 0.8, 0.9, 1.0, 1.1, 1.19, 1.2, 1.3, 1.5, CRITICAL)
_CHANGE_SHARE, _DOUBTFUL_SHARE, _COPY_SHARE = 0.1, 0.02, 0.01
_TICK_S = 0.02
_STEP_DOUBT_S = 2


class Mine:
    def __init__(self, port: int, sensors: list[str], rate: int, random: Random) -> None:
        self.sent: dict[str, list[Reading]] = {sensor: [] for sensor in sensors}
        self.parked = sensors[: len(sensors) // 10]
        """These go critical once and then stay inside its hysteresis: only memory holds them."""
        self.has_doubts = True
        self._sensors, self._rate, self._random = sensors, rate, random
        self._values = dict.fromkeys(sensors, CLEAN)
        self._last_ms = dict.fromkeys(sensors, 0)
        self._offset_ms, self._doubted_until = 0, 0.0
        self._published = self._accepted = 0
        self._is_resending = False
        self._lock = threading.RLock()
        self._playing = threading.Event()
        self._closed = False
        self._client = client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, "mine")
        client.max_inflight_messages = 0
        client.reconnect_delay_set(1, 1)
        client.on_publish, client.on_disconnect = self._on_accepted, self._on_lost
        client.connect("127.0.0.1", port)
        client.loop_start()
        until(client.is_connected, "the sensors to connect")
        threading.Thread(target=self._play, daemon=True).start()

    def start(self) -> None:
        self.send_all(CRITICAL, self.parked)
        self._values |= dict.fromkeys(self.parked, _IN_CRITICAL_BAND)
        self.resume()

    def resume(self) -> None:
        self._playing.set()

    def stop(self) -> None:
        self._playing.clear()
        with self._lock:
            self.await_broker()

    def close(self) -> None:
        self._closed = True
        self._playing.set()
        self._client.disconnect()
        self._client.loop_stop()

    def await_broker(self) -> None:
        published = self._published
        until(lambda: self._accepted >= published, "the broker to take the readings")

    def set_clock(self, offset_s: int, is_wrong: bool) -> None:
        """`is_wrong`: it parts from the gateway's, so for a while nothing may clear."""
        with self._lock:
            self._offset_ms = offset_s * 1000
            self._doubted_until = time.monotonic() + _STEP_DOUBT_S * is_wrong

    def send_all(self, value: float, sensors: Iterable[str] | None = None) -> None:
        with self._lock:
            for sensor in self._sensors if sensors is None else sensors:
                self._send(sensor, self._note(sensor, value))

    def swing(self, times: int) -> int:
        """In one message each, sensors go over the limit and back. Returns how many readings."""
        swinging = self._sensors[len(self.parked) :]
        for sensor in swinging:
            with self._lock:
                self._send(sensor, [self._note(sensor, v) for v in (CRITICAL, CLEAN) * times])
        return 2 * times * len(swinging)

    def publish(self, topic: str, payload: bytes) -> None:
        with self._lock:
            self._published += 1
            self._client.publish(f"{ROOT}/{topic}", payload, qos=1)

    def _play(self) -> None:
        while self._playing.wait() and not self._closed:
            with self._lock:
                # After an outage new readings wait for the old ones, so that the order is known.
                self._is_resending &= self._accepted < self._published
                if self._playing.is_set() and not self._is_resending:
                    for _ in range(round(self._rate * _TICK_S)):
                        self._read(self._random.choice(self._sensors))
            time.sleep(_TICK_S)

    def _read(self, sensor: str) -> None:
        chance = self._random.random
        if self.has_doubts and chance() < _DOUBTFUL_SHARE:
            self._send(sensor, self._doubtful(sensor))
            return
        if chance() < _CHANGE_SHARE and sensor not in self.parked:
            self._values[sensor] = self._random.choice(_VALUES)
        body = self._note(sensor, self._values[sensor])
        for _ in range(1 + (chance() < _COPY_SHARE)):
            self._send(sensor, body)

    def _doubtful(self, sensor: str) -> dict[str, Any]:
        value = self._random.choice((CLEAN, CLEAN, CRITICAL))
        match self._random.choice(("null", "fault", "history", "calibrating", "old")):
            case "null":
                return self._note(sensor, None, may_raise=False)
            case "fault":
                return self._note(sensor, value, may_raise=False) | {"status": "fault"}
            case "history":
                return self._note(sensor, value, may_raise=False) | {"history": True}
            case "calibrating":
                return self._note(sensor, value, may_clear=False) | {"status": "calibrating"}
            case _:
                return self._note(sensor, value, may_clear=False, age_ms=86_400_000)

    def _note(
        self,
        sensor: str,
        value: float | None,
        may_raise: bool = True,
        may_clear: bool = True,
        age_ms: int = 0,
    ) -> dict[str, Any]:
        self._last_ms[sensor] = max(now_ms(), self._last_ms[sensor] + 1)
        ts, now = self._last_ms[sensor] + self._offset_ms - age_ms, time.monotonic()
        may_clear = may_clear and may_raise and now >= self._doubted_until
        self.sent[sensor].append(Reading(sensor, ts, value, may_raise, may_clear, now))
        return {"ts": ts, "value": value}

    def _send(self, sensor: str, body: object) -> None:
        self.publish(f"sensors/{sensor}", json.dumps(body).encode())

    def _on_accepted(self, *_: object) -> None:
        self._accepted += 1

    def _on_lost(self, *_: object) -> None:
        self._is_resending = True
