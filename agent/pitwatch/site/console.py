"""The [console] section."""

from pitwatch.site.entries import Entry


class ConsoleEntry(Entry):
    pass
