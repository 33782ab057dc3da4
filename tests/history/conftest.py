import pytest

from helpers.journal import Journaller
from pitwatch.history import live_purge, writer
from pitwatch.history.columns import DAY_MS


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(live_purge, "_PAUSE_S", 0)
    journaller = Journaller(tmp_path / "data")
    yield journaller
    journaller.database.close()


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        boot, steady, wall = "first", 0, 1_800_000_000_000

        def pass_days(self, days):
            self.steady += days * DAY_MS
            self.wall += days * DAY_MS

    clock = Clock()
    monkeypatch.setattr(writer, "clocks", lambda: (clock.boot, clock.steady, clock.wall))
    return clock
