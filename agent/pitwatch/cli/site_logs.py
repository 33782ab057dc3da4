"""Read the logs named on a command line against a site's sensors, with a progress bar."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from pitwatch.cli.file_options import file_options
from pitwatch.cli.terminal import progress_bar, warn
from pitwatch.inputs.logs import LogArrays, LogSensor, as_tuples, read_log_arrays
from pitwatch.replay.player import TimedReading
from pitwatch.site.description import Site


@contextmanager
def site_log_readings(
    site: Site, arguments: argparse.Namespace, activity: str
) -> Iterator[Iterator[list[TimedReading]]]:
    with site_log_arrays(site, arguments, activity) as arrays:
        yield as_tuples(arrays)


@contextmanager
def site_log_arrays(
    site: Site, arguments: argparse.Namespace, activity: str
) -> Iterator[Iterator[LogArrays]]:
    sensors = [LogSensor(each.id, each.tag, each.name, each.unit) for each in site.sensors]
    with progress_bar(activity) as progress:
        options = file_options(arguments)
        yield read_log_arrays(arguments.logs, sensors, site.zone, options, warn, progress)
