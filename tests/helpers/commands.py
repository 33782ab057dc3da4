"""Run `pitwatch` in the test's own process, which spares each test the import of scikit-learn."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from pitwatch.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


def pitwatch(*words):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch("sys.argv", ["pitwatch", *map(str, words)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = main()
    return Outcome(status, out.getvalue(), err.getvalue())
