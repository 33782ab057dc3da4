"""Real parts for tests: mosquitto, the agent as a process, and a client to watch them with."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import paho.mqtt.client as mqtt

from helpers.sites import write_site

PROGRAM = os.environ.get("MOSQUITTO") or shutil.which(
    "mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin"
)
ROOT = "mine/test"
PATIENCE_S = 40


def until(condition, what="the condition"):
    """Wait for something to come true. The limit only ends a test that has failed."""
    give_up_at = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < give_up_at, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def now_ms():
    return time.time_ns() // 1_000_000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def pitwatch(*words, **options):
    command = [sys.executable, "-m", "pitwatch", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def strict_json(payload):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(payload, parse_constant=refuse)


class Mosquitto:
    def __init__(self, folder, *settings, started=True, anonymous=True):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(dir=folder, prefix="broker-"))
        self.config = self.folder / "mosquitto.conf"
        lines = [
            f"user {getpass.getuser()}",
            f"allow_anonymous {str(anonymous).lower()}",
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
            *settings,
        ]
        self.config.write_text("\n".join(lines) + "\n")
        self.process = None
        if started:
            self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen([PROGRAM, "-c", self.config], stdout=log, stderr=log)
        until(self._is_listening, "mosquitto to listen")

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Gateway:
    def __init__(self, folder, server, *sections, started=True, env=None, url=None, **options):
        self.site = write_site(folder, *sections, url=url or server.url, **options)
        self.data = folder / "data"
        self.env = env or {}
        self._log = folder / "agent.log"
        self.process = None
        if started:
            self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print(self.log)  # pytest shows it if the test has failed

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def start(self, program=("-m", "pitwatch")):
        # Through a pipe, so that a limit on the agent's file sizes does not reach its log.
        self.process = subprocess.Popen(
            [sys.executable, *program, "run", self.site],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | self.env,
        )
        threading.Thread(target=self._keep_log, args=[self.process.stdout], daemon=True).start()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def run(self, command, *words):
        return pitwatch(command, self.site, *words, env=os.environ | self.env)

    def _keep_log(self, output):
        with output, self._log.open("ab", buffering=0) as log:
            for line in output:
                log.write(line)


class ControlRoom:
    def __init__(self, broker, username=None, password=None):
        self.events, self.alarms, self.signals, self.order = [], {}, {}, []
        self.status = {}
        self._subscribed = threading.Event()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, None, None, 5)
        self.client.username_pw_set(username, password)
        self.client.max_inflight_messages = 0
        self.client.on_connect = lambda client, *_: client.subscribe(
            [(f"{ROOT}/{topic}", 1) for topic in ("events", "alarms/#", "signals/#", "status")]
        )
        self.client.on_subscribe = lambda *_: self._subscribed.set()
        self.client.on_message = self._take
        window = mqtt.Properties(mqtt.PacketTypes.CONNECT)
        window.ReceiveMaximum = 65535
        self.client.connect("127.0.0.1", broker.port, properties=window)
        self.client.loop_start()
        assert self._subscribed.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def await_agent(self):
        """It subscribes before it sends its first heartbeat."""
        until(lambda: self.status.get("online"), "the agent's heartbeat")
        return self

    def publish(self, topic, payload, retain=False):
        body = payload if isinstance(payload, bytes | str) else json.dumps(payload)
        return self.client.publish(f"{ROOT}/{topic}", body, qos=1, retain=retain)

    def send(self, value, sensor="T1", ts=None, retain=False):
        ts = ts or now_ms()
        self.publish(f"sensors/{sensor}", {"ts": ts, "value": value}, retain)
        return ts

    def matching(self, type=None, alarm=None, **fields):
        """Each seq once, since QoS 1 may deliver an event twice."""
        wanted = {"type": type, "alarm": alarm} | fields
        return [
            event
            for event in {event["seq"]: event for event in list(self.events)}.values()
            if all(value in (None, event.get(key)) for key, value in wanted.items())
        ]

    def await_event(self, type=None, alarm=None, **fields):
        return until(lambda: self.matching(type, alarm, **fields), f"{type} {alarm} {fields}")[-1]

    def _take(self, client, userdata, message):
        kind, _, name = message.topic.removeprefix(f"{ROOT}/").partition("/")
        body = strict_json(message.payload)
        self.order.append(kind)
        if kind == "events":
            self.events.append(body)
        elif kind == "status":
            self.status = body
        else:
            getattr(self, kind)[name] = body
