import os
import socket
import uuid
from contextlib import suppress
from types import SimpleNamespace

import pytest

from helpers.live import PATIENCE_S, Gateway
from pitwatch.service.watchdog import Watchdog

ENGINE = SimpleNamespace(site=SimpleNamespace(id="north"))


@pytest.fixture
def systemd(monkeypatch):
    """A socket in systemd's place."""
    name = f"pitwatch-test-{uuid.uuid4().hex}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{name}")
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
        monkeypatch.setenv("WATCHDOG_USEC", "400000")
        yield listener


def told(systemd):
    news = []
    systemd.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            news.append(systemd.recv(4096).split(b"\n")[0])
    return news


def test_an_agent_with_no_broker_is_ready_feeds_it_and_says_when_it_stops(systemd, tmp_path):
    systemd.settimeout(PATIENCE_S)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with Gateway(tmp_path, None, url=f"mqtt://127.0.0.1:{deaf.getsockname()[1]}") as agent:
            assert systemd.recv(4096) == b"READY=1\nSTATUS=Watching site test"
            assert [systemd.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2
            assert agent.stop() == 0
    assert told(systemd)[-1] == b"STOPPING=1"


def test_only_the_loop_feeds_it_four_times_a_timeout(systemd):
    watchdog = Watchdog()
    assert told(systemd) == []
    for now in range(0, 401, 10):
        watchdog.attend(ENGINE, now)
    assert told(systemd) == [b"READY=1", *[b"WATCHDOG=1"] * 4]
    assert watchdog.status() == {"timeout_s": 0.4}


def test_a_full_socket_does_not_block_the_loop(systemd):
    watchdog = Watchdog()
    for now in range(0, 500_000, 100):
        watchdog.attend(ENGINE, now)
    assert len(told(systemd)) < 5000
    watchdog.attend(ENGINE, 500_000)
    assert told(systemd) == [b"WATCHDOG=1"]


def test_another_processs_watchdog_is_not_fed(systemd, monkeypatch):
    monkeypatch.setenv("WATCHDOG_PID", str(os.getpid() + 1))
    watchdog = Watchdog()
    for now in (0, 1000, 2000):
        watchdog.attend(ENGINE, now)
    assert told(systemd) == [b"READY=1"]


def test_ready_is_said_again_until_it_gets_through(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    watchdog = Watchdog()
    watchdog.attend(ENGINE, 0)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("notify")
        watchdog.attend(ENGINE, 200)
        assert told(systemd) == [b"READY=1"]
