"""Write a live store as the agent would, without an agent."""

from datetime import UTC, datetime

from pitwatch.alarms.events import Event, encode_event
from pitwatch.history.compaction import compact
from pitwatch.history.reader import History
from pitwatch.inputs.readings import RECORD
from pitwatch.site.history import HistoryEntry
from pitwatch.store.database import Batch, Database

START = 1_800_000_000_000


class Journaller:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.database = folder, Database(folder)

    def write(self, readings, unit="%", checkpoint=b"\x80"):
        """(ts, value, quality) of signal T1, in one commit."""
        records = b"".join(RECORD.pack(0, ts, value, 0, bits) for ts, value, bits in readings)
        self.database.write(Batch([(START, [("T1", unit)], records)], checkpoint=checkpoint))

    def announce(self, seq, ts, message="Methane is high", type="raised"):
        time = datetime.fromtimestamp(ts / 1000, UTC).isoformat(timespec="milliseconds")
        event = Event(seq, type, "limit", "T1.high", "T1", *[None] * 6, time, message, "瓦斯超限")
        self.database.write(Batch(events=[(seq, encode_event(event))]))

    def compact(self, **settings):
        return compact(self.folder, HistoryEntry(**settings), ["broker"])

    def ask(self, method, *words, **options):
        with History(self.folder) as history:
            return getattr(history, method)(*words, **options)

    def stored(self):
        return list(zip(*(column.tolist() for column in self.ask("readings", "T1")), strict=True))
