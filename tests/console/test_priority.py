import os
import platform
import re
from pathlib import Path

import pytest

from pitwatch.console.priority import NICENESS, SLICE_NS

KERNEL = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))


@pytest.mark.skipif(KERNEL < (6, 12) or not Path("/proc/self/sched").exists(), reason="no slices")
def test_the_console_and_its_threads_give_way_but_are_not_idle(broker, gateway, console):
    served = console(gateway(broker).site)
    assert served.ask("/api/events").status == 200
    threads = sorted(map(int, os.listdir(f"/proc/{served.process.pid}/task")))
    for thread in (served.process.pid, threads[-1]):
        assert re.search(rf"se\.slice\s+:\s+{SLICE_NS}", Path(f"/proc/{thread}/sched").read_text())
        assert os.getpriority(os.PRIO_PROCESS, thread) == min(os.nice(0) + NICENESS, 19)
        assert os.sched_getscheduler(thread) == os.SCHED_OTHER
