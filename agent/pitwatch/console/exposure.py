"""Where the console listens. Beyond loopback it starts only with accounts and encryption."""

import socket
import ssl
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Self

from pitwatch.console.accounts import accounts_path, read_accounts
from pitwatch.errors import UserError
from pitwatch.site.description import Site

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Exposure:
    address: str
    names: tuple[str, ...]
    """The Host headers that are answered, without their ports."""
    proxy: str | None
    cert_file: Path | None
    key_file: Path | None

    @classmethod
    def of(cls, site: Site) -> Self:
        entry, folder = site.console, site.path.parent
        address = ip_address(entry.listen)
        names = [name.lower() for name in entry.names]
        if not address.is_unspecified:
            names.append(f"[{address}]" if address.version == 6 else str(address))
        return cls(
            entry.listen,
            (*names, *_LOOPBACK_NAMES),
            entry.proxy,
            folder / entry.cert_file if entry.cert_file else None,
            folder / entry.key_file if entry.key_file else None,
        )

    @property
    def is_shared(self) -> bool:
        return bool(self.proxy) or not ip_address(self.address).is_loopback

    @property
    def scheme(self) -> str:
        """As the browser sees it."""
        return "https" if self.cert_file or self.proxy else "http"

    def check(self, site: Site) -> None:
        if problem := self._problem(site):
            raise UserError(f"{site.path}: [console], {problem}")

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        try:
            return socket.create_server((self.address, port), family=family)
        except (OSError, OverflowError) as error:
            raise UserError(
                f"The console cannot listen on {self.address}, port {port} ({error}); "
                "choose another with --port"
            ) from None

    def url(self, port: int) -> str:
        return f"{self.scheme}://{self.names[0]}" + ("/" if self.proxy else f":{port}/")

    def _problem(self, site: Site) -> str | None:
        if self.key_file and not self.cert_file:
            return "cert_file: it is missing; add the certificate that key_file belongs to"
        if self.cert_file:
            try:
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(self.cert_file, self.key_file, password="")
            except OSError as error:
                return (
                    f"cert_file: cannot load {self.cert_file} with its key ({error}); "
                    "name a PEM certificate and its unencrypted key"
                )
        if not self.is_shared:
            return None
        if self.scheme != "https":
            return (
                f'listen: on "{self.address}" passwords would cross the network in the clear; '
                "add cert_file and key_file, or name the proxy that encrypts for it"
            )
        if not site.console.names and (self.proxy or ip_address(self.address).is_unspecified):
            return 'names: it is missing; add the names that browsers use, as ["gateway.mine.lan"]'
        if not read_accounts(accounts_path(site)):
            return (
                f"{'proxy' if self.proxy else 'listen'}: a console that others can reach needs "
                f"accounts; add one with: pitwatch account {site.path} add NAME --role operator"
            )
        return None
