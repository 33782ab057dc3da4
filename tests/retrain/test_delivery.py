"""Bundles that arrive over MQTT."""

import hashlib
import os
import secrets

import msgspec
import pytest

from helpers.bundles import AIR, ROCK, line, model
from helpers.commands import pitwatch
from helpers.live import until
from helpers.sites import make_site, sensor
from pitwatch.delivery.inbox import Inbox
from pitwatch.delivery.orders import ModelOrder, make_key, read_key, sign
from pitwatch.delivery.parcel import pack, read_bundle
from pitwatch.site.ledger import read_ledger

NOW = 1_800_000_000_000


class Post:
    def __init__(self, folder):
        self.folder, self.inbox = folder, Inbox()
        trust = f'[delivery]\ntrusted_keys = ["{make_key(folder / "key")}"]\n'
        self.site = make_site(folder, AIR, ROCK, model(), trust)
        self.packed = pack(read_bundle(line(folder / "bundle"), 10**6))

    def messages(self, key="key", **changes):
        fields = {
            "id": secrets.token_hex(8),
            "site": "test",
            "action": "install",
            "models": ["heat"],
            "by": "engineer",
            "why": "",
            "serial": 5,
            "expires": NOW + 1,
            "sha256": hashlib.sha256(self.packed).hexdigest(),
            "size": len(self.packed),
        }
        order = ModelOrder(**fields | changes)
        parts = [self.packed[at : at + 512] for at in range(0, len(self.packed), 512)]
        return [
            ("order", sign(order, read_key(self.folder / key))),
            *((f"parts/{order.id}/{number}", part) for number, part in enumerate(parts)),
        ]

    def deliver(self, messages):
        """The reasons for any refusals."""
        for topic, payload in messages:
            self.inbox.take(self.site, topic, payload, NOW)
        refusals, self.inbox.refusals = self.inbox.refusals, []
        return " ".join(refusal.reason for refusal in refusals)

    @property
    def changes(self):
        return [change.action for change in read_ledger(self.site.data_dir).changes]


@pytest.fixture
def post(tmp_path):
    return Post(tmp_path)


def test_parts_may_come_twice_and_out_of_order(post):
    order, *parts = post.messages()
    assert len(parts) > 1
    assert post.deliver([order, parts[-1], order, *reversed(parts), *parts]) == ""
    assert post.changes == ["install"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"site": "south"}, 'signed for the site "south"'),
        ({"models": ["cold"]}, 'there is no model "cold"'),
        ({"expires": NOW - 1}, "expired"),
        ({"size": 33_000_000}, "larger than the site's limit"),
        ({"sha256": "0" * 64}, "not what was signed"),
        ({"key": "stranger"}, "not signed by any"),
    ],
)
def test_a_wrong_order_is_refused(post, changes, reason):
    make_key(post.folder / "stranger")
    assert reason in post.deliver(post.messages(**changes))
    assert post.changes == []


def test_an_unsigned_or_altered_order_is_refused(post):
    (_, signed), *parts = post.messages(action="shadow")
    unsigned = msgspec.json.encode({"order": msgspec.json.decode(signed)["order"]})
    for payload in (unsigned, signed.replace(b"shadow", b"install")):
        assert "not signed by any" in post.deliver([("order", payload), *parts])
    for payload in (post.packed, b"", b"[" * 100_000):
        assert "not an order" in post.deliver([("order", payload)])
    assert post.changes == []


def test_an_old_order_cannot_undo_a_rollback(post):
    first, never_sent = post.messages(serial=5), post.messages(serial=4)
    post.deliver(first)
    assert pitwatch("models", "rollback", post.site.path, "heat").status == 0
    post.inbox = Inbox()  # as after a restart
    assert "a repeat" in post.deliver(first) and "older" in post.deliver(never_sent)
    assert post.changes == ["install", "rollback"]


def test_a_delivery_that_stops_halfway_is_given_up(post):
    assert post.deliver(post.messages()[:2]) == ""
    post.inbox.attend(NOW + 200_000)
    assert "only 1 of its" in post.deliver([])


def test_a_key_is_private_and_never_overwritten(post):
    key = post.folder / "key"
    before = key.read_bytes()
    assert pitwatch("models", "keygen", key).status == 1
    assert key.read_bytes() == before and key.stat().st_mode & 0o077 == 0


def test_over_an_uplink_of_small_packets(mosquitto, gateway, control_room, tmp_path):
    broker, uplink = mosquitto(), mosquitto("max_packet_size 4000")
    key, stranger = tmp_path / "key", tmp_path / "stranger"
    make_key(stranger)
    settings = f'[uplink]\nurl = "{uplink.url}"\n' + pitwatch("models", "keygen", key).out
    new = line(tmp_path / "new", offset=7)
    (new / "report.html").write_bytes(os.urandom(50_000))
    line(tmp_path / "stated")
    agent = gateway(broker, AIR, ROCK, sensor(), model("stated"), settings)
    below, room = control_room(broker).await_agent(), control_room(uplink).await_agent()
    below.send(1.1)
    room.await_event("raised", "T1.high")
    office = tmp_path / "office.toml"
    office.write_text(agent.site.read_text())
    agent.site.write_text("[site]\nid = 'half edited")

    def models(verb, *words, key=key):
        return pitwatch("models", verb, office, *words, "--key", key, "--uplink")

    def estimate(signal="heat"):
        ts = below.send(20, "air")
        until(lambda: room.signals.get(signal, {}).get("ts") == ts, signal)
        return room.signals[signal]["value"]

    small = "--part-bytes", 3000
    assert "not signed by any" in models("install", new, *small, key=stranger).err
    assert "smaller --part-bytes" in models("install", new).err
    assert "put in shadow" in models("install", new, "--shadow", *small).out
    assert (estimate("heat.shadow"), estimate()) == (27, 20)
    until(lambda: "heat.shadow" in room.status["accuracy"])
    assert "in shadow" in pitwatch("models", "list", office, "--live", "--uplink").out
    assert "promoted" in models("promote", "heat").out and estimate() == 27
    assert "rolled back" in models("rollback", "heat").out and estimate() == 20
    assert room.alarms["T1.high"]["state"] == "unacknowledged"
    assert not room.matching(alarm="site.reload")

    assert agent.stop() == 0
    agent.site.write_text(office.read_text())
    assert pitwatch("models", "install", agent.site, new, "--why", "while stopped").status == 0
    agent.start()
    room.await_event("model_changed", why="while stopped")
    assert len(room.matching("model_changed")) == 4


def test_a_key_works_as_soon_as_the_reload_has_been_answered(
    broker, gateway, control_room, tmp_path
):
    agent, key = gateway(broker, AIR, ROCK, model()), tmp_path / "key"
    control_room(broker).await_agent()
    new = line(tmp_path / "new")
    agent.site.write_text(agent.site.read_text() + "\n" + pitwatch("models", "keygen", key).out)
    assert pitwatch("reload", agent.site, "--why", "a key").status == 0
    outcome = pitwatch("models", "install", agent.site, new, "heat", "--key", key)
    assert "in force on the gateway" in outcome.out, outcome.err
