"""Events and tables on a terminal. What users and sensors wrote is shown, never interpreted."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import State
from pitwatch.alarms.vocabulary import action_of, message_of, term
from pitwatch.words import Language, Words

ALARM_HEADER = (
    Words("Alarm", "报警"),
    Words("Level", "级别"),
    Words("State", "状态"),
    Words("Event", "事件"),
    Words("Time", "时间"),
    Words("Message", "内容"),
)
LEVEL_STYLES = {"warning": "yellow", "alarm": "red", "critical": "bold white on red"}
console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    return text if text.isprintable() else _CONTROL.sub("\ufffd", text)


def warn(message: str) -> None:
    print(plain(message), file=sys.stderr)


@contextmanager
def progress_bar(activity: str, is_wanted: bool = True) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done."""
    if not (is_wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.progress import Progress  # slow to import

    with Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # results that go to a file must stay there
    ) as progress:
        task = progress.add_task(activity, total=1)
        yield lambda share: progress.update(task, completed=share)


def clock_time(iso_time: str) -> str:
    return iso_time[:19].replace("T", " ")


def event_line(event: Event, language: Language) -> str:
    kind, level = (term(word).in_language(language) for word in (event.type, event.level))
    told = _told(event, language, with_action=event.type in ("raised", "escalated"))
    return plain(f"{clock_time(event.time)}  {_padded(kind, 12)} {_padded(level, 8)} {told}")


def show_event(event: Event, language: Language = "en") -> None:
    line = event_line(event, language)
    if not console.is_terminal:
        print(line, flush=True)
        return
    is_news = event.active and event.state is State.UNACKNOWLEDGED
    console.print(Text(line, style=LEVEL_STYLES.get(event.level or "", "") if is_news else "dim"))


def alarm_row(alarm: Event, language: Language) -> tuple[object, ...]:
    level, state = (term(word).in_language(language) for word in (alarm.level, alarm.state))
    told = _told(alarm, language, with_action=bool(alarm.active))
    return alarm.alarm, level, state, alarm.seq, clock_time(alarm.time), told


def table_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Aligned by hand: rich's tables take seconds over the thousands of rows of a large mine."""
    columns = []
    for cells in zip(header, *rows, strict=True):
        texts = list(map(str, cells))
        shown = {text: plain(text) for text in set(texts)}
        width = max(map(cell_len, shown.values()))
        padded = {text: _padded(each, width) for text, each in shown.items()}
        columns.append(map(padded.__getitem__, texts))
    return ("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n".join(table_lines(header, rows)))


def _told(event: Event, language: Language, with_action: bool) -> str:
    parts = [message_of(event)]
    if with_action and (action := action_of(event)):
        parts.append(Words(f"→ {action.en}", f"→ {action.zh}"))
    if event.until:
        parts.append(Words(f"until {clock_time(event.until)}", f"至 {clock_time(event.until)}"))
    if event.by:
        parts.append(Words.verbatim(f"[{event.by}: {event.why}]"))
    return " ".join(part.in_language(language) for part in parts)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))
