"""Events and tables on a terminal. What users and sensors wrote is shown, never interpreted."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import State

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STYLES = {"warning": "yellow", "alarm": "red", "critical": "bold white on red"}
_console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def warn(message: str) -> None:
    print(plain(message), file=sys.stderr)


def clock_time(iso_time: str) -> str:
    return iso_time[:19].replace("T", " ")


def show_event(event: Event) -> None:
    parts = [event.message]
    if event.action and event.type in ("raised", "escalated"):
        parts.append(f"→ {event.action}")
    if event.until:
        parts.append(f"until {clock_time(event.until)}")
    if event.by:
        parts.append(f"[{event.by}: {event.why}]")
    line = plain(
        f"{clock_time(event.time)}  {event.type:12} {event.level or '':8} {' '.join(parts)}"
    )
    if not _console.is_terminal:
        print(line, flush=True)
        return
    is_news = event.active and event.state is State.UNACKNOWLEDGED
    _console.print(Text(line, style=_STYLES.get(event.level or "", "") if is_news else "dim"))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned by hand: rich's tables take seconds over the thousands of rows of a large mine."""
    lines = [list(header), *([plain(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())
