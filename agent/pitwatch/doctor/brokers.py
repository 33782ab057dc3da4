"""Can each broker be reached, and is it fit to carry alarms?"""

import socket
import ssl
import time
from collections.abc import Iterator

from pitwatch.doctor.findings import Finding
from pitwatch.doctor.visit import NoAnswer, Refused, SessionTaken, Visit
from pitwatch.mqtt.credentials import CredentialError
from pitwatch.mqtt.topics import Topics
from pitwatch.site.description import Broker, Site

VISIT_ERRORS = (CredentialError, Refused, NoAnswer, SessionTaken, OSError, UnicodeError)
_RENEW_DAYS = 60
_STOCK_WINDOW = 20
_SHIPPED = "as the shipped mosquitto.conf does"
# OpenSSL's X509_V_ERR codes.
_CERTIFICATE_REMEDIES = {
    9: "set this machine's clock, which is behind the certificate's start",
    10: "renew the broker's certificate, or set this machine's clock if it is ahead",
    62: "write in url a name that the certificate lists",
    64: "write in url a name that the certificate lists",
}


def failed_visit(broker: Broker, error: Exception) -> Finding:
    match error:
        case CredentialError():
            found, _, remedy = f"{error.key}: {error}".rpartition("; ")
        case Refused():
            found = f"it refuses the login ({error})"
            remedy = "check username and the password against the broker's"
        case SessionTaken():
            found = "it knows clients by their login, so each visit with this one evicts the agent"
            remedy = "move the agent off the sensors' port, to one without use_username_as_clientid"
        case ssl.SSLCertVerificationError():
            found = f"its certificate is not accepted ({error.verify_message})"
            remedy = _CERTIFICATE_REMEDIES.get(
                error.verify_code, "name in ca_file the authority that signed it"
            )
        case socket.gaierror() | UnicodeError():
            found, remedy = "its name is not found", "check url, or add the name to /etc/hosts"
        case NoAnswer() | ssl.SSLError() | ConnectionResetError():
            found = "something listens there, but does not answer as expected"
            remedy = "check the port, and whether it takes mqtt:// or mqtts://"
            if broker.tls and not broker.cert_file:
                remedy += "; if it wants a client certificate, add cert_file and key_file"
            remedy += '; an old broker needs protocol = "3.1.1"' * broker.mqtt5
        case _:
            found = f"it cannot be reached ({error})"
            remedy = "start the broker, and check url, the cable and the firewall"
    return Finding("fail", broker.section, f"{broker.address}: {found}", remedy)


def examine_broker(site: Site, broker: Broker, visit: Visit) -> Iterator[Finding]:
    yield from _connection(broker, visit)
    yield from _permissions(site, broker, visit)
    yield from _queue(broker, visit)


def _connection(broker: Broker, visit: Visit) -> Iterator[Finding]:
    name, address = broker.section, broker.address
    manner = f"MQTT {'5' if broker.mqtt5 else '3.1.1'}{' over TLS' * broker.tls}"
    yield Finding("ok", name, f"{address} answers in {manner}")
    if not broker.mqtt5:
        found = "in MQTT 3.1.1 a broker cannot say that it refused an event"
        yield Finding("warn", name, found, 'set protocol = "5" if the broker speaks it')
    if not broker.tls and broker.host not in ("localhost", "127.0.0.1", "::1"):
        found = f"passwords and alarms go to {address} unencrypted"
        yield Finding("warn", name, found, "use mqtts:// in url")
    if visit.certificate_ends:
        days = (visit.certificate_ends - time.time()) / 86400
        found = f"its certificate is good for {days:.0f} more days"
        if days < _RENEW_DAYS:
            yield Finding("warn", name, found, "renew it, or the link will fail on that day")
        else:
            yield Finding("ok", name, found)


def _permissions(site: Site, broker: Broker, visit: Visit) -> Iterator[Finding]:
    address = broker.address
    if visit.admits_strangers:
        found = f"{address} lets clients in without a login; they may be able to send commands"
        remedy = f"set allow_anonymous false, with passwords and an ACL, {_SHIPPED}"
        yield Finding("warn", "permissions", found, remedy)
    else:
        yield Finding("ok", "permissions", f"{address} refuses clients that have no login")
    if visit.refused_filters:
        found = f"{address} refuses a subscription to {', '.join(visit.refused_filters)}"
        yield Finding("fail", "permissions", found, "let this login read them, in the broker's ACL")
    if visit.has_retained_command:
        found = f"{address} holds a retained command, which the agent refuses"
        remedy = f"publish an empty retained message to {Topics(site.id).commands}"
        yield Finding("warn", "permissions", found, remedy)


def _queue(broker: Broker, visit: Visit) -> Iterator[Finding]:
    address = broker.address
    remedy = f"raise max_queued_messages and max_inflight_messages, {_SHIPPED}"
    if visit.queues:
        yield Finding("ok", "queue", f"{address} keeps messages for a client that is away")
    elif visit.queues is False:
        found = f"{address} keeps nothing for a client that is away, so a restart loses readings"
        cure = "allow persistent sessions; on mosquitto, set per_listener_settings false"
        yield Finding("fail", "queue", found, cure)
    if visit.window and visit.window <= _STOCK_WINDOW:
        found = (
            f"{address} has a window of {visit.window} messages, as a stock mosquitto does; "
            "that queues only 1,000 for a client that is away"
        )
        yield Finding("warn", "queue", found, remedy)
    if visit.dropped:
        found = f"{address} has dropped {visit.dropped:,} messages for slow or absent clients"
        yield Finding("warn", "queue", found, f"its log names them; {remedy}")
    elif visit.dropped == 0:
        yield Finding("ok", "queue", f"{address} has dropped no message since it started")
    else:
        found = f"{address} does not tell this login whether it has dropped messages"
        yield Finding("unknown", "queue", found, "on mosquitto, let it read $SYS/broker/#")
