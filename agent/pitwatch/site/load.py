"""Read a site file, reporting every mistake in it at once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pitwatch.errors import suggest
from pitwatch.site import schema
from pitwatch.site.brokers import add_broker
from pitwatch.site.description import Site
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Document, Entry, Place
from pitwatch.site.models import add_model
from pitwatch.site.regulations import REGULATIONS
from pitwatch.site.sensors import add_sensor
from pitwatch.site.supports import add_support

# In this order, so that a section can use the signals of those before it.
_SECTIONS: dict[str, tuple[type[Entry], Callable[[Draft, Place, Any], None]]] = {
    "sensor": (schema.SensorEntry, add_sensor),
    "support": (schema.SupportEntry, add_support),
    "model": (schema.ModelEntry, add_model),
}


def load_site(path: Path) -> Site:
    document, site = draft_site(path)
    document.raise_mistakes()
    return site


def draft_site(path: Path) -> tuple[Document, Site]:
    """As much of the site as is right, and the document that lists what is not."""
    document = Document.read(path)
    document.refuse_unknown_sections(["site", "broker", "uplink", *_SECTIONS])
    draft = Draft(_read_header(document))
    for section in ("broker", "uplink"):
        if section == "broker" or section in document.tables:
            place = Place(document, section, 0, f"[{section}]")
            if broker := place.parse(schema.BrokerEntry, document.tables.get(section, {})):
                add_broker(draft.site, place, broker)
    for section, (entry_schema, add) in _SECTIONS.items():
        for place, table in document.entries(section):
            if entry := place.parse(entry_schema, table):
                add(draft, place, entry)
            if isinstance(table, dict) and str(table.get("id")) not in draft.site.signals:
                draft.rejected.add(str(table.get("id")))
    if not draft.site.sensors and not document.mistakes:
        Place(document, "site", 0, "[site]").wrong("", "it has no sensors; add a [[sensor]]")
    return document, draft.site


def _read_header(document: Document) -> Site:
    place = Place(document, "site", 0, "[site]")
    table = document.tables.get("site", {})
    entry = place.parse(schema.SiteEntry, table)
    if entry is None:
        entry = schema.SiteEntry(id="unnamed", timezone="UTC", regulation="none")
    zone = ZoneInfo("UTC")
    try:
        zone = ZoneInfo(entry.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        remedy = suggest(entry.timezone, sorted(available_timezones()))
        place.wrong("timezone", f'"{entry.timezone}" is no time zone; {remedy}')
    if entry.regulation not in REGULATIONS:
        remedy = suggest(entry.regulation, REGULATIONS)
        place.wrong("regulation", f'"{entry.regulation}" is unknown; {remedy}')
        entry.regulation = "none"
    return Site(
        path=document.path,
        id=entry.id,
        zone=zone,
        regulation=entry.regulation,
        data_dir=document.path.parent / entry.data_dir,
    )
