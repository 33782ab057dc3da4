"""Three agents under one control room's broker, each joined in one of the three ways."""

import json

from helpers.commands import pitwatch
from helpers.live import until
from pitwatch.mqtt.overview import Overview
from pitwatch.mqtt.site_view import Presence
from pitwatch.site.load import load_site

SITES = ("bridged", "direct", "uplinked")


def test_three_agents_share_a_broker_and_ride_out_its_loss(shipped, agent_at):
    surface = shipped(sites=SITES)
    brokers = {
        "bridged": shipped(sites=["bridged"], bridge_to=surface),
        "direct": surface,
        "uplinked": shipped(sites=["uplinked"]),
    }
    agents = {
        "bridged": agent_at(brokers["bridged"], "bridged"),
        "direct": agent_at(surface, "direct", port=8883),
        "uplinked": agent_at(brokers["uplinked"], "uplinked", uplink=surface),
    }
    desk = agent_at(surface, "desk", port=8883, user="console", started=False)

    def send(site, value):
        sensor = brokers[site].client(f"{site}-T1", 8884)
        assert sensor.publish(f"mine/{site}/sensors/T1", value)
        sensor.close()

    with Overview(load_site(desk.site).brokers[0]) as room:

        def online():
            return tuple(view.id for view in room.sites() if view.presence is Presence.ONLINE)

        def gas():
            alarms = ((view.id, alarm) for view in room.sites() for alarm in view.alarms)
            return {id_: (a.value, a.state) for id_, a in alarms if a.alarm == "T1.high"}

        until(lambda: online() == SITES, "three heartbeats")
        values = dict(zip(SITES, (1.1, 1.2, 1.3), strict=True))
        for site, value in values.items():
            send(site, value)
        until(lambda: gas() == {site: (value, "unacknowledged") for site, value in values.items()})

        # Each has a T1, and a command reaches only the one that it names.
        for number, site in enumerate(SITES, 1):
            seq = next(a.seq for a in room.site(site).alarms if a.alarm == "T1.high")
            answer = room.command(site, "acknowledge", "night", "seen", alarm="T1.high", event=seq)
            assert answer.type == "acknowledged"
            assert sum(state == "acknowledged" for _, state in gas().values()) == number

        # With the surface cut off, the two that have a broker of their own go on alarming.
        surface.kill()
        for site in ("bridged", "uplinked"):
            local = brokers[site].client("console").subscribe(f"mine/{site}/events")
            send(site, 1.8)
            until(lambda local=local: [m for m in local.heard if b"escalated" in m.payload])
        surface.start()
        until(lambda: online() == SITES and gas()["bridged"][0] == gas()["uplinked"][0] == 1.8)

        agents["direct"].kill()
        until(lambda: room.site("direct").presence is Presence.OFFLINE)
        assert online() == ("bridged", "uplinked")
        assert gas()["direct"] == (1.2, "acknowledged")

    status = pitwatch("status", agents["uplinked"].site, "--uplink", "--json")
    assert json.loads(status.out)["status"]["links"]["uplink"]["connected"]
