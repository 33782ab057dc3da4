"""The console in a real browser, on a real broker and agent."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import psutil
import pytest
from playwright.sync_api import expect

from helpers.live import PATIENCE_S, pitwatch, until
from helpers.sites import sensor
from pitwatch.store.database import DATABASE_FILE

MARKUP = "<img src=x onerror=alert(1)>"
METHANE = sensor(more=f'name = "{MARKUP}"\nlocation = "face"', limits="[]")
BEARING = sensor("B1", '[{ level = "warning", at_or_above = 80 }]', "temperature", "°C")


def row(page, alarm):
    return page.locator(f'[data-alarm="{alarm}"]')


def confirm(page, why, by=None):
    if by:
        page.fill("dialog [name=by]", by)
    page.fill("dialog [name=why]", why)
    page.click("dialog .primary")


def test_a_reading_is_shown_acknowledged_and_turns_stale_with_the_agent(
    broker, gateway, control_room, console, page
):
    agent = gateway(broker, METHANE, regulation="cn-2025")
    served, room = console(agent.site), control_room(broker).await_agent()
    page.goto(served.url)
    expect(page.locator("#worst")).to_have_text("No active alarm")

    room.send(1.2)
    raised, alarm = room.await_event("raised"), row(page, "T1.high")
    local = datetime.fromisoformat(raised["time"]).astimezone(ZoneInfo("Asia/Shanghai"))
    for text in (
        MARKUP,
        "1.2 %",
        "art. 536",
        "measured",
        "Stop electrical work",
        "min below 1 %",
        f"{local:%T}",
    ):
        expect(alarm).to_contain_text(text)
    expect(page.locator("#unacknowledged b")).to_contain_text("1")
    assert alarm.get_by_role("button").all_inner_texts() == ["Acknowledge"]  # statutory: no shelf
    room.send(1.3)
    expect(alarm.locator(".now")).to_contain_text("1.3 %")

    # It escalates while the dialog is open, so the acknowledgement is of an event that is past.
    alarm.get_by_role("button").click()
    expect(page.locator("#horn")).to_have_text("Silence horn")
    room.send(1.6)
    expect(page.locator("#worst")).to_contain_text("Critical")
    confirm(page, "seen", by="Shift lead")
    expect(page.locator("dialog")).to_contain_text("raised or escalated since")
    page.get_by_role("button", name="Close").click()
    page.click("#horn")
    expect(page.locator("#horn")).to_contain_text("Silenced")

    alarm.get_by_role("button").click()
    confirm(page, MARKUP)
    answer = room.await_event("acknowledged", "T1.high")
    assert (answer["by"], answer["why"]) == ("Shift lead", MARKUP)
    expect(alarm).to_contain_text(f"Shift lead: {MARKUP}")
    expect(page.locator("#horn")).to_have_text("Test horn")

    # A console that starts later learns from the store when it began.
    page.goto(console(agent.site).url)
    expect(alarm.locator(".since")).to_contain_text(f"{local:%T}")
    page.click("#language")
    expect(alarm).to_contain_text("已达断电值")
    page.click("#language")
    page.click("nav >> text=History")
    page.fill("[name=text]", "shift LEAD")
    page.select_option("[name=type]", "acknowledged")
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0

    page.click("nav >> text=Alarms")
    agent.kill()
    expect(page.locator("#loud")).to_contain_text("the agent is offline")
    expect(alarm.locator(".value")).to_have_css("text-decoration-line", "line-through")
    expect(page).to_have_title(re.compile("^NOT LIVE"))
    broker.kill()
    expect(page.locator("#loud")).to_contain_text("the broker at")


def test_shelving_calibration_a_changed_site_other_gateways_and_a_frozen_server(
    broker, gateway, control_room, console, page
):
    agent = gateway(broker, sensor(), BEARING)
    served, room = console(agent.site), control_room(broker).await_agent()
    room.send(90, "B1")
    room.send(1.1)
    page.goto(served.url)
    page.get_by_role("button", name="Acknowledge these 2").click()
    confirm(page, "both seen", by="Shift lead")
    until(lambda: len(room.matching("acknowledged")) == 2)
    row(page, "B1.high").get_by_role("button", name="Shelve").click()
    confirm(page, "fitter is on it")
    assert room.await_event("shelved", "B1.high")["until"]
    expect(page.locator("#shelved b")).to_have_text("1")

    page.goto(served.url + "#trends?signal=T1")
    page.get_by_role("button", name="Start calibration").click()
    confirm(page, "weekly span gas")
    expect(page.locator("#calibrating b")).to_have_text("1")
    page.click("#shelved")
    expect(row(page, "B1.high")).to_contain_text(re.compile("fitter is on it.*until"))
    expect(page.locator("[data-sensor=T1]")).to_contain_text(re.compile("span gas.*until"))

    right = agent.site.read_text(encoding="utf-8")
    agent.site.write_text(right + "[[sensor", encoding="utf-8")
    expect(page.locator("#notices")).to_contain_text("has a mistake")
    agent.site.write_text(right + 'name = "Drive bearing"\n', encoding="utf-8")
    expect(row(page, "B1.high")).to_contain_text("Drive bearing")
    expect(page.locator("#notices")).to_contain_text("pitwatch reload")
    agent.process.send_signal(signal.SIGHUP)
    expect(page.locator("#notices")).to_be_empty()

    theirs = room.await_event("raised", "T1.high") | {"message": "their methane", "time": "soon"}
    room.client.publish("mine/north/alarms/T1.high", json.dumps(theirs))
    room.client.publish("mine/north/status", json.dumps({"online": False, "reason": "it rained"}))
    expect(page.locator("#others")).to_contain_text("1 lost")
    page.click("#others")
    expect(page.locator("main")).to_contain_text(re.compile("north.*it rained.*their methane"))
    assert row(page, "T1.high").get_by_role("button").count() == 0

    # Like a cut cable, this closes nothing.
    served.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#loud")).to_contain_text("lost its connection")
    served.process.send_signal(signal.SIGCONT)
    expect(page.locator("#loud")).to_be_empty()


def test_alarms_that_the_broker_withholds_are_never_shown_as_calm(
    broker, gateway, control_room, console, page
):
    agent = gateway(broker)
    room = control_room(broker).await_agent()
    room.send(1.1)
    until(lambda: "T1.high" in room.alarms)
    room.client.on_message = None  # it takes nothing but JSON
    room.publish("alarms/T1.high", b"", retain=True).wait_for_publish(PATIENCE_S)
    page.goto(console(agent.site).url)
    expect(page.locator("#loud")).to_contain_text("ALARMS MISSING")
    expect(page.locator("#worst")).to_have_text("Alarms unknown")
    page.click("#loud")
    expect(page.locator("#horn")).to_have_text("Silence horn")


def test_a_silenced_horn_sounds_for_trouble_that_goes_and_comes_back(
    broker, gateway, console, page
):
    served = console(gateway(broker).site)
    page.goto(served.url)
    for _ in range(2):
        expect(page.locator("#worst")).to_have_text("No active alarm")
        page.click("#worst")
        served.process.send_signal(signal.SIGSTOP)
        expect(page.locator("#horn")).to_have_text("Silence horn")
        page.click("#horn")
        served.process.send_signal(signal.SIGCONT)


@pytest.fixture
def waiting(broker, gateway, console, page):
    """Opens the page, and holds back each picture with the link that would send it on."""
    waiting = []

    def hold_back(link):
        link.connect_to_server().on_message(lambda message: waiting.append((link, message)))

    served = console(gateway(broker).site)
    page.route_web_socket(re.compile("api/live"), hold_back)
    page.goto(served.url)
    return waiting


def test_pictures_that_fall_behind_in_the_network_are_not_live(page, waiting):
    # One in every three seconds: never a silence, but each is older than the one before.
    for _ in range(3):
        page.wait_for_timeout(3000)
        link, message = waiting.pop(0)
        link.send(message)
    page.wait_for_timeout(100)
    assert "lost its connection" in page.inner_text("#loud")


def test_a_page_that_is_behind_catches_up_before_it_draws(page, waiting):
    until(lambda: page.wait_for_timeout(50) or len(waiting) > 1, "two pictures")
    (link, whole), (_, later) = waiting[:2]
    link.send(whole)
    expect(page.locator("#counts")).not_to_be_empty()
    page.wait_for_timeout(2000)
    page.evaluate("draws = 0; void Object.defineProperty(document, 'title', {set() {draws++}})")
    for _ in range(200):
        link.send(later)
    page.wait_for_timeout(1500)
    assert 0 < page.evaluate("draws") < 50


def test_a_long_list_grows_as_it_is_scrolled_and_its_values_move(
    broker, gateway, control_room, console, page
):
    ids = [f"T{number}" for number in range(70)]
    agent = gateway(broker, *map(sensor, ids))
    served, room = console(agent.site), control_room(broker).await_agent()
    for id_ in ids:
        room.send(1.1, id_)
    page.goto(served.url)
    expect(page.locator("main")).to_contain_text("45 more")
    for rest in ("45 more", "20 more"):
        page.get_by_text(rest).scroll_into_view_if_needed()
    row(page, "T0.high").scroll_into_view_if_needed()
    room.send(1.23, "T0")
    expect(row(page, "T0.high").locator(".now")).to_contain_text("1.23 %")


def test_a_trend_of_the_past_shows_the_present_value_and_blind_sensors_are_listed(
    broker, gateway, control_room, console, page
):
    agent = gateway(broker, sensor(), BEARING)
    served, room = console(agent.site), control_room(broker).await_agent()
    page.goto(served.url + "#trends?signal=T1&only=doubtful&end=1700000000000")
    expect(page.locator(".point b")).to_have_text(["T1", "B1"])
    for value in (0.3, 0.45):
        room.send(value)
        expect(page.locator(".trend .now")).to_contain_text(f"{value} %")
    expect(page.locator(".point b")).to_have_text(["B1"])


def test_a_value_from_before_an_alarm_is_not_shown_as_its_present_one(
    broker, gateway, control_room, console, page
):
    agent = gateway(broker)
    served, room = console(agent.site), control_room(broker).await_agent()
    room.send(0.3)
    page.goto(served.url + "#trends?signal=T1")
    expect(page.locator(".trend .now")).to_contain_text("0.3 %")
    with closing(sqlite3.connect(agent.site.parent / "data" / DATABASE_FILE)) as stalled:
        stalled.execute("BEGIN IMMEDIATE")
        room.send(1.2)
        expect(page.locator(".trend .now")).to_contain_text("Alarm")
        page.click("nav >> text=Alarms")
        expect(row(page, "T1.high").locator(".now")).to_contain_text("1.2 %measured, at the event")


def test_a_page_that_cannot_be_drawn_says_so(broker, gateway, console, browser):
    with browser.new_page() as page:
        page.goto(console(gateway(broker).site).url + "#gateways")
        expect(page.locator("tbody")).to_contain_text("Online")
        page.evaluate("document.querySelector('.panel > div').cloneNode = null")
        expect(page.locator("main .problem")).to_contain_text("Not up to date")


def test_accounts_decide_who_sees_and_who_acts(broker, gateway, control_room, console, page):
    agent = gateway(broker)
    pitwatch("account", agent.site, "add", "值班员", input="a long password\n", check=True)
    served, room = console(agent.site), control_room(broker).await_agent()
    room.send(1.1)
    page.goto(served.url)
    expect(page.locator("#loud")).to_contain_text("SIGNED OUT")
    page.fill("[name=name]", "值班员")
    page.fill("[name=password]", "a long password")
    page.click("form .primary")
    alarm = row(page, "T1.high")
    expect(alarm.locator(".now")).to_contain_text("1.1 %")
    assert alarm.get_by_role("button").count() == 0

    pitwatch("account", agent.site, "role", "值班员", "operator", check=True)
    alarm.get_by_role("button", name="Acknowledge").click()
    confirm(page, "seen")
    assert room.await_event("acknowledged")["by"] == "值班员"

    (agent.site.parent / "accounts.json").unlink()
    expect(page.locator("#loud")).to_contain_text("SIGNED OUT")
    expect(alarm).to_have_count(0)


def test_the_demo_fills_every_page_and_its_console_ends_when_it_is_killed(
    page, tmp_path, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "pitwatch", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", demo.stdout.readline())[0]
            children = psutil.Process(demo.pid).children()
            look_through_the_demo(page, url)
        finally:
            demo.kill()
    assert children
    until(lambda: not any(map(is_running, children)), "the console to end")


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def look_through_the_demo(page, url):
    page.goto(url + "#trends?signal=T1&signal=G3.temperature&signal=G3.stage&span=86400000")
    expect(page.locator("header")).to_contain_text("SIMULATED MINE")
    expect(page.locator(".trend").nth(0)).to_contain_text(re.compile(r"Highest 1\.\d+\s%"))
    expect(page.locator(".trend").nth(1)).to_contain_text(re.compile("simulated.*90 % interval"))
    chart = page.locator(".u-over").first.bounding_box()
    page.mouse.move(chart["x"] + 200, chart["y"] + 20)
    page.mouse.down()
    page.mouse.move(chart["x"] + 400, chart["y"] + 20, steps=3)
    page.mouse.up()
    expect(page.locator(".period")).to_contain_text("back to now")

    page.goto(url + "#trends?signal=T1.forecast")
    expect(page.locator(".trend")).to_contain_text(re.compile("forecast.*90 % interval"))

    page.click("nav >> text=Goaf")
    expect(page.locator("tr[data-station]")).to_have_count(8)
    page.click("tr[data-station=G2] b")
    expect(page.locator("main")).to_contain_text("triangle of G2")
    expect(page.locator(".triangle")).to_have_count(1)

    page.click("nav >> text=Face")
    expect(page.locator(".legend")).to_contain_text("at rating")
    page.hover(".heat")
    expect(page.locator(".readout")).to_contain_text(re.compile(r"Support \d+\s+[\d.]+\sMPa"))

    page.click("nav >> text=Models")
    for task in ("support-resistance", "gas-emission", "shaft-air-temperature", "subsidence"):
        page.click(f"[data-task={task}]")
        page.get_by_role("button", name="Fill in an example").click()
        page.get_by_role("button", name="Calculate").click()
        expect(page.locator(".result")).to_contain_text(re.compile("SIMULATED.*90 % interval"))
    expect(page.locator(".result")).to_contain_text("Greatest tilt")
    page.fill("[name=depth]", "2900")
    expect(page.locator(".result")).to_be_empty()
