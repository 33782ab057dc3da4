"""The [[source]] section."""

from typing import TYPE_CHECKING

from pitwatch.site.entries import Entry, Place

if TYPE_CHECKING:
    from pitwatch.site.draft import Draft


class SourceEntry(Entry):
    pass


def add_source(draft: "Draft", place: Place, entry: SourceEntry) -> None:
    draft.site.sources.append(entry)


def check_sources(draft: "Draft") -> None:
    """Called once every section has been read."""
