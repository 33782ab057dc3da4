import signal

from helpers.live import now_ms, until
from helpers.sites import sensor, write_site


def test_a_reload_under_load_loses_no_reading_and_no_state(broker, gateway, control_room):
    agent = gateway(broker)
    room, start = control_room(broker).await_agent(), now_ms() - 3000
    room.send(1.1, ts=start)
    until(lambda: room.alarms)
    agent.run("ack", "T1.high", "--why", "seen")
    write_site(agent.site.parent, sensor("T0"), sensor(), url=broker.url)
    sent = 1
    agent.process.send_signal(signal.SIGHUP)
    while not room.matching("reloaded"):
        room.publish("sensors/T1", {"ts": start + sent, "value": 1.1}).wait_for_publish()
        sent += 1
    assert room.await_event("settings_changed")["signal"] == "T0"
    room.send(1.6, "T0")
    room.await_event("raised", "T0.high")
    assert room.alarms["T1.high"]["state"] == "acknowledged"
    lines = agent.run("export").stdout.splitlines()[1:]
    assert sorted(line.split(",")[1] for line in lines) == ["T0", *["T1"] * sent]


def test_a_wrong_site_file_is_refused_and_the_old_one_stands(broker, gateway, control_room):
    agent = gateway(broker)
    room, good = control_room(broker).await_agent(), agent.site.read_text()
    agent.site.write_text(good.replace("clear_below", "clear_bellow"))
    agent.process.send_signal(signal.SIGHUP)
    assert "clear_bellow" in room.await_event("raised", "site.reload")["message"]
    room.send(1.1)
    room.await_event("raised", "T1.high")
    agent.site.write_text(good)
    assert "reloaded" in agent.run("reload", "--why", "mended").stdout
    room.await_event("cleared", "site.reload")
