"""The [broker] and [uplink] sections."""

from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from pitwatch.site.description import Broker, Site
from pitwatch.site.entries import Entry, Place
from pitwatch.site.schema import Text

_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class BrokerEntry(Entry):
    url: str = Field(description='an address such as "mqtt://127.0.0.1:1883"')
    protocol: Literal["5", "3.1.1"] = Field("5", description='"5" or "3.1.1", in quotes')
    client_id: Text = None
    keepalive_s: int = Field(5, ge=1, le=600, description="whole seconds, from 1 to 600")
    username: Text = None
    password_env: Text = None
    password_file: Text = None
    ca_file: Text = None
    cert_file: Text = None
    key_file: Text = None


URL_REMEDY = 'write it as "mqtt://host:1883", or as "mqtts://host:8883" for TLS'


class Address(NamedTuple):
    host: str
    port: int
    tls: bool
    has_login: bool


def address_of(text: str) -> Address | None:
    try:
        url = urlsplit(text)
        host, port = url.hostname or "", url.port or _DEFAULT_PORTS[url.scheme]
        if not host.encode("idna") or url.scheme not in _DEFAULT_PORTS or url.path.strip("/"):
            return None
    except (ValueError, KeyError):
        return None
    return Address(host, port, url.scheme == "mqtts", bool(url.username or url.password))


def add_broker(site: Site, place: Place, entry: BrokerEntry) -> None:
    if not (address := address_of(entry.url)):
        place.wrong("url", URL_REMEDY)
        return
    host, port, tls, has_login = address
    if has_login:
        place.wrong("url", "keep passwords out of it; use username with password_env or _file")
    if entry.password_env and entry.password_file:
        place.wrong("password_file", "give either password_env or password_file")
    if (entry.password_env or entry.password_file) and not entry.username:
        place.wrong("username", "it is missing; a password needs a username")
    if not tls and (entry.ca_file or entry.cert_file):
        place.wrong("url", 'certificates are given, yet "mqtt://" is not encrypted; use "mqtts://"')
    if entry.key_file and not entry.cert_file:
        place.wrong("cert_file", "it is missing; add the certificate that key_file belongs to")
    if any((host, port) == (other.host, other.port) for other in site.brokers):
        place.wrong("url", "this is the same broker as [broker]; remove the [uplink] section")

    def beside_site(name: str | None) -> Path | None:
        return site.path.parent / name if name else None

    site.brokers.append(
        Broker(
            section=place.section,
            host=host,
            port=port,
            tls=tls,
            mqtt5=entry.protocol == "5",
            client_id=entry.client_id or f"pitwatch-{site.id}-{place.section}",
            keepalive_s=entry.keepalive_s,
            username=entry.username,
            password_env=entry.password_env,
            password_file=beside_site(entry.password_file),
            ca_file=beside_site(entry.ca_file),
            cert_file=beside_site(entry.cert_file),
            key_file=beside_site(entry.key_file),
        )
    )
