import json
import math

import pytest

from helpers.rig import Rig
from pitwatch.inputs.readings import RECORD, quality_words
from pitwatch.mqtt.topics import Topics
from pitwatch.service.receiver import Receiver


class Wire:
    """Stands in for the connection, and keeps what the agent publishes."""

    is_live = True

    def __init__(self):
        self.sent = []

    def publish_once(self, topic, payload):
        self.sent.append((topic.decode(), payload))


class Mine:
    """The receiver and the engine, with time in the test's hands."""

    def __init__(self, folder, *sections):
        self.rig = Rig(folder, *sections)
        self.wire = Wire()
        self._receive(None)

    @property
    def now(self):
        return self.rig.wall

    @property
    def rejected(self):
        return dict(self.receiver.status()["rejected"])

    @property
    def readings(self):
        """Sensor, value and quality of everything journalled."""
        ids = list(self.rig.engine.points)
        return [
            (ids[number], None if math.isnan(value) else value, quality_words(quality))
            for number, _, value, _, quality in RECORD.iter_unpack(self.rig.journal)
        ]

    @property
    def times(self):
        return [record[1] for record in RECORD.iter_unpack(self.rig.journal)]

    def send(self, topic, payload, flags=0, queued=False, then_wait=1):
        body = payload if isinstance(payload, bytes | str) else json.dumps(payload)
        body = body.encode() if isinstance(body, str) else body
        self.receiver.deliver([(topic.encode(), body, flags)], queued)
        assert "internal error" not in self.rejected
        return self.rig.collect() + self.wait(then_wait)

    def wait(self, seconds):
        events = []
        for _ in range(seconds):
            events += self.rig.wait(1)
            self.receiver.attend(self.wire)
        return events + self.rig.collect()

    def reload(self, *sections):
        self.rig.reload(*sections)
        self._receive(self.receiver)

    def restart(self):
        self.rig.restart()
        self.wire = Wire()
        self._receive(None)

    def reconnect(self):
        self.wire = Wire()
        self.receiver.attend(self.wire)
        return self.rig.collect()

    def _receive(self, before):
        self.receiver = Receiver(self.rig.engine, Topics("test"), before)
        self.receiver.attend(self.wire)


@pytest.fixture(scope="session")
def mine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    return lambda *sections: Mine(folder, *sections)
