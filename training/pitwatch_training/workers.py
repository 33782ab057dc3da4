"""All parallel work goes through here, and so through whichever joblib back end is in force."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")
OnProgress = Callable[[str, int, int], None]
"""Hears the stage of work, how many of its jobs are done, and how many there are."""


def silently(stage: str, done: int, total: int) -> None:
    """For callers that show no progress."""


def run_jobs(
    stage: str, jobs: Sequence[Callable[[], Result]], on_progress: OnProgress
) -> list[Result]:
    on_progress(stage, 0, len(jobs))
    results = []
    for result in Parallel(return_as="generator")(map(delayed(_on_one_thread), jobs)):
        results.append(result)
        on_progress(stage, len(results), len(jobs))
    return results


def _on_one_thread(job: Callable[[], Result]) -> Result:
    # Threads would change the order of sums, and so the model, with the number of cores.
    with threadpool_limits(1):
        return job()
