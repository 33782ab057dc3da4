"""Brokers restart, and links fail."""

import time

from campaign.oracle import level_shown
from campaign.room import Room
from campaign.trial import Trial
from helpers.live import until

_IN_FLIGHT_S = 5  # what a broker had accepted and not yet passed on dies with it


def broker_restarts(trial: Trial) -> None:
    """It is stopped, and keeps its state; then it is killed, and has none."""
    state = trial.folder / "mosquitto.db"
    trial.set_up(
        broker=(
            "max_queued_messages 500000",
            "persistence true",
            f"persistence_location {trial.folder}/",
        )
    )
    trial.begin()
    broker, rounds = trial.broker, 1 if trial.is_short else 3
    for number in range(2 * rounds):
        since = time.monotonic()
        if number < rounds:
            broker.process.terminate()
            broker.process.wait()
            assert state.exists(), "the broker saved nothing"
            _bring_back(trial, is_long=number == 1)
        else:
            with trial.broker_may_lose.during(_IN_FLIGHT_S):
                broker.kill()
                state.unlink(missing_ok=True)
                _bring_back(trial, is_long=number == rounds + 1)
        trial.go_on(2)
        if number % rounds == 1:
            trial.await_event("raised", "broker.link", since)
    trial.catch_up()
    with Room(broker) as newcomer:
        for id_ in trial.mine.parked:
            until(lambda id_=id_: level_shown(newcomer.alarms.get(f"{id_}.high")), "every state")
    trial.result.notes.append(f"{2 * rounds} restarts")
    trial.finish()


def _bring_back(trial: Trial, is_long: bool) -> None:
    trial.await_status(lambda status: not status["links"]["broker"]["connected"])
    time.sleep(6 * is_long)
    trial.broker.start()
    trial.await_links()


def silent_link(trial: Trial) -> None:
    """Each link in turn swallows its traffic, and nothing is closed."""
    trial.set_up(is_proxied=True)
    trial.begin()
    near, far = trial.proxies.values()
    with trial.announced("broker.link"):
        near.is_dropping = True
        far.is_dropping = trial.is_short
        wills = trial.room.wills
        if trial.is_short:
            until(lambda: trial.room.wills > wills, "the will")
            far.is_dropping = False
    near.is_dropping = False
    trial.await_links()
    if not trial.is_short:
        with Room(trial.broker) as underground, trial.announced("uplink.link"):
            far.is_dropping = True
            until(lambda: trial.room.wills > wills, "the will")
            until(lambda: "uplink.link" in underground.alarms, "the uplink's alarm")
            far.is_dropping = False
    trial.go_on(2)
    trial.finish()


def uplink_outage(trial: Trial) -> None:
    """Events pile up behind a dead uplink, and the agent is killed while they wait."""
    pile = 6_000 if trial.is_short else 100_000
    trial.set_up(is_proxied=True)
    trial.begin()
    far = trial.proxies["uplink"]
    with Room(trial.broker) as underground:
        underground.client.unsubscribe(["mine/test/events", "mine/test/alarms/#"])

        def uplink() -> dict:
            return underground.status.get("links", {}).get("uplink", {})

        far.is_dropping = True
        made = 0
        while made < pile:
            made += trial.mine.swing(18 if trial.is_short else 36)
            until(lambda made=made: uplink().get("events_waiting", 0) >= made * 0.98, "the pile")
        until(lambda: uplink()["events_waiting"] >= pile, "the whole pile")
        until(lambda: uplink()["problem"], "the heartbeat to name the outage")
        trial.kill()
        trial.agent.start()
        until(lambda: underground.status.get("uptime_s", 9) < 3 and uplink(), "the restart")
        waiting = uplink()["events_waiting"]
        assert waiting >= pile, f"only {waiting} events outlived the kill"
        assert trial.room.wills, "the control room was not told"
    far.is_dropping, began = False, time.monotonic()
    heard = len(trial.room.events)
    for share in (0.25, 0.5, 0.75, 1):
        until(lambda share=share: len(trial.room.events) >= heard + share * pile, "the backlog")
    trial.result.notes.append(
        f"{waiting:,} events waited; heard in {time.monotonic() - began:.0f} s"
    )
    trial.finish()
