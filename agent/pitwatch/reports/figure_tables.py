"""The tables of a report that hold figures: each point's, and those of the alarm load."""

import statistics
from collections import Counter
from collections.abc import Sequence

from pitwatch.alarms.vocabulary import term
from pitwatch.inputs import readings
from pitwatch.mqtt.site_view import rank_of
from pitwatch.reports.alarm_load import AlarmLoad, calls_for_attention
from pitwatch.reports.document import (
    NOTHING,
    Cell,
    Column,
    Mean,
    Moment,
    Row,
    Share,
    Table,
    joined,
)
from pitwatch.reports.event_tables import (
    ALARM,
    OVER_RANGE,
    POINT,
    SIMULATED,
    UNIT,
    WHEN,
    lasted,
    worst_of,
)
from pitwatch.reports.periods import DAY_MS
from pitwatch.reports.points import Point, reached_a_limit
from pitwatch.reports.record import Span
from pitwatch.site.description import Level
from pitwatch.words import Words

_FLAGS = {
    readings.OVER_RANGE: OVER_RANGE,
    readings.FAULT | readings.INVALID | readings.OUT_OF_RANGE: Words("faults", "有故障读数"),
    readings.CALIBRATION: Words("calibration", "有调校"),
    readings.OFF_CLOCK | readings.BAD_TIME: Words("doubtful times", "时间存疑"),
    readings.EXTRAPOLATED: Words("inputs outside the trained range", "输入超出训练范围"),
}
_UNALARMED = Words("reached a present limit with no alarm on record", "达到现行限值，但无报警记录")
_COUNT = Column(Words("Times", "次数"), "number")


def points_table(points: Sequence[Point], exceedances: Sequence[Span]) -> Table:
    times = Counter(span.first.signal for span in exceedances)
    worsts = sorted(map(worst_of, exceedances), key=lambda event: rank_of(event.level))
    levels = {event.signal: event.level for event in worsts}
    rows = []
    for point in points:
        signal, at = point.signal, point.highest_at
        cells: list[Cell] = [
            *(point.id, signal.name if signal else None, signal.quantity.label if signal else None),
            point.unit,
            OVER_RANGE if point.is_over_range else point.highest,
            None if at is None else Moment(at),
            None if point.mean is None else Mean(point.mean),
            point.lowest,
            None if point.availability is None else Share(point.availability),
            *(point.count, times[point.id], point.trend),
            _remarks(point, has_alarmed=point.id in times),
        ]
        rows.append(Row(cells, levels.get(point.id)))
    columns = [
        *(POINT, Column(Words("Name", "名称"), "text"), Column(Words("Quantity", "类型")), UNIT),
        Column(Words("Greatest", "最大值"), "number"),
        Column(Words("At", "最大值时刻"), "time"),
        Column(Words("Mean", "平均值"), "number"),
        Column(Words("Least", "最小值"), "number"),
        Column(Words("Available", "可用率"), "number"),
        Column(Words("Readings", "读数"), "number"),
        Column(Words("Exceedances", "超限次数"), "number"),
        Column(Words("Trend", "趋势"), "trend"),
        Column(Words("Remarks", "备注"), "text"),
    ]
    note = Words(
        "Faults and calibration readings are left out, and the mean leaves out those over range. "
        "A sensor is available while its latest reading is valid and not stale. Each trend shows "
        "peaks and troughs, on its own scale.",
        "不含故障和调校读数，平均值不含超量程读数。"
        "可用率为最新读数有效且未超时的时间占比。趋势图显示各段最大与最小值，比例各不相同。",
    )
    return Table(Words("Points", "测点统计"), columns, rows, note)


def load_tables(load: AlarmLoad, spans: Sequence[Span], start: int, end: int) -> list[Table]:
    total = load.by_alarm.total()
    frequent = load.by_alarm.most_common(10)
    standing = [
        span.first.alarm or ""
        for span in spans
        if (span.end is None or span.end >= end) and end - span.start > DAY_MS
    ]
    waits = [wait for span in spans if span.start >= start and (wait := _wait(span)) is not None]
    flooded = sum(flood.end - flood.start for flood in load.floods)
    levels = [level.word for level in Level if level]
    mix = " / ".join(f"{100 * load.by_level[word] / (total or 1):.0f}" for word in levels) + " %"
    figures: list[tuple[Words, Cell, Words | str | None]] = [
        (Words("Calls for attention", "报警提示次数"), total, None),
        (Words("Mean in 10 min", "每 10 分钟平均"), round(load.rate, 2), "≤ 1–2"),
        (Words("Most in 10 min", "每 10 分钟最多"), load.busiest, "≤ 10"),
        (Words("Time in flood", "报警泛滥时间占比"), Share(flooded / (end - start)), "< 1 %"),
        (
            Words("Share of the ten most frequent", "最频繁十项占比"),
            Share(sum(count for _, count in frequent) / total) if total else None,
            "1–5 %",
        ),
        (
            Words("Chattering: 3 times in 60 s", "抖动（60 秒内 3 次）"),
            _named(load.chattering),
            "0",
        ),
        (Words("Standing for over 24 h", "持续超过 24 小时"), _named(standing), "< 5"),
        (joined(map(term, levels), " / ", " / "), mix if total else None, "80 / 15 / 5 %"),
        (
            Words("Median time to acknowledge", "确认用时中位数"),
            lasted(0, round(statistics.median(waits))) if waits else None,
            None,
        ),
    ]
    note = Words(
        "A call is an alarm raised, escalated, or back from shelving. The guides are the figures "
        "usually quoted from ISA-18.2, meant for one operator over at least 30 days.",
        "报警发生、升级或搁置结束后仍存在，各计一次。参考值为通常引用的 ISA-18.2 指标，"
        "适用于单个操作员、不少于 30 天的统计。",
    )
    measures = [
        Column(Words("Measure", "指标")),
        Column(Words("This period", "本时段"), "text"),
        Column(Words("Guide", "参考值")),
    ]
    return [
        Table(Words("Alarm load", "报警负荷"), measures, [Row(row) for row in figures], note),
        Table(
            Words("Most frequent alarms", "最频繁的报警"),
            [ALARM, _COUNT, Column(Words("Share", "占比"), "number")],
            [Row([alarm, count, Share(count / total)]) for alarm, count in frequent],
        ),
        Table(
            Words("Floods", "报警泛滥"),
            [*WHEN, _COUNT],
            [Row([Moment(a), Moment(b), lasted(a, b), count]) for a, b, count in load.floods],
        ),
    ]


def _remarks(point: Point, has_alarmed: bool) -> Words:
    signal, remarks = point.signal, []
    if signal is None:
        remarks.append(Words("no longer in the site file", "已从站点文件中移除"))
    else:
        if signal.basis != "measured":
            remarks.append(term(signal.basis))
        if signal.simulated:
            remarks.append(SIMULATED)
        if not has_alarmed and reached_a_limit(point):
            remarks.append(_UNALARMED)
    if not point.has_readings:
        remarks.append(Words("no valid reading", "无有效读数"))
    return joined([*remarks, *(words for bits, words in _FLAGS.items() if point.flags & bits)])


def _wait(span: Span) -> int | None:
    answer = next((at for at, event in span.steps if event.type == "acknowledged"), None)
    first = span.steps[0]
    return answer - first.at if answer is not None and calls_for_attention(first) else None


def _named(alarms: Sequence[str]) -> Cell:
    return f"{len(alarms)}: {', '.join(alarms)}" if alarms else NOTHING
