"""The thread that touches the disk, so that the loop need never wait on it for long."""

import threading
from dataclasses import dataclass, field
from queue import SimpleQueue

from pitwatch.store.database import Batch, Encoded
from pitwatch.store.store import DISK_ERRORS, Store


@dataclass(slots=True)
class Job:
    batch: Batch
    """Emptied once it is committed."""
    wanted: dict[str, int]
    """For each broker that is catching up, the seq after which it wants a page of events."""
    closing_seq: int | None = None
    pages: dict[str, list[Encoded]] = field(default_factory=dict)
    error: Exception | None = None


class Writer:
    """One job at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._jobs: SimpleQueue[Job] = SimpleQueue()
        self._done = threading.Lock()
        self._done.acquire()
        # A daemon, because a write to a dead disk may never return.
        threading.Thread(target=self._work, name="writer", daemon=True).start()

    def start(self, job: Job) -> None:
        self._jobs.put(job)

    def has_finished(self, wait_s: float) -> bool:
        return self._done.acquire(timeout=wait_s)

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            try:
                self._do(job)
            except Exception as error:  # the loop must hear of it, whatever it is
                job.error = error
            self._done.release()
            if not job.closing_seq:
                self._store.tidy()  # after the release, so that no alarm waits for it

    def _do(self, job: Job) -> None:
        store = self._store
        try:
            if batch := job.batch:
                store.write(batch)
                job.batch = Batch()  # whatever fails next, this must not be written twice
                if batch.events:
                    store.numbering.reserve(batch.events[-1][0] + 1)
        except DISK_ERRORS as error:
            job.error = error  # a full disk can still be read
        for link, seq in job.wanted.items():
            job.pages[link] = store.events_after(seq)
        if job.closing_seq and not job.error:
            store.close(job.closing_seq)
