"""The tables of a report that tell what happened, and who did what about it."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from pitwatch.alarms.events import Event
from pitwatch.alarms.lifecycle import AWAITING_STATES
from pitwatch.alarms.vocabulary import action_of, message_of, term
from pitwatch.inputs.readings import finite_or_none
from pitwatch.mqtt.site_view import rank_of, urgency
from pitwatch.reports.document import Cell, Column, Moment, Row, Table, joined
from pitwatch.reports.points import Peak, Point
from pitwatch.reports.record import Span, Timed, timed
from pitwatch.words import Words

SIMULATED = Words("model trained on simulated data", "模型由模拟数据训练")
OVER_RANGE = Words("over range", "超量程")
ALARM = Column(Words("Alarm", "报警"))
LEVEL = Column(Words("Level", "级别"))
POINT = Column(Words("Point", "测点"))
UNIT = Column(Words("Unit", "单位"))
WHEN = [
    Column(Words("Start", "开始"), "time"),
    Column(Words("End", "结束"), "time"),
    Column(Words("Lasted", "持续"), "number"),
]
_STATE = Column(Words("State", "状态"))
_WHAT = Column(Words("What happened", "内容"), "text")
_RESPONSE = Column(Words("Response", "处理情况"), "text")
_CHANGES = ("settings_changed", "model_changed", "reloaded")
_STEPS_TOLD = ("escalated", "latched", "retired")


class EventTables:
    def __init__(self, zone: ZoneInfo, period_end: int) -> None:
        self._zone, self._period_end = zone, period_end

    def exceedances(self, spans: Sequence[Span], peaks: dict[int, Peak]) -> Table:
        rows = []
        for span in sorted(spans, key=lambda span: -rank_of(worst_of(span).level)):
            worst, peak = worst_of(span), peaks[span.first.seq]
            is_over = "over_range" in peak.quality
            what = joined(
                [
                    message_of(worst),
                    Words.verbatim(worst.clause) if worst.clause else None,
                    action_of(worst),
                ],
                "\n",
                "\n",
            )
            cells = [
                *(worst.alarm, term(worst.level), term(worst.basis), *self._when(span)),
                OVER_RANGE if is_over else finite_or_none(peak.value),
                *(Moment(peak.at), worst.limit, worst.unit, what, self._response(span)),
            ]
            rows.append(Row(cells, worst.level))
        columns = [
            *(ALARM, LEVEL, Column(Words("Basis", "来源")), *WHEN),
            Column(Words("Peak", "峰值"), "number"),
            Column(Words("At", "峰值时刻"), "time"),
            Column(Words("Limit", "限值"), "number"),
            *(UNIT, _WHAT, _RESPONSE),
        ]
        note = Words(
            "Every limit alarm that stood in the period, by the highest level that it reached. "
            "The peak is its worst reading, up to a day either side of the period. "
            "One that is not over is timed to the period's end.",
            "本时段内存在过的全部超限报警，按达到的最高级别排列。峰值为报警期间最不利的读数，"
            "查找范围至本时段前后各一天。未结束的计时至期末。",
        )
        return Table(Words("Exceedances", "超限记录"), columns, rows, note)

    def troubles(self, title: Words, spans: Sequence[Span]) -> Table:
        rows = []
        for span in spans:
            worst = worst_of(span)
            cells = [worst.alarm, term(worst.level), *self._when(span), message_of(worst)]
            rows.append(Row([*cells, self._response(span)], worst.level))
        return Table(title, [ALARM, LEVEL, *WHEN, _WHAT, _RESPONSE], rows)

    def open_items(self, states: Sequence[Event]) -> Table:
        rows = []
        for event in sorted(states, key=urgency):
            who = Words.verbatim(f"{event.by}: {event.why}") if event.by else None
            cells = [event.alarm, term(event.level), term(event.state), Moment(timed(event).at)]
            row = [*cells, message_of(event), joined([who, _until(event)])]
            rows.append(Row(row, event.level if event.active else None))
        columns = [ALARM, LEVEL, _STATE, Column(Words("Since", "自"), "time"), _WHAT, _RESPONSE]
        return Table(Words("Open at the end", "期末未了事项"), columns, rows)

    def quietened(self, spans: Sequence[Span]) -> Table:
        rows = [
            Row([span.first.alarm, term(span.first.state), *self._when(span), self._orders(span)])
            for span in spans
        ]
        columns = [ALARM, _STATE, *WHEN, _RESPONSE]
        return Table(Words("Shelved and out of service", "搁置与停用"), columns, rows)

    def calibrations(self, spans: Sequence[Span], points: Sequence[Point]) -> Table:
        rows = [Row([span.first.signal, *self._when(span), self._orders(span)]) for span in spans]
        by_status = Words("reported by the sensor", "由传感器状态报告")
        for point in points:
            ordered = [s for s in spans if s.first.signal == point.id] if point.calibrations else []
            for first, last in point.calibrations:
                if not any(span.touches(first, last + 1) for span in ordered):
                    times = Moment(first), Moment(last), lasted(first, last)
                    rows.append(Row([point.id, *times, by_status]))
        return Table(Words("Calibrations", "调校记录"), [POINT, *WHEN, _RESPONSE], rows)

    def changes(self, events: Sequence[Timed]) -> Table:
        chosen = [step for step in events if step.event.type in _CHANGES]
        return _listed(Words("Limit and model changes", "限值与模型变更"), chosen)

    def others(self, events: Sequence[Timed]) -> Table:
        chosen = [
            step
            for step in events
            if not step.event.alarm and not step.event.type.startswith(("calibration_", *_CHANGES))
        ]
        return _listed(Words("Refusals and other events", "被拒命令及其他事件"), chosen)

    def _when(self, span: Span) -> list[Cell]:
        if span.end is None:
            so_far = lasted(span.start, self._period_end)
            return [Moment(span.start), Words("not over", "未结束"), so_far]
        return [Moment(span.start), Moment(span.end), lasted(span.start, span.end)]

    def _response(self, span: Span) -> Words:
        if span.is_from_a_log:
            return Words("from a log: no alarm was raised", "来自导入记录，当时未报警")
        steps = [step for step in span.steps if step.event.by or step.event.type in _STEPS_TOLD]
        lines = [self._step(step, span) for step in steps]
        if is_unanswered(span):
            lines.append(Words("NOT ACKNOWLEDGED", "未确认"))
        elif span.first.type == "recurred":
            lines.insert(0, term(span.first.state))
        return joined(lines, "\n", "\n")

    def _orders(self, span: Span) -> Words:
        return joined((self._step(s, span) for s in span.steps if s.event.by), "\n", "\n")

    def _step(self, step: Timed, span: Span) -> Words:
        event, at = step.event, Moment(step.at).local(self._zone)
        is_same_day = at.date() == Moment(span.start).local(self._zone).date()
        clock = f"{at:%H:%M:%S}" if is_same_day else f"{at:%Y-%m-%d %H:%M:%S}"
        kind = Words("reset", "复位") if event.by and event.type == "cleared" else term(event.type)
        level = term(event.level) if event.type == "escalated" else None
        who = Words.verbatim(f"{event.by}: {event.why}") if event.by else None
        en, zh = joined([kind, level, _until(event), who], ", ", "，")
        return Words(f"{clock} {en}", f"{clock} {zh}")


def worst_of(span: Span) -> Event:
    """The first event at its highest level."""
    last = span.ended.event.seq if span.ended else span.steps[-1].event.seq
    own = (event for _, event in span.steps if event.active and event.seq <= last)
    return max(own, key=lambda event: rank_of(event.level))


def is_unanswered(span: Span) -> bool:
    """Each escalation needs an acknowledgement of its own."""
    for _, event in reversed(span.steps):
        if event.by:
            return False
        if event.state in AWAITING_STATES:
            return True
    return False


def lasted(start: int, end: int) -> timedelta:
    """By whole seconds, so that it is the difference of the times shown."""
    return timedelta(seconds=max(end // 1000 - start // 1000, 0))


def _until(event: Event) -> Words | None:
    until = (event.until or "")[:16].replace("T", " ")
    return Words(f"until {until}", f"至 {until}") if until else None


def _listed(title: Words, events: Sequence[Timed]) -> Table:
    columns = [
        Column(Words("Time", "时间"), "time"),
        Column(Words("Event", "事件")),
        _WHAT,
        Column(Words("By", "操作人")),
        Column(Words("Why", "原因"), "text"),
    ]
    rows = [Row([Moment(at), term(e.type), message_of(e), e.by, e.why]) for at, e in events]
    return Table(title, columns, rows)
