import json
import os
import pty
import random
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from helpers.live import now_ms, pitwatch, until
from helpers.rig import Rig
from helpers.sites import make_site, sensor
from pitwatch.alarms.events import encode_event
from pitwatch.cli.watch_display import frame
from pitwatch.mqtt import gaps, site_view
from pitwatch.mqtt.overview import CommandError, Overview
from pitwatch.mqtt.site_view import Presence, SiteTracker


def heartbeat(seq=0, age_s=0, active=0):
    ts = now_ms() - age_s * 1000
    status = {"online": True, "state": "online", "ts": ts, "seq": seq, "alarms": {"active": active}}
    return json.dumps(status).encode()


def tracking(events):
    site = SiteTracker("test", 0)
    for event in events:
        site.take_state(event, is_present=False)
    return site


def test_a_retained_heartbeat_counts_only_if_it_is_recent():
    for age_s, at_first in [
        (1, Presence.ONLINE),
        (600, Presence.WAITING),
        (-600, Presence.WAITING),
    ]:
        site = SiteTracker("test", 0)
        site.take_status(heartbeat(age_s=age_s), True, 0, now_ms() / 1000)
        assert [site.presence(now, None) for now in (0, 7)] == [at_first, Presence.SILENT]
        site.take_status(heartbeat(age_s=age_s), False, 8, now_ms() / 1000)
        assert (site.view(9, None).presence, site.view(9, None).heartbeat_age_s) == ("online", 1)


def presence_after(beats):
    """Each is (when it arrives, the gateway's clock, its uptime), in seconds."""
    site = SiteTracker("test", 0)
    for now, clock, uptime in beats:
        status = {"online": True, "ts": round(clock * 1000), "uptime_s": int(uptime)}
        site.take_status(json.dumps(status).encode(), False, now, 0)
    return site.presence(now, None)


def test_heartbeats_that_fall_behind_in_a_queue_are_not_live():
    behind = [(3 * n, 2 * n, 2 * n) for n in range(10)]
    assert presence_after(behind) is Presence.SILENT
    assert presence_after([*behind, (28, 28, 28)]) is Presence.ONLINE


@pytest.mark.parametrize(
    "beats",
    [
        [(2 * n, 1.998 * n, 1.998 * n) for n in range(10_000)],
        [(0, 5000, 0), (2, 1402, 2), (4, 1404, 4)],
        [(0, 5000, 0), (2, 8602, 2), (4, 8604, 4)],
        [(0, 5000, 0), (7200, 8600, 7200)],
        [(0, 5000, 900), (7200, 12_200, 3)],
    ],
    ids=["slow", "put back", "put forward", "put back unheard", "restarted unheard"],
)
def test_the_gateways_clock_does_not_make_a_prompt_heartbeat_late(beats):
    assert presence_after(beats) is Presence.ONLINE


@pytest.mark.parametrize("seed", range(3))
def test_the_list_and_its_count_follow_any_run_of_events(tmp_path, seed):
    rig, chance = Rig(tmp_path, *map(sensor, "ABCDE")), random.Random(seed)
    for _ in range(150):
        id_ = chance.choice("ABCDE")
        rig.send(chance.choice([0.1, 1.1, 1.6]), id_)
        if chance.random() < 0.3 and any(event.alarm == f"{id_}.high" for event in rig.events):
            rig.order("acknowledge", f"{id_}.high")
    site = tracking([])
    site.take_status(heartbeat(active=9), False, 0, 0)
    for event in rig.events:
        site.take_state(event, is_present=False)
        abnormal = [state for state in site.states.values() if state.state != "normal"]
        assert site.view(0, None).alarms == sorted(abnormal, key=site_view.urgency)
        assert site.shortfall() == 9 - sum(bool(state.active) for state in abnormal)


def test_a_replayed_clearing_does_not_clear_a_later_alarm(tmp_path):
    rig = Rig(tmp_path)
    for value in (1.1, 0.1, 1.6):
        rig.send(value)
    (alarm,) = tracking(reversed(rig.events)).view(0, None).alarms
    assert (alarm.active, alarm.level) == (True, "critical")


def test_only_a_lasting_shortfall_of_states_is_told():
    site = SiteTracker("test", 0)
    for unseen in (0, 2):
        site.take_status(heartbeat(active=2), False, 0, 0)
        assert site.view(0, None).unseen_alarms == unseen


def test_the_screen_puts_the_most_urgent_first_and_counts_the_rest(tmp_path):
    rig = Rig(tmp_path, *(sensor(id_) for id_ in "ABCDE"))
    rig.send_all({"A": 1.6, "B": 1.1, "C": 1.6, "D": 1.1, "E": 1.6})
    rig.order("shelve", "A.high", duration_s=60)
    rig.order("acknowledge", "B.high", why="\x1b[2J[red]")
    rig.order("acknowledge", "E.high")
    rig.send(0.1, "C")
    site = tracking(rig.events)
    site.take_status(heartbeat(), False, 0, 0)
    view = site.view(1, None)
    assert [alarm.signal for alarm in view.alarms] == list("EDBCA")
    lines = [line.plain for line in frame([view], [], "zh", height=8)]
    assert len(lines) == 8 and lines[-1] == "… 另有 2 项"
    assert "危急" in lines[4] and "\ufffd[2J[red]" in lines[6]
    assert "(last known)" in frame([site.view(60, None)], [], "en", 20)[-1].plain
    assert "not known" in frame([tracking([]).view(60, None)], [], "en", 20)[-1].plain


def test_it_follows_an_agent_through_commands_a_lost_broker_and_a_kill(
    broker, gateway, control_room, tmp_path
):
    room, agent, changes = control_room(broker), gateway(broker), []
    room.await_agent().send(1.1)
    seq = room.await_event("raised")["seq"]
    with Overview(make_site(tmp_path, url=broker.url).brokers[0], None, changes.append) as overview:

        def becomes(presence):
            until(lambda: [site.presence for site in overview.sites()] == [presence], presence)

        becomes(Presence.ONLINE)
        until(lambda: overview.site("test").alarms)
        details = {"alarm": "T1.high", "event": seq}
        assert overview.command("test", "acknowledge", "me", "seen", **details).by == "me"
        assert overview.command("test", "reset", "me", "seen", **details).type == "refused"
        broker.kill()
        becomes(Presence.BROKER_LOST)
        with pytest.raises(CommandError, match="Not sent: the broker at"):
            overview.command("test", "reset", "me", "seen", **details)
        broker.start()
        becomes(Presence.ONLINE)
        agent.kill()
        becomes(Presence.OFFLINE)
        assert overview.site("test").alarms[0].state == "acknowledged"
    told = [change.event.type for change in changes if change.what == "event"]
    assert told[:2] == ["acknowledged", "refused"]


def test_it_tells_of_silence_and_missed_events_and_ignores_rubbish(
    broker, control_room, tmp_path, monkeypatch
):
    monkeypatch.setattr(gaps, "GRACE_S", 0.1)
    monkeypatch.setattr(site_view, "SILENT_AFTER_S", 0.5)
    rig, room = Rig(tmp_path, url=broker.url), control_room(broker)
    room.client.on_message = None
    for value in (1.1, 0.1, 1.6):
        rig.send(value)
    room.publish("status", heartbeat(), retain=True).wait_for_publish()
    with Overview(rig.site.brokers[0], "test") as overview:
        until(lambda: overview.site("test").heartbeat)
        first = overview.site("test").heartbeat
        room.publish("status", heartbeat(age_s=2))
        until(lambda: overview.site("test").heartbeat is not first)
        for rubbish in (b"", b"\xff", b"[]", b'{"online": 3}', b'{"x":' + b"[" * 100_000):
            for topic in ("status", "events", "alarms", "alarms/x"):
                room.publish(topic, rubbish)
        room.publish("events", encode_event(rig.last))
        until(lambda: overview.site("test").missed == [(1, 2)])
        until(lambda: overview.site("test").presence is Presence.SILENT)
        assert "events missed here: 2" in overview.site("test").losses[0].en
        overview.forget_missed("test")
        assert not overview.site("test").losses


@pytest.mark.parametrize("has_terminal", [False, True])
def test_watch_shows_alarms_and_a_lost_agent(broker, gateway, control_room, has_terminal):
    room, agent = control_room(broker), gateway(broker)
    room.await_agent().send(1.1)
    room.await_event("raised")
    ours, theirs = pty.openpty() if has_terminal else os.pipe()
    words = [agent.site, "--language", "zh"] if has_terminal else [broker.url]
    watcher = subprocess.Popen(
        [sys.executable, "-m", "pitwatch", "watch", *words, "--seconds", "120"],
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "160", "LINES": "24"},
    )
    os.close(theirs)
    seen = bytearray()

    def read():
        with suppress(OSError), open(ours, "rb", buffering=0) as output:
            while data := output.read(65536):
                seen.extend(data)

    def shows(en, zh):
        until(lambda: (zh if has_terminal else en).encode() in seen, en)

    threading.Thread(target=read, daemon=True).start()
    try:
        shows("methane 1.1 %", "甲烷 1.1 %")
        room.send(1.6)
        shows("cut-off level reached", "已达断电值")
        agent.kill()
        shows("WATCH ALARM  test: the agent is offline", "监视报警：test：网关离线")
        assert (b"\a" in seen) == has_terminal
        assert has_terminal or seen.count(b"cut-off level reached") == 1
    finally:
        watcher.kill()
        watcher.wait()


def test_watch_keeps_passwords_out_of_the_url():
    refused = pitwatch("watch", "mqtt://me:s3cret@127.0.0.1")
    assert refused.returncode == 1
    assert "--username" in refused.stderr and "s3cret" not in refused.stderr
