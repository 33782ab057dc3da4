import json
import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jsonschema import Draft202012Validator as Validator

from helpers.commands import pitwatch
from helpers.live import until
from helpers.sites import header, sensor
from pitwatch.delivery.orders import ModelOrder, sign
from pitwatch.demo.site_file import site_text
from pitwatch.mqtt.topics import Topics
from pitwatch.simulation.demo_script import demo_longwall
from pitwatch.site.ledger import Action
from pitwatch.site.load import draft_site
from pitwatch.site.regulations import PRESETS

SOURCE = '[[source]]\nformat = "sparkplug"\ntopic = "spBv1.0/north/#"\n'
SUPPORT = '[[support]]\nid = "S1"\nlegs = ["P1", "P1"]\nbore_mm = 400\n'


def schema(name):
    return json.loads(pitwatch("schema", name).out)


def tables_in(node):
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from tables_in(child)


def closed(name):
    """Programs should allow for keys that are added later; here, each must be described."""
    described = schema(name)
    Validator.check_schema(described)
    for definition in described["$defs"].values():
        if "properties" in definition:
            definition["additionalProperties"] = False
    return Validator(described)


@pytest.fixture(scope="module")
def site_file():
    described = schema("site")
    Validator.check_schema(described)
    return Validator(described)


def test_real_site_files_are_valid(site_file, tmp_path):
    assert pitwatch("init", tmp_path / "site.toml").status == 0
    for text in (
        site_text(demo_longwall(1), 1883),
        (tmp_path / "site.toml").read_text(),
        header() + (PRESETS / "goaf-plan.toml").read_text(),
    ):
        site_file.validate(tomllib.loads(text))


def test_the_manuals_examples_are_valid(site_file):
    examples = [
        example
        for page in (Path(__file__).parents[2] / "docs").glob("*.md")
        for example in re.findall(r"```toml\n(\[.*?)```", page.read_text(), re.DOTALL)
        if "[[case]]" not in example
    ]
    assert examples
    for example in examples:
        errors = site_file.iter_errors(tomllib.loads(example))
        assert [e.message for e in errors if e.validator != "required"] == [], example


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        (sensor("甲烷1"), True),
        (sensor(limits='[{ level = "alarm", above = "24 ppm" }]'), True),
        (sensor() + '[reports]\nshifts = [{ name = "早班", start = "6:00" }]', True),
        (sensor() + SOURCE, True),
        (sensor("T/1"), False),
        (sensor(more="stale_after = 5"), False),
        (sensor(more="stale_after_s = 0"), False),
        (sensor(limits='[{ level = "danger", above = 1 }]'), False),
        (sensor(limits='[{ level = "alarm", abov = 1 }]'), False),
        (sensor(limits='[{ level = "alarm", above = 1, below = 0.1 }]'), False),
        (sensor(limits='[{ level = "alarm", rise = 1 }]'), False),
        (sensor() + "[sensors]", False),
        (sensor() + "[history]\nbudget_mb = 0", False),
    ],
)
def test_the_schema_and_the_loader_agree(site_file, tmp_path, text, is_valid):
    (path := tmp_path / "site.toml").write_text(header() + text)
    assert (not draft_site(path)[0].mistakes) == is_valid
    assert site_file.is_valid(tomllib.loads(header() + text)) == is_valid


def test_no_nested_table_is_left_undescribed(site_file):
    for name, definition in site_file.schema["$defs"].items():
        for node in tables_in(definition):
            is_open = node.get("items") == {} or node.get("additionalProperties") is True
            assert not is_open, f"describe what {name} holds, in schemas/site_file.py"


def test_all_that_passes_through_the_broker_is_as_described(broker, gateway, control_room):
    room, wire = control_room(broker), control_room(broker)
    heard = []
    wire.client.on_message = lambda _, __, message: heard.append(message)
    wire.client.subscribe("mine/#", 1)
    agent = gateway(broker, sensor(), sensor("P1", "[]", "leg_pressure", "MPa"), SUPPORT, SOURCE)
    room.await_agent()
    room.send(1.6)
    room.send(30, "P1")
    room.await_event("raised", "T1.high")
    for words in (
        ("ack", "T1.high"),
        ("shelve", "T1.high", "--for", "10m"),
        ("calibrate", "T1", "--for", "10m"),
        ("reload",),
    ):
        done = pitwatch(words[0], agent.site, *words[1:], "--why", "a drill")
        assert done.status == 0, done.err
    room.publish("sensors/P1", [{"value": None, "status": "fault"}])
    room.publish("sensors/T1", 0.2)
    order = ModelOrder(
        id="0" * 16, site="test", action=get_args(Action)[0], models=["G"], by="a", why="b"
    )
    room.publish("models/order", sign(order, Ed25519PrivateKey.generate()))
    room.await_event("raised", "P1.fault")
    agent.stop()
    until(lambda: any(b"it was stopped" in message.payload for message in list(heard)))

    api, used = schema("asyncapi"), set()
    channels = {name: each for name, each in api["channels"].items() if name != "modelParts"}
    for name, channel in channels.items():
        (payload,) = channel["messages"]
        validators = (
            closed(payload),
            Validator(api | api["components"]["messages"][payload]["payload"]),
        )
        for message in list(heard):
            if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", channel["address"]), message.topic):
                used |= {name, message.topic}
                assert message.qos == api["operations"][name]["bindings"]["mqtt"]["qos"]
                for validator in validators:
                    validator.validate(json.loads(message.payload))
    assert used == {*channels, *(message.topic for message in heard)}


def test_every_topic_has_a_channel():
    addresses = [channel["address"] for channel in schema("asyncapi")["channels"].values()]
    for topic in vars(Topics("{site}")).values():
        assert any(address.startswith(topic) for address in addresses), topic


def test_wrong_messages_are_invalid():
    command = {"id": "1", "action": "reload", "by": "night", "why": "new limit", "expires": 1}
    assert closed("command").is_valid(command)
    assert not closed("command").is_valid(command | {"action": "clear"})
    assert not closed("event").is_valid({"seq": 1, "type": "raised"})
    assert not closed("status").is_valid({"site": "a", "online": True, "state": "offline"})
    assert not closed("reading").is_valid({"value": "high"})
