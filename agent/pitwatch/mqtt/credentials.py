"""Give a paho client a broker's password and certificates."""

import os
import ssl

from paho.mqtt.client import Client

from pitwatch.site.description import Broker


class CredentialError(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


def apply_credentials(client: Client, broker: Broker) -> None:
    """Files are read at each connection, so that renewed ones need no restart."""
    if broker.username:
        client.username_pw_set(broker.username, read_password(broker))
    if broker.tls:
        client.tls_set_context(tls_context(broker))


def read_password(broker: Broker) -> str | None:
    if broker.password_env:
        if broker.password_env not in os.environ:
            problem = f"{broker.password_env} is not set; export the password under that name"
            raise CredentialError("password_env", problem)
        return os.environ[broker.password_env]
    if broker.password_file:
        try:
            return broker.password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            problem = f"cannot read {broker.password_file} ({error}); name a UTF-8 text file"
            raise CredentialError("password_file", problem) from None
    return None


def tls_context(broker: Broker) -> ssl.SSLContext:
    """The broker's certificate and name are always verified."""
    try:
        context = ssl.create_default_context(cafile=broker.ca_file)
    except OSError as error:
        problem = f"cannot load {broker.ca_file} ({error}); name a PEM file"
        raise CredentialError("ca_file", problem) from None
    if broker.cert_file:
        try:
            # The empty password keeps OpenSSL from asking for one on a terminal that is not there.
            context.load_cert_chain(broker.cert_file, broker.key_file, password="")
        except OSError as error:
            problem = (
                f"cannot load {broker.cert_file} with its key ({error}); "
                "name a PEM certificate and its unencrypted key"
            )
            raise CredentialError("cert_file", problem) from None
    return context
