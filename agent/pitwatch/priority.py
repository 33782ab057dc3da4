"""Let the agent go first, without ever starving the console or the agent's errands.

The idle class would leave the control room blind on a busy gateway. And from another login session
or control group than the agent's, it delays the agent more, not less.

From Linux 6.12, a task that wakes may interrupt one with a longer time slice, rather than wait for
the next tick. A slice changes no task's share of the processor, and older kernels ignore it.
"""

import ctypes
import os
import platform
import struct
import sys

CONSOLE_NICENESS, ERRAND_NICENESS = 5, 19
SHORT_SLICE_NS, LONG_SLICE_NS = 300_000, 100_000_000
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}  # Python has no call for it, nor has older glibc


def go_first() -> None:
    """For this thread, and those that it starts."""
    _ask_for_slice(0, SHORT_SLICE_NS)


def give_way(niceness: int, pid: int = 0) -> None:
    """For that process, or else this thread; and for the threads that it starts."""
    os.setpriority(os.PRIO_PROCESS, pid, min(os.nice(0) + niceness, 19))
    _ask_for_slice(pid, LONG_SLICE_NS)


def _ask_for_slice(pid: int, slice_ns: int) -> None:
    """If it is refused, nothing changes."""
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(platform.machine())):
        policy, niceness = os.sched_getscheduler(pid), os.getpriority(os.PRIO_PROCESS, pid)
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline, period
        layout = struct.Struct("IIQiIQQQ")
        wanted = layout.pack(layout.size, policy, 0, niceness, 0, slice_ns, 0, 0)
        ctypes.CDLL(None).syscall(call, pid, wanted, 0)
