"""What a retained state leaves out: when the alarm began, and who has answered it."""

from collections.abc import Iterable
from dataclasses import dataclass

from pitwatch.alarms.events import Event
from pitwatch.history.events import LAST_SEQ
from pitwatch.history.reader import History

_BEGINNINGS = ("raised", "recurred")
_CALLS = ("raised", "escalated", "unshelved", "in_service")
_ANSWERS = ("acknowledged", "shelved", "out_of_service")
_CALIBRATION = "calibration_started"


@dataclass
class Story:
    began: Event | None = None
    called: Event | None = None
    """The last call for an acknowledgement."""
    answered: Event | None = None

    @property
    def standing_answer(self) -> Event | None:
        answer = self.answered
        return answer if answer and _later(self.called, answer) is answer else None


class Stories:
    """Events may be noted in any order, and more than once."""

    def __init__(self) -> None:
        self._alarms: dict[tuple[str, str], Story] = {}
        self.calibrations: dict[tuple[str, str], Event] = {}
        self._changed: set[tuple[str, str]] = set()

    def take_changed(self) -> set[tuple[str, str]]:
        """The sites and alarms noted since the last call."""
        changed, self._changed = self._changed, set()
        return changed

    def of(self, site: str, alarm: str) -> Story:
        return self._alarms.setdefault((site, alarm), Story())

    def note(self, site: str, event: Event) -> None:
        if event.type == _CALIBRATION and event.signal:
            key = site, event.signal
            self.calibrations[key] = _later(self.calibrations.get(key), event)
        elif event.alarm:
            story = self.of(site, event.alarm)
            self._changed.add((site, event.alarm))
            if event.type in _BEGINNINGS:
                story.began = _later(story.began, event)
            if event.type in _CALLS:
                story.called = _later(story.called, event)
            if event.type in _ANSWERS:
                story.answered = _later(story.answered, event)


def look_back(history: History, alarms: Iterable[str], calibrating: Iterable[str]) -> list[Event]:
    """Stored events, as far back as the beginning of each of these."""
    found = [
        event
        for sensor in calibrating
        for event in history.events(signal=sensor, type=_CALIBRATION, limit=1)
    ]
    wanted, before = set(alarms), LAST_SEQ
    types = {*_BEGINNINGS, *_CALLS, *_ANSWERS}
    while wanted and (
        page := history.events(alarm=wanted, type=types, before_seq=before, limit=len(wanted))
    ):
        found += page
        wanted -= {event.alarm for event in page if event.type in _BEGINNINGS}
        before = page[-1].seq
    return found


def _later(known: Event | None, event: Event) -> Event:
    return known if known and known.seq > event.seq else event
