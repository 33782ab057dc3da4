"""The engine on a test bench: time moves only when the test says so."""

import itertools

import msgspec

from helpers.sites import make_site
from pitwatch.alarms.alarm import Alarm
from pitwatch.engine.core import Engine
from pitwatch.engine.memory import Memory
from pitwatch.models.loading import load_bundles

START = 1_800_000_000_000
_COMMAND_IDS = itertools.count()


class Rig:
    """`send`, `wait` and `order` return their events, as "type alarm level" strings."""

    def __init__(self, folder, *sections, **options):
        self.folder = folder
        self.site = make_site(folder, *sections, **options)
        self.engine = Engine(self.site, START, load_bundles(self.site.bundle_folders))
        self.events = []
        self.journal = b""
        self._alarms = {}
        self._memory = Memory()

    @property
    def wall(self):
        return self.engine.timeline.wall

    @property
    def last(self):
        return self.events[-1]

    def state(self, alarm="T1.high"):
        return self.engine.board.alarms[alarm].state

    def send(self, value, sensor="T1", *, after=1, age=0, status=0, ts="now"):
        """`after` seconds on, a reading stamped `age` seconds ago."""
        self.engine.advance(self.engine.timeline.now + round(after * 1000))
        ts = self.wall - round(age * 1000) if ts == "now" else ts
        point = self.engine.sensors[sensor]
        if status or ts is None:
            self.engine.intake.examine(point, ts, value, status)
        else:
            self.engine.intake.take(point, ts, value)
        return self.collect()

    def send_all(self, values, after=1):
        """One reading of each sensor, all stamped alike."""
        events = self.wait(after)
        for sensor, value in values.items():
            events += self.send(value, sensor, after=0)
        return events

    def wait(self, seconds):
        self.engine.advance(self.engine.timeline.now + round(seconds * 1000))
        return self.collect()

    def order(self, action, alarm="T1.high", retained=False, **fields):
        known = self.engine.board.alarms.get(alarm)
        command = {
            "id": f"command-{next(_COMMAND_IDS)}",
            "action": action,
            "by": "control room",
            "why": "a test",
            "expires": self.wall + 30_000,
            "alarm": alarm,
            "event": known.last.seq if known and known.last else None,
        }
        self.engine.commands.take(msgspec.json.encode(command | fields), retained)
        return self.collect()

    def step_gateway_clock(self, seconds):
        self.engine.clock.observe(self.engine.timeline.skew + round(seconds * 1000))
        return self.collect()

    def restart(self, *sections, downtime=1, **options):
        """Through the encoded state, as the store keeps it. Sections replace the site's."""
        if sections:
            self.site = make_site(self.folder, *sections, **options)
        memory = self._memory
        memory.next_seq = self.engine.board.next_seq
        memory.alarms = [msgspec.json.decode(body, type=Alarm) for body in self._alarms.values()]
        bundles = load_bundles(self.site.bundle_folders)
        self.engine = Engine(self.site, self.wall + round(downtime * 1000), bundles, memory)
        return self.wait(0)

    def reload(self, *sections, **options):
        self.site = make_site(self.folder, *sections, **options)
        self.engine = self.engine.succeeded_by(self.site, load_bundles(self.site.bundle_folders))
        return self.wait(0)

    def collect(self, everything=False):
        self.engine.settle()
        changes, memory = self.engine.collect(everything), self._memory
        self._alarms |= {alarm.id: msgspec.json.encode(alarm) for alarm in changes.alarms}
        memory.facts |= changes.facts
        if changes.journal:
            self.journal += changes.journal
            memory.blocks_after.append((self.engine.catalogue, changes.journal))
        if changes.checkpoint:
            memory.checkpoint = changes.checkpoint
            memory.blocks_before, memory.blocks_after = memory.blocks_after, []
        self.events += changes.events
        return [" ".join(filter(None, (e.type, e.alarm, e.level))) for e in changes.events]
