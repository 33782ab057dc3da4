"""The [delivery] section."""

from pitwatch.site.entries import Entry


class DeliveryEntry(Entry):
    pass
