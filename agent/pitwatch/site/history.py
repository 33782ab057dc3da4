"""The [history] section."""

from pitwatch.site.entries import Entry


class HistoryEntry(Entry):
    pass
