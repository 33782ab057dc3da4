"""Read a site file, reporting every mistake in it at once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import tomli

from pitwatch.errors import suggest
from pitwatch.site import schema
from pitwatch.site.brokers import BrokerEntry, add_broker
from pitwatch.site.console import ConsoleEntry
from pitwatch.site.delivery import DeliveryEntry
from pitwatch.site.description import Site
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Document, Entry, Place, SomeEntry
from pitwatch.site.hazards.airways import AirwayEntry, add_airway
from pitwatch.site.hazards.barometers import BarometerEntry, add_barometer
from pitwatch.site.hazards.emissions import EmissionEntry, add_emission
from pitwatch.site.hazards.faces import FaceEntry, add_face
from pitwatch.site.hazards.goafs import GoafEntry, add_goaf
from pitwatch.site.hazards.plans import PlanEntry, add_plan
from pitwatch.site.hazards.shafts import ShaftEntry, add_shaft
from pitwatch.site.hazards.stations import StationEntry, add_station
from pitwatch.site.history import HistoryEntry
from pitwatch.site.ledger import Ledger, read_ledger
from pitwatch.site.placing import WrittenModelEntry, add_written_model
from pitwatch.site.regulations import REGULATIONS
from pitwatch.site.reports import ReportsEntry
from pitwatch.site.sensors import SensorEntry, add_sensor
from pitwatch.site.sources import SourceEntry, add_source, check_sources
from pitwatch.site.supports import SupportEntry, add_support

SETTINGS = ("history", "reports", "console", "delivery")
# In this order, so that a section can use the signals of those before it.
SECTIONS: dict[str, tuple[type[Entry], Callable[[Draft, Place, Any], None]]] = {
    "source": (SourceEntry, add_source),
    "sensor": (SensorEntry, add_sensor),
    "airway": (AirwayEntry, add_airway),
    "barometer": (BarometerEntry, add_barometer),
    "shaft": (ShaftEntry, add_shaft),
    "emission": (EmissionEntry, add_emission),
    "plan": (PlanEntry, add_plan),
    "goaf": (GoafEntry, add_goaf),
    "station": (StationEntry, add_station),
    "face": (FaceEntry, add_face),
    "support": (SupportEntry, add_support),
    "model": (WrittenModelEntry, add_written_model),
}


def load_site(path: Path) -> Site:
    document, site = draft_site(path)
    document.raise_mistakes()
    return site


def load_settings(path: Path) -> Site:
    """The site without its signals, so that a mistake among those cannot stop an `ack`."""
    document, site = _draft_settings(path)
    document.raise_mistakes()
    return site


def with_ledger(site: Site, ledger: Ledger | str) -> Site:
    """The same site, whatever its file says by now, with these bundles installed."""
    document = Document(site.path, site.text, tomli.loads(site.text))
    header = _read_settings(document)
    header.data_dir, header.ledger = site.data_dir, ledger
    _read_sections(document, Draft(header))
    document.raise_mistakes()
    return header


def draft_site(path: Path) -> tuple[Document, Site]:
    """As much of the site as is right, and the document that lists what is not."""
    document, site = _draft_settings(path)
    site.ledger = read_ledger(site.data_dir)
    _read_sections(document, Draft(site))
    return document, site


def _draft_settings(path: Path) -> tuple[Document, Site]:
    document = Document.read(path, "check its name, or write one with pitwatch init")
    # A misspelt [history] would otherwise purge by the defaults.
    document.refuse_unknown_sections(["site", "broker", "uplink", *SETTINGS, *SECTIONS])
    return document, _read_settings(document)


def _read_settings(document: Document) -> Site:
    site = _read_header(document)
    for section in ("broker", "uplink"):
        if section == "broker" or section in document.tables:
            place = Place(document, section, 0, f"[{section}]")
            if broker := place.parse(BrokerEntry, document.tables.get(section, {})):
                add_broker(site, place, broker)
    return site


def _read_sections(document: Document, draft: Draft) -> None:
    for section, (entry_schema, add) in SECTIONS.items():
        for place, table in document.entries(section):
            mistakes = len(document.mistakes)
            if entry := place.parse(entry_schema, table):
                add(draft, place, entry)
            is_wrong = len(document.mistakes) > mistakes and isinstance(table, dict)
            if is_wrong and str(table.get("id")) not in draft.site.signals:
                draft.rejected.add(str(table.get("id")))
    for finish in (*draft.afterwards, *draft.last_checks):
        finish()
    check_sources(draft)
    if not draft.site.sensors and not document.mistakes:
        Place(document, "site", 0, "[site]").wrong("", "it has no sensors; add a [[sensor]]")


def _read_header(document: Document) -> Site:
    place = Place(document, "site", 0, "[site]")
    table = document.tables.get("site", {})
    entry = place.parse(schema.SiteEntry, table)
    if entry is None:
        entry = schema.SiteEntry.model_construct(id="unnamed", timezone="UTC", regulation="none")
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
        language=entry.language,
        data_dir=document.path.parent / entry.data_dir,
        simulated=entry.simulated,
        text=document.text,
        history=_read_optional(document, "history", HistoryEntry),
        reports=_read_optional(document, "reports", ReportsEntry),
        console=_read_optional(document, "console", ConsoleEntry),
        delivery=_read_optional(document, "delivery", DeliveryEntry),
    )


def _read_optional(document: Document, section: str, settings: type[SomeEntry]) -> SomeEntry:
    """A section all of whose keys have defaults."""
    if section not in document.tables:
        return settings.model_construct()
    entry = Place(document, section, 0, f"[{section}]").parse(settings, document.tables[section])
    return entry or settings.model_construct()
