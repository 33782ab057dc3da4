"""Find the subcommand, load only its module, and turn a user's mistake into one message."""

import argparse
import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import NamedTuple

from pitwatch.errors import UserError


class Command(NamedTuple):
    """`module` offers `configure(parser)` and `run(arguments) -> int`."""

    module: str
    summary: str
    extra: str | None = None


COMMANDS = {
    "demo": Command("pitwatch.cli.demo", "watch the agent on a simulated mine", "demo"),
    "init": Command("pitwatch.cli.init", "write a site file to start from"),
    "discover": Command("pitwatch.cli.discover", "listen to a broker and draft a site file"),
    "check": Command("pitwatch.cli.check", "validate a site file and show its limits"),
    "run": Command("pitwatch.cli.run", "run the agent"),
    "status": Command("pitwatch.cli.status", "show the agent's health and its alarms"),
    "doctor": Command("pitwatch.cli.doctor", "examine a gateway, and say what to fix"),
    "ack": Command("pitwatch.cli.operate", "acknowledge an alarm"),
    "shelve": Command("pitwatch.cli.operate", "quieten an alarm for a while"),
    "unshelve": Command("pitwatch.cli.operate", "end a shelving early"),
    "reset": Command("pitwatch.cli.operate", "release a latched alarm"),
    "out-of-service": Command("pitwatch.cli.operate", "take an alarm out of service for a while"),
    "in-service": Command("pitwatch.cli.operate", "return an alarm to service early"),
    "calibrate": Command("pitwatch.cli.operate", "label a sensor's readings as calibration"),
    "reload": Command("pitwatch.cli.operate", "have the agent read its site file again"),
    "watch": Command("pitwatch.cli.watch", "follow the alarm list in a terminal"),
    "console": Command("pitwatch.cli.console", "serve the control room's web page"),
    "account": Command("pitwatch.cli.account", "manage the console's accounts"),
    "metrics": Command("pitwatch.cli.metrics", "serve metrics to Prometheus"),
    "schema": Command("pitwatch.cli.schema", "print a JSON Schema, or the AsyncAPI description"),
    "report": Command("pitwatch.cli.report", "write a daily or shift report"),
    "audit": Command("pitwatch.cli.audit", "look for altered or missing events"),
    "replay": Command("pitwatch.cli.replay", "show what the agent would have raised on a log"),
    "test": Command("pitwatch.cli.test", "check a site's alarms against written cases"),
    "import": Command("pitwatch.cli.import_logs", "load old logs into history"),
    "export": Command("pitwatch.cli.export", "write history as CSV or Parquet"),
    "backup": Command("pitwatch.cli.backup", "copy the store, while the agent runs"),
    "compact": Command("pitwatch.cli.compact", "move the journal into history, and purge"),
    "gas": Command("pitwatch.cli.gas", "add fire and explosibility indices to gas samples"),
    "cycles": Command("pitwatch.cli.cycles", "list the load cycles in a leg-pressure log"),
    "template": Command("pitwatch.cli.template", "write a sheet to fill in for a training task"),
    "train": Command("pitwatch_training.cli.train", "train a model bundle", "train"),
    "augment": Command("pitwatch_training.cli.augment", "generate rows with the GAN", "train"),
    "predict": Command("pitwatch.cli.predict", "run a model bundle on rows"),
    "retrain": Command("pitwatch_training.cli.retrain", "learn models from history", "train"),
    "models": Command("pitwatch.cli.models", "list, install and roll back a site's models"),
}
ENDLESS = {"demo", "run", "watch", "console", "metrics"}


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Chinese must get through in any locale
    try:
        status = _dispatch(sys.argv[1:])
        sys.stdout.flush()
    except UserError as mistake:
        print(mistake, file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough; Python must not flush to it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"{place}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def _dispatch(words: list[str]) -> int:
    name = _overview().parse_args(words[:1] or ["--help"]).command
    command = COMMANDS[name]
    if name not in ENDLESS and command.extra is None:
        _spare_the_collector()
    parser = argparse.ArgumentParser(prog=f"pitwatch {name}", description=command.summary)
    parser.set_defaults(command=name)
    try:
        module = import_module(command.module)
        module.configure(parser)
        status: int = module.run(parser.parse_args(words[1:]))
    except ModuleNotFoundError as missing:
        if command.extra is None:
            raise
        raise UserError(
            f"pitwatch {name} needs {missing.name}, which a gateway install leaves out. "
            f'In the pitwatch folder, run: pip install ".[{command.extra}]"'
        ) from None
    return status


def _spare_the_collector() -> None:
    """Nearly all that a command builds lasts to its end, so looking for cycles only takes time."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pitwatch",
        description="An edge agent for underground coal mines.",
        epilog="commands:\n"
        + "\n".join(f"  {name:16}{command.summary}" for name, command in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see below")
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version")
    return parser


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import, and seldom wanted

        print(f"pitwatch {version('pitwatch')}")
        parser.exit()
