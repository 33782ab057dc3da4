"""The shipped mosquitto configuration. $MOSQUITTO names another build to try it on."""

import json

from helpers.commands import pitwatch
from helpers.live import now_ms, until

OWN = ("events", "alarms/T1.high", "signals/T1", "status")
EVERYTHING = [
    f"mine/{site}/{topic}"
    for site in ("test", "other")
    for topic in (*OWN, "commands", "sensors/T1", "sensors/T2", "models/bundle")
]


def heard(client, topic):
    return [json.loads(message.payload) for message in list(client.heard) if message.topic == topic]


def test_each_login_writes_its_own_topics_and_no_others(shipped):
    broker = shipped()
    allowed = {
        ("test-substation", 8884): ["mine/test/sensors/T1", "mine/test/sensors/T2"],
        ("test-T1", 8884): ["mine/test/sensors/T1"],
        ("test-plc1", 8884): [],
        ("test-agent", 8883): [f"mine/test/{topic}" for topic in OWN],
        ("test-agent", 1883): [f"mine/test/{topic}" for topic in OWN],
        ("console", 8883): ["mine/test/commands", "mine/other/commands"],
        ("trainer", 8883): ["mine/test/models/bundle", "mine/other/models/bundle"],
        ("metrics", 1883): [],
    }
    for login, topics in allowed.items():
        client = broker.client(*login)
        assert [topic for topic in EVERYTHING if client.publish(topic, "1")] == topics, login


def test_every_port_needs_a_login_and_a_sensor_has_only_its_own(shipped):
    broker = shipped()
    for port in broker.ports:
        assert not broker.client(None, port).is_admitted
        assert not broker.client("unlisted", port).is_admitted
    assert broker.client("test-T1", 8884).is_admitted
    assert not broker.client("test-T1", 8883, certified=False).is_admitted


def test_the_backlog_outlives_a_restart_and_a_sensor_with_the_agents_client_id(shipped, agent_at):
    broker = shipped()
    agent = agent_at(broker, port=8883)
    room = broker.client("console").subscribe("mine/#")
    until(lambda: heard(room, "mine/test/status"))
    assert agent.stop() == 0
    room.close()

    count, start = 3000, now_ms() - 3000  # a stock broker keeps the first thousand
    readings = [json.dumps({"ts": start + n, "value": 0.1}) for n in range(count)]
    sensor = broker.client("test-T1", 8884, client_id="pitwatch-test-broker")
    assert sensor.publish("mine/test/sensors/T1", *readings[:1500])
    sensor.close()
    broker.restart()
    assert broker.client("test-T1", 8884).publish("mine/test/sensors/T1", *readings[1500:], "1.7")

    room = broker.client("console").subscribe("mine/#")
    agent.start()
    until(lambda: any(event["value"] == 1.7 for event in heard(room, "mine/test/events")))
    assert agent.stop() == 0
    out = agent.site.with_name("history.csv")
    assert pitwatch("export", agent.site, "--out", out).status == 0
    assert len(out.read_text().splitlines()) == 1 + count + 1
