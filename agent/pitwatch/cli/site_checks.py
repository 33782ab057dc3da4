"""Checks of what a site file points to, which only the gateway itself need pass."""

from typing import TYPE_CHECKING

from pitwatch.models.loading import load_bundles
from pitwatch.site.description import Site
from pitwatch.site.entries import Document, Place

if TYPE_CHECKING:
    from pitwatch.engine.estimates import Bundles


def note_credential_mistakes(document: Document, site: Site) -> None:
    if not any(broker.username or broker.tls for broker in site.brokers):
        return  # and spare the import of paho
    from pitwatch.mqtt.credentials import CredentialError, read_password, tls_context

    for broker in site.brokers:
        for check in (read_password, tls_context) if broker.tls else (read_password,):
            try:
                check(broker)
            except CredentialError as error:
                Place(document, broker.section, 0, f"[{broker.section}]").wrong(
                    error.key, str(error)
                )


def checked_bundles(document: Document, site: Site) -> "Bundles":
    """The agent starts without a model that cannot run; a check must fail on one."""
    bundles = load_bundles(site.bundle_folders)
    places = {place.label: place for place, _ in document.entries("model")}
    for model in site.models:
        if isinstance(problem := model.bundle_or_problem(bundles), str):
            (model.place or places[f'model "{model.output.id}"']).wrong("", problem)
    return bundles
