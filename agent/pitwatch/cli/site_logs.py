"""Read the logs named on a command line against a site's sensors, with a progress bar."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from pitwatch.cli.file_options import file_options
from pitwatch.cli.terminal import warn
from pitwatch.inputs.logs import LogSensor, read_logs
from pitwatch.replay.player import TimedReading
from pitwatch.site.description import Site


@contextmanager
def site_log_readings(
    site: Site, arguments: argparse.Namespace, activity: str
) -> Iterator[Iterator[list[TimedReading]]]:
    sensors = [LogSensor(each.id, each.tag, each.name, each.unit) for each in site.sensors]
    with Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),  # results that go to a file must stay there
    ) as progress:
        task = progress.add_task(activity, total=1)
        yield read_logs(
            arguments.logs,
            sensors,
            site.zone,
            file_options(arguments),
            warn,
            lambda share: progress.update(task, completed=share),
        )
