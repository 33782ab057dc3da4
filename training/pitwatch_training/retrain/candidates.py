"""What the retraining of any kind of model is given, and what it gives back."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pitwatch.forecast.features import Times
from pitwatch.history.columns import DAY_MS
from pitwatch.models.manifest import Provenance
from pitwatch.site.description import Site
from pitwatch_training.retrain.families import Family
from pitwatch_training.retrain.judging import NotYet, Verdict
from pitwatch_training.study import Plan
from pitwatch_training.workers import OnProgress

FEWEST_TEST_ROWS = 8
_AMPLE_TEST_ROWS = 50
_TEST_SHARE = 0.25


class Brief(NamedTuple):
    plan: Plan
    most_rows: int
    test_days: float
    provenance: Provenance
    """Of the history."""
    on_progress: OnProgress


class Candidate(NamedTuple):
    folder: Path
    account: list[str]
    """How it was made, in sentences."""
    verdicts: list[Verdict]
    """One for each bundle that the family's members run now."""


def start_of_test(site: Site, family: Family, times: Times, brief: Brief) -> int:
    """Rows after this time are kept for the comparison: no model, new or present, learns them."""
    cut = int(times[int(len(times) * (1 - _TEST_SHARE)) - 1]) if len(times) else 0
    if len(times) > _AMPLE_TEST_ROWS:
        recent = min(times[-1] - brief.test_days * DAY_MS, times[-_AMPLE_TEST_ROWS - 1])
        cut = max(cut, int(recent))
    seen = [each.manifest.training.get("until_ms") for each in family.by_present() if each]
    seen_until = max((until for until in seen if isinstance(until, int)), default=0)
    if (count := np.count_nonzero(times > max(cut, seen_until))) < FEWEST_TEST_ROWS:
        if seen_until > cut:
            raise NotYet(
                f"the present model learnt from history up to {local(site, seen_until)}, and "
                f"{count} rows have come since; a comparison needs {FEWEST_TEST_ROWS}"
            )
        raise NotYet(
            f"history has {len(times)} sound labelled rows, and it takes about "
            f"{FEWEST_TEST_ROWS / _TEST_SHARE:.0f} to learn and to compare"
        )
    return max(cut, seen_until)


def made_for(site: Site, family: Family) -> dict[str, str]:
    """For the manifest, so that `pitwatch models install` knows where the bundle goes."""
    return {"site": site.id, "models": " ".join(family.ids)}


def local(site: Site, ts: int) -> str:
    return f"{datetime.fromtimestamp(ts / 1000, site.zone):%Y-%m-%d %H:%M}"
