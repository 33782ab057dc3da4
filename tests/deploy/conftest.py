"""The shipped broker configuration, with only its folders, ports and names filled in."""

import getpass
import re
import shutil
import signal
import ssl
import subprocess
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest

from helpers.live import Gateway, Mosquitto, free_port, until

DEPLOY = Path(__file__).parents[2] / "deploy"
PASSWORD = "a test password"


class Client:
    def __init__(self, broker, user, port, client_id=None, certified=True):
        self.heard, self._answers = [], {}
        self._client = client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2, client_id or uuid.uuid4().hex, protocol=5
        )
        client.max_inflight_messages = 0
        client.username_pw_set(user, user and PASSWORD)
        if port != 1883:
            context = ssl.create_default_context(cafile=broker.ca_file)
            if certified and port == 8883:
                context.load_cert_chain(*broker.identity)
            client.tls_set_context(context)
        client.on_connect = lambda _, __, ___, reason, ____: self._answers.update(login=reason)
        client.on_publish = lambda _, __, mid, reason, ___: self._answers.update({mid: reason})
        client.on_subscribe = lambda _, __, mid, reasons, ___: self._answers.update({mid: reasons})
        client.on_message = lambda _, __, message: self.heard.append(message)
        with suppress(OSError):
            client.connect("127.0.0.1", broker.ports[port])
            until(lambda: client.loop(0.1) or self._answers, "the broker's answer")
        self.is_admitted = self._answers.get("login") == "Success"
        if self.is_admitted:
            client.loop_start()

    def close(self):
        self._client.disconnect()

    def subscribe(self, topic):
        self._await(self._client.subscribe(topic, 1)[1])
        return self

    def publish(self, topic, *payloads):
        """Whether the broker took them."""
        sent = [self._client.publish(topic, payload, qos=1).mid for payload in payloads]
        self._await(sent[-1])
        return not any(self._answers[mid].is_failure for mid in sent)

    def _await(self, key):
        until(lambda: key in self._answers, "the broker's answer")


class ShippedBroker(Mosquitto):
    password = PASSWORD

    def __init__(self, folder, stack, certificates, sites=("test",), bridge_to=None):
        super().__init__(folder, started=False)
        self._stack = stack
        self.ports = {1883: self.port, 8884: free_port(), 8883: free_port()}
        shutil.copytree(DEPLOY / "mosquitto", self.folder, dirs_exist_ok=True)
        own = self.folder / "pitwatch"
        self.ca_file = own / "ca.pem"
        self.identity = own / "client.pem", own / "client.key"
        shutil.copytree(certificates, own, dirs_exist_ok=True)
        self._admit(own / "acl", own / "passwords", sites)
        text = re.sub(
            r"(?m)^listener (\d+).*",
            lambda line: f"listener {self.ports[int(line[1])]} 127.0.0.1",
            self._moved(self.config),
        )
        self.config.write_text(f"{text}user {getpass.getuser()}\n")
        if bridge_to:
            text = self._moved(own / "bridges/surface.conf.example").replace("north", sites[0])
            text = text.replace("control-room.mine.lan:8883", f"127.0.0.1:{bridge_to.ports[8883]}")
            (own / "bridges/surface.conf").write_text(text.replace("CHANGE-ME", PASSWORD))
        self.start()

    def client(self, user, port=8883, **options):
        client = Client(self, user, port, **options)
        self._stack.callback(client.close)
        return client

    def start(self):
        super().start()
        log = self.folder / "log"
        until(lambda: log.read_text().count(" running\n") == log.read_text().count(" starting\n"))

    def restart(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait()
        self.start()

    def login(self, user, port=1883):
        """The keys of a site file's [broker] or [uplink]."""
        keys = f'username = "{user}"\npassword_env = "PITWATCH_PASSWORD"\n'
        if port == 1883:
            return f'url = "{self.url}"\n{keys}'
        keys += 'cert_file = "{}"\nkey_file = "{}"\n'.format(*self.identity)
        return f'url = "mqtts://127.0.0.1:{self.ports[port]}"\nca_file = "{self.ca_file}"\n{keys}'

    def _moved(self, path):
        return re.sub("/etc/mosquitto|/var/lib/mosquitto", str(self.folder), path.read_text())

    def _admit(self, acl, passwords, sites):
        """Copy the example site's blocks for each site, as the file says to."""
        blocks = acl.read_text().split("\n\n")
        text = "\n\n".join(dict.fromkeys(b.replace("north", s) for b in blocks for s in sites))
        acl.write_text(text)
        users = re.findall(r"(?m)^user (.*)", text)
        passwords.write_text("".join(f"{user}:{PASSWORD}\n" for user in users))
        subprocess.run(["mosquitto_passwd", "-U", passwords], check=True, capture_output=True)


@pytest.fixture
def deploy():
    return DEPLOY


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for words in (["broker", "127.0.0.1"], ["client"]):
        subprocess.run([DEPLOY / "mosquitto/make-certificate.sh", *words], cwd=folder, check=True)
    return folder


@pytest.fixture
def shipped(tmp_path, mosquitto, monkeypatch, certificates):
    monkeypatch.setenv("PITWATCH_PASSWORD", PASSWORD)
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            ShippedBroker(tmp_path, stack, certificates, **options)
        )


@pytest.fixture
def agent_at(tmp_path):
    """Makes an agent of the site `site`, which logs in to a shipped broker."""

    def make(broker, site="test", port=1883, user=None, uplink=None, started=True):
        folder, user = tmp_path / site, user or f"{site}-agent"
        folder.mkdir()
        agent = stack.enter_context(Gateway(folder, broker, started=False))
        links = broker.login(user, port)
        if uplink:
            links += f"[uplink]\n{uplink.login(user, 8883)}"
        text = agent.site.read_text().replace(f'url = "{broker.url}"', links)
        agent.site.write_text(text.replace('id = "test"', f'id = "{site}"'))
        if started:
            agent.start()
        return agent

    with ExitStack() as stack:
        yield make
