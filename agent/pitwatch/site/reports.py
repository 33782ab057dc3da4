"""The [reports] section."""

from pitwatch.site.entries import Entry


class ReportsEntry(Entry):
    pass
