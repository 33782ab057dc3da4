"""`pitwatch retrain`: learn each model from history, and promote it only if it is better."""

import argparse
import re
import shlex
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from apscheduler.schedulers.blocking import BlockingScheduler
from apscheduler.triggers.cron import CronTrigger
from joblib import parallel_config

from pitwatch.cli.model_options import add_delivery_options, chosen_route, deliver, matching
from pitwatch.cli.terminal import plain, warn
from pitwatch.delivery.orders import read_key
from pitwatch.delivery.parcel import name_of, read_bundle
from pitwatch.errors import UserError
from pitwatch.history.archive import require_store
from pitwatch.history.reader import History
from pitwatch.models.loading import load_bundles
from pitwatch.models.manifest import REPORT_FILE
from pitwatch.site.description import Site
from pitwatch.site.ledger import MODELS_FOLDER, SIMULATED_MARK, Action, Ledger, Placing, read_ledger
from pitwatch.site.load import load_site, with_ledger
from pitwatch.site.slots import FORECAST_TASK
from pitwatch_training import augmentation
from pitwatch_training.cli.common import progress_display, whole_number
from pitwatch_training.forecast.families import RECIPES as FORECAST_RECIPES
from pitwatch_training.recipes import AUTO, RECIPES
from pitwatch_training.retrain.candidates import Brief, Candidate
from pitwatch_training.retrain.estimators import retrain_estimator
from pitwatch_training.retrain.families import Family, families_of
from pitwatch_training.retrain.forecasts import retrain_forecast
from pitwatch_training.retrain.judging import NotYet, Verdict
from pitwatch_training.retrain.past import Past
from pitwatch_training.study import Plan

_WHEN = re.compile(r"(?:(mon|tue|wed|thu|fri|sat|sun)[a-z]* +)?([01]?\d|2[0-3]):([0-5]\d)")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("site", type=Path, metavar="SITE", help="the site file")
    add("models", nargs="*", metavar="MODEL", help='ids, or patterns such as "G*" (default: all)')
    add("--data", type=Path, metavar="FOLDER", help="a backup, in place of the site's data_dir")
    add("--out", type=Path, metavar="DIR", help="where new bundles go, promoted or not")
    add("--shadow", action="store_true", help="run a better model beside the present one first")
    add("--dry-run", action="store_true", help="train and compare, but install nothing")
    add(
        "--schedule",
        nargs="?",
        const="sun 02:00",
        type=_when,
        metavar="WHEN",
        help='now, and then daily as "03:30" or weekly as "sun 02:00" (the default)',
    )
    add = parser.add_argument_group("training").add_argument
    recipes = list(dict.fromkeys([AUTO, *RECIPES, *FORECAST_RECIPES]))
    add("--recipe", choices=recipes, default=AUTO, metavar="NAME", help="as for pitwatch train")
    add("--augment", choices=("auto", "wgan-gp", "none"), default="auto", help="the GAN, likewise")
    for name, least, most, default, meaning in (
        ("--rows", 20, 100_000, 500, "the most rows of history to learn from"),
        ("--test-days", 1, 365, 7, "compare on the latest quarter of history, or so many days"),
        ("--gan-steps", 100, 1_000_000, augmentation.STEPS, "the critic's updates"),
        ("--seed", 0, 2**31, 0, "of every random choice"),
        ("--jobs", 1, 1024, 1, "processes"),
    ):
        meaning += " (default %(default)s)"
        add(name, type=whole_number(least, most), default=default, metavar="N", help=meaning)
    add_delivery_options(parser)


def run(arguments: argparse.Namespace) -> int:
    site = _read_site(arguments)
    if chosen_route(site, arguments):
        read_key(arguments.key)  # before the training, not after it
    if not arguments.schedule:
        return _retrain(site, arguments)
    trigger = CronTrigger(**arguments.schedule, timezone=site.zone)

    def job() -> None:
        try:
            _retrain(_read_site(arguments), arguments)
        except (UserError, OSError) as problem:  # the next backup may be sound
            warn(str(problem))
        due = trigger.get_next_fire_time(None, datetime.now(site.zone))
        print(f"The next retraining is at {due:%Y-%m-%d %H:%M} ({site.zone})", flush=True)

    job()
    scheduler = BlockingScheduler(timezone=site.zone)
    scheduler.add_job(job, trigger, coalesce=True, misfire_grace_time=None)
    scheduler.start()
    return 0


def _when(text: str) -> dict[str, str | None]:
    if not (match := _WHEN.fullmatch(text.strip().lower())):
        raise argparse.ArgumentTypeError('give a time, such as "03:30" or "sun 02:00"')
    return dict(zip(("day_of_week", "hour", "minute"), match.groups(), strict=True))


def _read_site(arguments: argparse.Namespace) -> Site:
    site = load_site(arguments.site)
    if arguments.data:
        site = with_ledger(replace(site, data_dir=arguments.data), read_ledger(arguments.data))
    if isinstance(site.ledger, str):
        raise UserError(site.ledger)
    return site


def _retrain(site: Site, arguments: argparse.Namespace) -> int:
    require_store(site.data_dir)
    wanted, status = set(matching(site, arguments.models) or site.slots), 0
    if not wanted:
        raise UserError(
            f"{site.path}: it has no model to train. For a first forecast, add these lines:\n\n"
            f'[[model]]\nid = "{site.sensors[0].id}.ahead"\nlabel = "{site.sensors[0].id}"\n'
            "horizon_s = 180"
        )
    with History(site.data_dir) as history, parallel_config(n_jobs=arguments.jobs):
        for family in families_of(site):
            if wanted.isdisjoint(family.ids):
                continue
            print(plain(family.title), flush=True)
            try:
                candidate = _train(Past(site, history), family, arguments)
                _say(*candidate.account)
                for verdict in candidate.verdicts:
                    verdict.models = [id_ for id_ in verdict.models if id_ in wanted]
                    if verdict.models:
                        _decide(site, arguments, candidate, verdict)
                _say(f"The new bundle is {candidate.folder}; its {REPORT_FILE} has the details.")
            except NotYet as reason:
                _say(f"Not retrained: {reason}.")
            except UserError as problem:  # the other models still get their turn
                print(plain(f"{family.title}: {problem}"), file=sys.stderr)
                status = 1
    return status


def _train(past: Past, family: Family, arguments: argparse.Namespace) -> Candidate:
    site = past.site
    if not any(member.slot.label for member in family.members):
        raise NotYet("nothing in the site file measures what it estimates, so it has no label")
    if arguments.data or arguments.key:
        _require_present_bundles(site, family)
    is_forecast = family.task == FORECAST_TASK
    recipe = arguments.recipe if is_forecast or arguments.recipe in RECIPES else AUTO
    plan = Plan(recipe, arguments.augment, seed=arguments.seed, gan_steps=arguments.gan_steps)
    is_simulated = site.simulated or (site.data_dir / SIMULATED_MARK).exists()
    usual = Path("retrained") if arguments.data else site.data_dir / MODELS_FOLDER / "candidates"
    folder = (arguments.out or usual) / family.ids[0]
    with progress_display() as on_progress:
        brief = Brief(
            plan,
            arguments.rows,
            arguments.test_days,
            "simulated" if is_simulated else "measured",
            on_progress,
        )
        return (retrain_forecast if is_forecast else retrain_estimator)(past, family, brief, folder)


def _require_present_bundles(site: Site, family: Family) -> None:
    """The gateway may run what this machine lacks, and must not lose it to a worse model."""
    folders = {model.folder for model in site.models if model.output.id in family.ids}
    for folder, bundle in load_bundles(folders).items():
        if isinstance(bundle, str):
            raise UserError(
                f"{folder}: the present model is missing or damaged here, so a new one cannot be "
                "compared with it; copy that folder from the gateway"
            )


def _decide(site: Site, arguments: argparse.Namespace, new: Candidate, verdict: Verdict) -> None:
    files, ledger = read_bundle(new.folder, site.delivery.largest_bytes), site.ledger
    assert isinstance(ledger, Ledger)
    placings = [ledger.models.get(id_, Placing()) for id_ in verdict.models]
    model_hash = name_of(files).partition("-")[0]
    if any(name.startswith(model_hash) for each in placings for name in each.rolled_back):
        verdict.objections.append("this very model has been rolled back before")
    if len(new.verdicts) > 1:
        _say(f"For {', '.join(verdict.models)}:")
    _say(*verdict.findings)
    if verdict.objections:
        _say(f"Not promoted: {'; and '.join(verdict.objections)}.")
    elif arguments.dry_run or (arguments.data and not arguments.key):
        words = ["pitwatch", "models", "install", str(site.path), str(new.folder), *verdict.models]
        words += (
            ["--key", str(arguments.key or "KEY.pem")] if arguments.data or arguments.key else []
        )
        _say(f"Better than {verdict.rival}, but not installed. To install it: {shlex.join(words)}")
    else:
        action: Action = "shadow" if arguments.shadow else "install"
        why = " ".join(verdict.findings)
        done = deliver(site, arguments, action, verdict.models, f"Retrained. {why}", files)
        _say(f"Promoted, as it is better than {verdict.rival}. {done}")


def _say(*sentences: str) -> None:
    for sentence in sentences:
        print(f"  {plain(sentence)}", flush=True)
