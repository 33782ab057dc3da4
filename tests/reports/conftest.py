from contextlib import closing
from datetime import date

import msgspec
import pytest

from helpers import rig
from pitwatch.alarms.events import encode_event
from pitwatch.cli.main import main
from pitwatch.history.reader import History
from pitwatch.reports.compose import compose
from pitwatch.reports.periods import periods_of
from pitwatch.reports.record import read_record
from pitwatch.store.database import Batch, Database

MIDNIGHT = 1_772_380_800_000  # 2026-03-02 00:00 in Shanghai


class Mine(rig.Rig):
    """An engine whose readings and events can be put in a real store."""

    def until(self, hours):
        """Hours since the first midnight."""
        return self.wait((MIDNIGHT + round(hours * 3_600_000) - self.wall) / 1000)

    def store(self):
        self.site.data_dir.mkdir(exist_ok=True)
        alarms = {a.id: msgspec.json.encode(a) for a in self.engine.board.alarms.values()}
        blocks = [(self.wall, self.engine.catalogue, self.journal)] if self.journal else []
        events = [(event.seq, encode_event(event)) for event in self.events]
        with closing(Database(self.site.data_dir)) as database:
            database.write(Batch(blocks, events, alarms))
        self.journal = b""

    def report(self, shift=None, day=2):
        self.store()
        (period,) = (p for p in periods_of(self.site, date(2026, 3, day)) if p.shift == shift)
        record = read_record(self.site.data_dir, period.start, period.end)
        with History(self.site.data_dir) as history:
            return compose(self.site, period, record, history, self.wall)


@pytest.fixture
def make_mine(tmp_path, monkeypatch):
    monkeypatch.setattr(rig, "START", MIDNIGHT)
    return lambda *sections, **options: Mine(tmp_path, *sections, **options)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs pitwatch in this process, and returns its exit status, output and errors."""

    def run(*words):
        monkeypatch.setattr("sys.argv", ["pitwatch", *map(str, words)])
        return main(), *capsys.readouterr()

    return run
