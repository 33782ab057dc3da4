import os
import platform
import re
from pathlib import Path

import pytest

from helpers.live import until
from pitwatch.priority import CONSOLE_NICENESS, LONG_SLICE_NS, SHORT_SLICE_NS

KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


def slice_of(thread):
    return int(re.search(r"se\.slice\s+:\s+(\d+)", Path(f"/proc/{thread}/sched").read_text())[1])


@pytest.mark.skipif(KERNEL < (6, 12) or not Path("/proc/self/sched").exists(), reason="no slices")
def test_the_console_and_its_threads_give_way_but_are_not_idle(broker, gateway, console):
    agent = gateway(broker)
    served = console(agent.site)
    assert served.ask("/api/events").status == 200
    threads = sorted(map(int, os.listdir(f"/proc/{served.process.pid}/task")))
    for thread in (served.process.pid, threads[-1]):
        assert slice_of(thread) == LONG_SLICE_NS
        assert os.getpriority(os.PRIO_PROCESS, thread) == min(os.nice(0) + CONSOLE_NICENESS, 19)
        assert os.sched_getscheduler(thread) == os.SCHED_OTHER
    until(lambda: slice_of(agent.process.pid) == SHORT_SLICE_NS)
