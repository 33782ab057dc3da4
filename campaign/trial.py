"""One scenario's parts, and the checks that every scenario ends with.

Sensors publish to one broker, and the control room listens on the uplink's.
"""

import csv
import io
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from random import Random

from campaign import oracle
from campaign.mine import CLEAN, Mine
from campaign.room import Room
from helpers.live import Gateway, Mosquitto, until
from helpers.proxy import Proxy
from helpers.sites import sensor

DEADLINE_S = 2.0
MEMORY_MIB = 160
_RATE = 500
_LONG_QUEUE = "max_queued_messages 500000"
_LIMITS = ", ".join(
    f'{{ level = "{level}", at_or_above = {limit}, clear_below = {clear} }}'
    for level, (limit, clear) in oracle.LIMITS.items()
)


@dataclass
class Result:
    readings: int = 0
    alarms_due: int = 0
    peak_mib: float = 0
    slowest_s: float | None = None
    """From a reading to its alarm in the control room, while the disk was at fault."""
    notes: list[str] = field(default_factory=list)
    breaches: dict[str, list[str]] = field(default_factory=dict)


class Periods(list[tuple[float, float]]):
    @contextmanager
    def during(self, lead_s: float = 0) -> Iterator[None]:
        began = time.monotonic() - lead_s
        yield
        self.append((began, time.monotonic()))

    def cover(self, moment: float) -> bool:
        return any(began <= moment <= ended for began, ended in self)


class Trial:
    def __init__(self, folder: Path, seed: str, is_short: bool, stack: ExitStack) -> None:
        self.folder, self.is_short, self._stack = folder, is_short, stack
        self.random, self._seed = Random(seed), seed
        self.result = Result()
        self.broker_may_lose, self.disk_may_lose, self.timed = Periods(), Periods(), Periods()

    def set_up(
        self,
        *sections: str,
        sensors: int = 200,
        stale_after_s: int = 600,
        broker: tuple[str, ...] = (_LONG_QUEUE,),
        env: dict[str, str] | None = None,
        is_proxied: bool = False,
    ) -> None:
        enter = self._stack.enter_context
        self.broker = enter(Mosquitto(self.folder, *broker))
        self.uplink = enter(Mosquitto(self.folder, _LONG_QUEUE))
        self.proxies = {
            name: enter(Proxy(server.port))
            for name, server in (("broker", self.broker), ("uplink", self.uplink))
            if is_proxied
        }
        near, far = self.proxies.values() or (self.broker, self.uplink)
        keepalive = "keepalive_s = 2\n" if self.is_short else ""
        ids = [f"T{number}" for number in range(sensors)]
        heads = (
            sensor(id_, f"[{_LIMITS}]", more=f"stale_after_s = {stale_after_s}") for id_ in ids
        )
        self.room = enter(Room(self.uplink))
        self.agent = Gateway(
            self.folder,
            near,
            f'\n[uplink]\nurl = "{far.url}"\n{keepalive}',
            *heads,
            *sections,
            started=False,
            env=env,
            settings=keepalive,
        )
        self._stack.callback(self.agent.kill)
        self.mine = Mine(self.broker.port, ids, _RATE, Random(f"{self._seed} mine"))
        self._stack.callback(self.mine.close)

    def begin(self, program: tuple[str, ...] = ("-m", "pitwatch")) -> None:
        self.agent.start(program)
        self.await_links()
        self.mine.start()
        self.go_on(1)

    def go_on(self, seconds: float) -> None:
        time.sleep(seconds / 2 if self.is_short else seconds)

    def kill(self) -> None:
        assert self.agent.process.poll() is None, "the agent has died by itself"
        self._note_memory()
        self.agent.kill()

    def restart(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        wills = self.room.wills
        self.kill()
        until(lambda: self.room.wills > wills, "the will")
        meanwhile()
        self.agent.start()
        self.await_links()

    def await_links(self) -> None:
        self.await_status(lambda status: all(ln["connected"] for ln in status["links"].values()))

    def await_status(self, condition: Callable[[dict], object]) -> None:
        def holds() -> object:
            status = self.room.status
            return status.get("online") and condition(status)

        until(holds, "the heartbeat to show it")

    def await_event(self, type_: str, alarm: str | None, since: float) -> None:
        until(lambda: self.room.has_heard(type_, alarm, since), f"{type_} {alarm or ''}")

    @contextmanager
    def announced(self, alarm: str | None, type_: str = "raised") -> Iterator[None]:
        """What is done inside must reach the control room as this event."""
        since = time.monotonic()
        yield
        self.await_event(type_, alarm, since)

    def catch_up(self) -> None:
        """Until the agent has judged all that was sent, and the control room has heard of it."""
        marker = next(reversed(self.mine.sent))

        def has_caught_up() -> bool:
            return self.room.alarms.get(f"{marker}.high", {}).get("ts", -1) in stamps

        stamps: set[int] = set()
        self.mine.stop()
        for _ in range(30):  # a sensor whose clock was wrong needs a run of readings
            self.mine.send_all(1.6, [marker])
            self.mine.send_all(CLEAN, [marker])
            stamps = {self.mine.sent[marker][-1].ts}
            if _within(1.5, has_caught_up):
                break
        else:
            raise AssertionError("the agent did not catch up")
        last = self.room.alarms[f"{marker}.high"]["seq"]
        until(lambda: last in self.room.by_seq, "the last event")

    def finish(self, is_exact: bool = True) -> None:
        """`is_exact`: nothing has given the agent cause to hold an alarm longer than the oracle."""
        result, room = self.result, self.room
        self.catch_up()
        self._note_memory()
        stored = self._stored()
        arrived, lost = {}, []
        for sensor_id, readings in self.mine.sent.items():
            arrived[sensor_id] = []
            for reading in readings:
                if (sensor_id, reading.ts, reading.value) not in stored:
                    if self.broker_may_lose.cover(reading.sent_at):
                        continue
                    if not self.disk_may_lose.cover(reading.sent_at):
                        lost.append(f"{sensor_id} read {reading.value} at {reading.ts}")
                arrived[sensor_id].append(reading)
        verdict = oracle.judge(arrived, list(room.events))
        wrong_states = []
        for sensor_id, readings in arrived.items():
            *_, due = 0, *oracle.levels(readings)
            shown = oracle.level_shown(room.alarms.get(f"{sensor_id}.high"))
            if shown < due or (is_exact and shown > due):
                wrong_states.append(f"{sensor_id}.high is shown at level {shown}, not {due}")
        result.readings = sum(map(len, self.mine.sent.values()))
        result.alarms_due = verdict.alarms_due
        timed = (delay for sent_at, delay in verdict.delays if self.timed.cover(sent_at))
        result.slowest_s = max(timed, default=None)
        result.breaches |= {
            "missed alarm": verdict.missed,
            "false clear": verdict.false_clears,
            "alarm without cause": verdict.invented if is_exact else [],
            "lost reading": lost,
            "wrong state": wrong_states,
            "out of order": room.disorders,
            "unannounced gap": self._gaps(),
            "stuck alarm": self._stuck_in_clean_air(),
            "agent error": [e["message"] for e in room.events if e["alarm"] == "agent.error"],
            "memory": [f"{result.peak_mib:.0f} MiB"] * (result.peak_mib > MEMORY_MIB),
        }

    def _stored(self) -> set[tuple[str, int, float | None]]:
        export = self.agent.run("export", "--signal", "T*")
        assert export.returncode == 0, export.stderr
        stored = set()
        for when, signal, value, _ in list(csv.reader(io.StringIO(export.stdout)))[1:]:
            ts = round(datetime.fromisoformat(when).timestamp() * 1000)
            key = signal, ts, float(value) if value else None
            is_number = math.isfinite(float(value or "nan"))  # garbage has no time of its own
            assert not (is_number and key in stored), f"{key} is in the history twice"
            stored.add(key)
        return stored

    def _gaps(self) -> list[str]:
        events = self.room.by_seq
        return [
            f"events are missing before seq {seq}"
            for seq in sorted(events)[1:]
            if seq - 1 not in events and not self._is_skip(seq)
        ]

    def _is_skip(self, seq: int) -> bool:
        """The notice comes among the first events of a start."""
        events = self.room.by_seq
        return any(events.get(seq + n, {}).get("type") == "seq_skipped" for n in range(5))

    def _stuck_in_clean_air(self) -> list[str]:
        def standing() -> list[str]:
            states = [self.room.alarms.get(f"{id_}.high") for id_ in self.mine.sent]
            return [state["alarm"] for state in states if state and state["active"]]

        for _ in range(10):
            self.mine.send_all(CLEAN)
            if _within(1.5, lambda: not standing()):
                break
        return standing()

    def _note_memory(self) -> None:
        status = Path(f"/proc/{self.agent.process.pid}/status").read_text()
        with suppress(TypeError):  # one that has only just been started has no figure yet
            peak_kib = int(re.search(r"VmHWM:\s+(\d+)", status)[1])
            self.result.peak_mib = max(self.result.peak_mib, peak_kib / 1024)


def _within(seconds: float, condition: Callable[[], bool]) -> bool:
    give_up_at = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > give_up_at:
            return False
        time.sleep(0.02)
    return True
