"""Let the agent and the broker go first, without ever starving the console.

The idle class would do the first, but it leaves the control room blind on a busy gateway. And
from another login session or control group than the agent's, it delays the agent more, not less.
"""

import ctypes
import os
import platform
import struct
import sys

NICENESS = 5
SLICE_NS = 100_000_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # Python has no call for it, nor has older glibc


def give_way() -> None:
    """For this thread, and those that it starts.

    From Linux 6.12, a task that wakes may interrupt one with a longer time slice, rather than wait
    for the next tick. The slice does not change the console's share; older kernels ignore it.
    """
    niceness = os.nice(NICENESS)
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(platform.machine())):
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline, period
        layout = struct.Struct("IIQiIQQQ")
        wanted = layout.pack(layout.size, os.sched_getscheduler(0), 0, niceness, 0, SLICE_NS, 0, 0)
        ctypes.CDLL(None).syscall(call, 0, wanted, 0)  # if it is refused, the niceness stands
