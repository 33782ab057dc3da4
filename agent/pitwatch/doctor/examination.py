"""The whole examination. One part's failure never keeps the others from being looked at."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pitwatch.doctor.agent import examine_agent
from pitwatch.doctor.brokers import VISIT_ERRORS, examine_broker, failed_visit
from pitwatch.doctor.files import examine_files, examine_models
from pitwatch.doctor.findings import Finding
from pitwatch.doctor.machine import examine_clock, examine_disk
from pitwatch.doctor.visit import pay_visit
from pitwatch.site.description import Broker
from pitwatch.site.load import draft_site

_ORDER = ("site", "broker", "uplink", "agent", "sensors", "permissions", "queue", "clock", "disk")


def examine(path: Path, log_in: Callable[[Broker], Broker], listen_s: float) -> list[Finding]:
    return sorted(
        _findings(path, log_in, listen_s),
        key=lambda each: _ORDER.index(each.subject) if each.subject in _ORDER else len(_ORDER),
    )


def _findings(path: Path, log_in: Callable[[Broker], Broker], listen_s: float) -> Iterator[Finding]:
    document, site = draft_site(path)
    if mistakes := sorted(set(document.mistakes)):
        line, first = mistakes[0]
        remedy = f"the agent will not start with it; pitwatch check lists all {len(mistakes)}"
        yield Finding("fail", "site", f"{path}:{line}: {first}", remedy)
    else:
        yield Finding("ok", "site", f"{path} is valid, with {len(site.sensors):,} sensors")
    with ThreadPoolExecutor() as pool:
        calls = {b: pool.submit(pay_visit, site, log_in(b), listen_s) for b in site.brokers}
        for subject, examine_part in (
            ("permissions", examine_files),
            ("clock", examine_clock),
            ("disk", examine_disk),
            ("models", examine_models),
        ):
            try:
                yield from examine_part(site)
            except OSError as error:
                yield Finding("unknown", subject, str(error), "run this as the agent's user")
    visits = {}
    for broker, call in calls.items():
        try:
            visits[broker] = visit = call.result()
        except VISIT_ERRORS as error:
            yield failed_visit(broker, error)
        else:
            yield from examine_broker(site, broker, visit)
    if visits:
        yield from examine_agent(site, visits)
    else:
        yield Finding("unknown", "agent", "it cannot be heard without a broker")
