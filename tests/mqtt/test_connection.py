import array
import fcntl
import re
import select
import signal
import termios
import threading

from helpers.live import ROOT, until
from helpers.sites import make_site, sensor
from pitwatch.mqtt.connection import Connection


def hear(connection, enough):
    heard = []

    def has_enough():
        connection.resume_writing()
        if select.select([connection.socket], [], [], 0)[0]:
            connection.take(
                connection.read(), lambda messages, _: heard.extend(body for _, body, _ in messages)
            )
        return enough(heard)

    until(has_enough)
    return heard


def connect(folder, broker, *sections):
    settings = make_site(folder, *sections, url=broker.url).brokers[-1]
    return Connection(settings, {f"{ROOT}/sensors/+": False}, ("gone", b""))


def test_an_old_connections_acknowledgement_cannot_settle_a_new_message(
    tmp_path, broker, control_room
):
    connections = []
    for body in (b"1", b"2"):
        broker.kill()
        broker.start()
        connections.append(connection := connect(tmp_path, broker))
        hear(connection, lambda _, connection=connection: connection.is_subscribed)
        control_room(broker).publish("sensors/T1", body)
        assert hear(connection, len) == [body]
    old, new = connections
    assert old.framer.packet_ids == new.framer.packet_ids
    old.acknowledge(old.take_packet_ids())
    old.flush()
    new.close()
    assert hear(connect(tmp_path, broker), len) == [b"2"]


def test_packet_ids_wrap_without_zero_or_a_clash_within_the_window(tmp_path, broker):
    connection = connect(tmp_path, broker)
    ids = [connection.publish(b"t", b"") for _ in range(70_000)]
    assert 0 < min(ids) <= max(ids) <= 65535
    assert ids.index(ids[0], 1) > connection.most_in_flight


def test_a_frozen_broker_blocks_neither_a_write_nor_a_read(tmp_path, broker):
    connection = connect(tmp_path, broker)
    hear(connection, lambda _: connection.is_subscribed)
    broker.process.send_signal(signal.SIGSTOP)
    for _ in range(40):
        connection.publish(b"t", bytes(1 << 20))
    connection.flush()
    assert connection.is_congested
    assert connection.read() == b""
    assert connection.problem is None
    broker.process.send_signal(signal.SIGCONT)
    hear(connection, lambda _: len(connection.framer.pubacks) == 40)


def test_little_is_queued_ahead_of_an_alarm_on_an_uplink_that_cannot_keep_up(tmp_path, mosquitto):
    local, far = mosquitto(started=False), mosquitto()
    connection = connect(tmp_path, local, sensor(), f'[uplink]\nurl = "{far.url}"')
    hear(connection, lambda _: connection.is_subscribed)
    far.process.send_signal(signal.SIGSTOP)
    while not connection.is_congested:
        connection.publish_once(b"t", bytes(200))
        connection.flush()
    unsent = array.array("i", [0])
    fcntl.ioctl(connection.socket, termios.TIOCOUTQ, unsent)
    assert unsent[0] < 200_000  # a few of loopback's 64 KiB segments; the kernel would take 2 MB


def test_a_farewell_amid_unread_messages_reaches_the_broker(tmp_path, broker, control_room):
    connection, room = connect(tmp_path, broker), control_room(broker)
    hear(connection, lambda _: connection.is_subscribed)
    room.send(0.1)
    until(lambda: select.select([connection.socket], [], [], 0)[0])
    broker.process.send_signal(signal.SIGSTOP)
    threading.Timer(0.05, broker.process.send_signal, [signal.SIGCONT]).start()
    connection.publish(b"t", b"")
    connection.flush()
    connection.disconnect()
    connection.close()
    log = broker.folder / "log"
    ending = until(lambda: re.search("Client pitwatch-test-broker (.*)", log.read_text()))
    assert ending[1] == "disconnected."
