"""Operators' commands. Each is answered by an event that carries its id."""

from typing import Annotated, Literal

import msgspec

from pitwatch.alarms.alarm import Alarm
from pitwatch.alarms.board import Board
from pitwatch.alarms.events import Order
from pitwatch.alarms.lifecycle import TRANSITIONS, State, Trigger
from pitwatch.engine import calibration
from pitwatch.engine.calibration import Calibrations
from pitwatch.engine.point import Point, SensorPoint
from pitwatch.timeline import Timeline, milliseconds
from pitwatch.words import Words, spoken

Action = Literal[
    "acknowledge",
    "reset",
    "shelve",
    "unshelve",
    "out_of_service",
    "in_service",
    "calibrate",
    "reload",
]
LONGEST_MS = {
    "shelve": 12 * 3_600_000,
    "out_of_service": 7 * 86_400_000,
    "calibrate": calibration.LONGEST_MS,
}
LONGEST_LIFE_MS = 3_600_000
MAX_COMMAND_BYTES = 8192
_REMEMBERED = 500
_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
_TRIGGERS = {
    "acknowledge": Trigger.ACKNOWLEDGE,
    "reset": Trigger.RESET,
    "shelve": Trigger.SHELVE,
    "out_of_service": Trigger.REMOVE,
}


class Command(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: _Name
    action: Action
    by: _Name
    why: Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]
    expires: int
    alarm: _Name | None = None
    event: int | None = None
    sensor: _Name | None = None
    duration_s: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


class _Envelope(msgspec.Struct):
    id: _Name


class _Refused(Exception):
    """Its arguments are the reason in English and in Chinese."""


class Commands:
    def __init__(
        self, board: Board, timeline: Timeline, points: dict[str, Point], calibrations: Calibrations
    ) -> None:
        self.answered: dict[str, None] = {}
        """The broker may deliver a command twice, and it must take effect once."""
        self.reloads: list[Order] = []
        """Orders that only the service can carry out, and answer."""
        self.has_news = False
        self._board, self._timeline = board, timeline
        self._points, self._calibrations = points, calibrations

    def take(self, payload: bytes, retained: bool = False) -> bool:
        """False if it is no command at all, so that nobody can be answered."""
        try:
            if len(payload) > MAX_COMMAND_BYTES:
                return False
            command_id = msgspec.json.decode(payload, type=_Envelope).id
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return False
        if command_id in self.answered:
            return True
        self.answered[command_id], self.has_news = None, True
        if len(self.answered) > _REMEMBERED:
            del self.answered[next(iter(self.answered))]
        order = Order(command_id, "", "")
        try:
            command = msgspec.json.decode(payload, type=Command)
            order = Order(command_id, command.by, command.why)
            if retained:
                raise _Refused(
                    "a retained command is never carried out; send it without retain",
                    "保留的命令不予执行",
                )
            self._carry_out(command, order)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            self._refuse(Words.verbatim(str(error)[:400]), order)
        except _Refused as refusal:
            self._refuse(Words(*refusal.args), order)
        return True

    def _refuse(self, reason: Words, order: Order) -> None:
        message = Words(f"Command refused: {reason.en}", f"命令被拒绝：{reason.zh}")
        self._board.announce("refused", message, order)

    def _carry_out(self, command: Command, order: Order) -> None:
        if not command.by.strip() or not command.why.strip():
            raise _Refused("it must say who gives it, and why", "须说明操作人和原因")
        life = command.expires - self._timeline.wall
        if life < 0:
            raise _Refused("it has expired", "命令已过期")
        if life > LONGEST_LIFE_MS:
            raise _Refused(
                f"it must expire within {spoken(LONGEST_LIFE_MS).en} of the gateway's time",
                "命令的有效期过长",
            )
        if command.action == "reload":
            self.reloads.append(order)
            return
        if command.action == "calibrate":
            self._calibrate(command, order)
            return
        alarm = self._find(command.alarm or "")
        state = alarm.state.replace("_", " ")
        if command.action in ("unshelve", "in_service"):
            wanted = State.SHELVED if command.action == "unshelve" else State.OUT_OF_SERVICE
            if alarm.state is not wanted:
                raise _Refused(
                    f"{alarm.id} is {state}, and not {wanted.replace('_', ' ')}",
                    f"{alarm.id} 不处于该状态",
                )
            self._board.resume(alarm, order)
            return
        _check_event(command, alarm)
        trigger = _TRIGGERS[command.action]
        if trigger not in TRANSITIONS[alarm.state]:
            raise _Refused(
                f"cannot {command.action} {alarm.id} while it is {state}",
                f"{alarm.id} 的当前状态不允许此操作",
            )
        if trigger is Trigger.ACKNOWLEDGE:
            self._board.apply(alarm, trigger, order)
        elif trigger is Trigger.RESET:
            if self._points[alarm.signal or ""].quality:
                raise _Refused(
                    f"{alarm.signal} has no fresh, valid reading to show that it is safe",
                    f"{alarm.signal} 没有新的有效读数，无法确认安全",
                )
            self._board.reset(alarm, order)
        elif alarm.statutory:
            raise _Refused(
                f"{alarm.id} is a statutory gas alarm, and cannot be silenced",
                f"{alarm.id} 是法定气体报警，不得屏蔽",
            )
        else:
            self._board.quieten(alarm, trigger, _duration(command), order)

    def _find(self, alarm_id: str) -> Alarm:
        if alarm := self._board.alarms.get(alarm_id):
            return alarm
        # A sensor's fault can be taken out of service before it has ever been raised.
        signal_id, _, family = alarm_id.rpartition(".")
        if family in ("fault", "clock") and signal_id in self._points:
            return self._board.alarm(alarm_id, "fault", self._points[signal_id].signal)
        begun = [id_ for id_ in self._board.alarms if id_.startswith(f"{alarm_id}.")]
        remedy = (
            f"did you mean {' or '.join(begun[:4])}?" if begun else "pitwatch status lists them"
        )
        raise _Refused(f'there is no alarm "{alarm_id}"; {remedy}', f"没有报警 {alarm_id}")

    def _calibrate(self, command: Command, order: Order) -> None:
        point = self._points.get(command.sensor or "")
        if not isinstance(point, SensorPoint):
            raise _Refused(f'there is no sensor "{command.sensor}"', f"没有传感器 {command.sensor}")
        if command.duration_s != 0:
            self._calibrations.begin(point, _duration(command), order)
        elif point.calibrating_until:
            self._calibrations.end(point, order)
        else:
            raise _Refused(f"{command.sensor} is not in calibration", f"{command.sensor} 未在调校")


def _check_event(command: Command, alarm: Alarm) -> None:
    if command.event is None:
        if alarm.state is not State.NORMAL:
            raise _Refused(
                f'it must give, as "event", the seq of the event of {alarm.id} it answers',
                "须指明所答复的事件序号",
            )
    elif command.event < alarm.announced:
        raise _Refused(
            f"{alarm.id} has been raised or escalated since event {command.event}",
            f"{alarm.id} 在事件 {command.event} 之后再次报警或已升级",
        )
    elif alarm.last is None or command.event > alarm.last.seq:
        raise _Refused(
            f"{alarm.id} has had no event {command.event}", f"{alarm.id} 没有事件 {command.event}"
        )


def _duration(command: Command) -> int:
    longest = LONGEST_MS[command.action]
    duration = milliseconds(command.duration_s or 0)
    if not 0 < duration <= longest:
        raise _Refused(
            f"{command.action} needs a duration, of at most {spoken(longest).en}",
            f"须给出时长，最长 {spoken(longest).zh}",
        )
    return duration
