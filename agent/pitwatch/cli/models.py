"""`pitwatch models`: see, install and roll back a site's models, with no restart."""

import argparse
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from pitwatch.cli.model_options import add_delivery_options, deliver, matching
from pitwatch.cli.operator_options import chosen_broker
from pitwatch.cli.terminal import plain, show_table, warn
from pitwatch.delivery.orders import make_key
from pitwatch.delivery.parcel import Files, read_bundle
from pitwatch.delivery.wording import told
from pitwatch.errors import UserError
from pitwatch.models.manifest import MANIFEST_FILE, Manifest, read_manifest
from pitwatch.mqtt.operator import OperatorLink
from pitwatch.site.description import Broker, Model, Site
from pitwatch.site.ledger import Action, Placing
from pitwatch.site.load import load_site
from pitwatch.site.slots import SHADOW_SUFFIX
from pitwatch.store.database import DATABASE_FILE

_CHANGES_SHOWN = 10
_MODEL_HELP = 'an id, or a pattern such as "G*.temperature"'


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")

    def verb(name: str, summary: str, changes: bool = True) -> argparse.ArgumentParser:
        own = verbs.add_parser(name, help=summary, description=summary)
        own.add_argument("site", type=Path, metavar="SITE", help="the site file")
        if changes:
            own.add_argument("--why", default="", metavar="TEXT", help="for the record")
            add_delivery_options(own)
        return own

    add = verb(
        "list", "show each model's bundle, and the latest changes", changes=False
    ).add_argument
    add("--live", action="store_true", help="instead, ask the agent how each is doing")
    add("--uplink", action="store_true", help="through the control room's broker")
    add("--username", metavar="NAME", help="log in as NAME, with $PITWATCH_PASSWORD")
    add = verb("install", "verify a bundle, and swap it in").add_argument
    add("bundle", type=Path, metavar="BUNDLE", help="its folder, or a zip of that")
    add("models", nargs="*", metavar="MODEL", help=f"{_MODEL_HELP} (default: those it is for)")
    add("--shadow", action="store_true", help="run it beside the present model, with no alarms")
    add = verb("promote", "swap in the bundle that runs in shadow").add_argument
    add("models", nargs="+", metavar="MODEL", help=_MODEL_HELP)
    add = verb("rollback", "return to the bundle before").add_argument
    add("models", nargs="+", metavar="MODEL", help=_MODEL_HELP)
    add("--shadow", action="store_true", help="end the shadow run instead")
    keygen = verbs.add_parser("keygen", help="make a key to sign deliveries with")
    keygen.add_argument("key", type=Path, metavar="FILE", help="a new file, for the private key")


def run(arguments: argparse.Namespace) -> int:
    if arguments.verb == "keygen":
        public = make_key(arguments.key)
        print(f"# Keep {plain(str(arguments.key))} off the gateway. Add this to its site file:")
        print(f'[delivery]\ntrusted_keys = ["{public}"]')
        return 0
    site = load_site(arguments.site)
    remote = "live" if arguments.verb == "list" else "key"
    if not vars(arguments)[remote] and not (site.data_dir / DATABASE_FILE).exists():
        warn(
            f"This concerns only {site.data_dir} on this machine, where no agent has run. "
            f"To reach a gateway, add --{remote}"
        )
    if arguments.verb == "list":
        if arguments.live:
            _list_live(site, chosen_broker(site, arguments))
        else:
            _list(site)
        return 0
    action: Action = arguments.verb
    files, models = None, matching(site, arguments.models)
    if action == "install":
        files = read_bundle(arguments.bundle, site.delivery.largest_bytes)
        meant = _meant_for(site, arguments.bundle, files)
        if not (models := models or meant):
            raise UserError(
                f"{arguments.bundle}: say which model it is for, after the bundle; "
                "pitwatch models list shows their ids"
            )
    if getattr(arguments, "shadow", False):
        action = "shadow" if action == "install" else "end-shadow"
    print(plain(deliver(site, arguments, action, models, arguments.why, files)))
    return 0


def _meant_for(site: Site, path: Path, files: Files) -> list[str]:
    """Those that it was retrained for, or else the only one of its task."""
    try:
        manifest = Manifest.model_validate_json(files[MANIFEST_FILE])
    except ValidationError as invalid:
        raise UserError(
            f"{path}: its {MANIFEST_FILE} cannot be used ({invalid.errors()[0]['msg']}); "
            "copy the bundle again, or train it again with this version"
        ) from None
    if manifest.training.get("site") == site.id:
        return str(manifest.training.get("models", "")).split()
    alike = [id_ for id_, slot in site.slots.items() if slot.task == manifest.task]
    return alike if len(alike) == 1 else []


def _list(site: Site) -> None:
    if isinstance(ledger := site.ledger, str):
        raise UserError(ledger)
    if not site.slots:
        print(f"{site.path} has no models; docs/retraining.md shows how to add one")
        return
    running = {model.output.id: model for model in (*site.models, *site.shadows)}
    rows = []
    for id_, slot in site.slots.items():
        installed = ledger.models.get(id_, Placing()).installed
        label = slot.label.signal if slot.label else "none"
        if model := running.get(id_):
            earlier = installed[-2][:12] if len(installed) > 1 else slot.stated or "no model"
            origin = "installed" if installed else slot.stated
            rows.append((id_, origin, label, earlier if installed else "", *_described(model)))
        else:
            rows.append((id_, "none yet", label, "", "", "", ""))
        if shadow := running.get(id_ + SHADOW_SUFFIX):
            rows.append((shadow.output.id, "in shadow", label, "", *_described(shadow)))
    header = ("Model", "Bundle", "Label", "Rolls back to", "Hash", "Trained on", "Held-out RMSE")
    show_table(header, rows)
    if ledger.changes:
        print()
    for change in ledger.changes[-_CHANGES_SHOWN:]:
        when = datetime.fromtimestamp(change.ts / 1000, site.zone)
        who = ": ".join(filter(None, (change.by, change.why)))
        print(plain(f"{when:%Y-%m-%d %H:%M:%S}  {told(change).en} [{who}]"))


def _list_live(site: Site, broker: Broker) -> None:
    with OperatorLink(site, broker) as link:
        heartbeat = link.await_agent().heartbeat
    states, accuracy = heartbeat["models"], heartbeat["accuracy"]
    if not states and not accuracy:
        print(f"The agent of {site.id} runs no model yet")
        return
    keys = ("compared", "rmse", "bias", "expected_rmse", "out_of_range_pct")
    rows = []
    for id_ in sorted(states | accuracy):
        figures = accuracy.get(id_, {})
        state = "drifting" if figures.get("drifting") else states.get(id_, "in shadow")
        rows.append((id_, *(figures.get(key, "") for key in keys), state))
    show_table(("Model", "Compared", "RMSE", "Bias", "Expected", "Out of range, %", "State"), rows)


def _described(model: Model) -> tuple[str, str, str]:
    if model.problem:
        return "", "", f"cannot run: {model.problem}"
    manifest = read_manifest(model.folder)
    rmse = manifest.metrics.get("rmse")
    score = "" if rmse is None else f"{rmse:.3g} {manifest.target.unit}"
    return manifest.sha256[:12], f"{manifest.provenance} data", score
