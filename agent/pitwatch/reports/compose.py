"""Put a period's report together from the record of events and the history of readings."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from statistics import fmean

from pitwatch.history.reader import History
from pitwatch.reports.alarm_load import alarm_load
from pitwatch.reports.document import Cell, Moment, Report, Share
from pitwatch.reports.event_tables import EventTables, is_unanswered, lasted, worst_of
from pitwatch.reports.figure_tables import load_tables, points_table
from pitwatch.reports.logged import logged_exceedances
from pitwatch.reports.periods import Period
from pitwatch.reports.points import Point, reached_a_limit, read_peaks, read_points
from pitwatch.reports.record import Record, Span
from pitwatch.site.description import Site
from pitwatch.words import Words

_SHIFTS = {"night": "夜班", "morning": "早班", "evening": "中班"}
_WELL_WATCHED, _MOST_NAMED = 0.9, 10
_OPERATOR = Words("Monitoring operator", "监测值班员")
_SHIFT_SIGNATORIES = [
    _OPERATOR,
    Words("Relieving operator", "接班人"),
    Words("Shift supervisor", "值班领导"),
]
_DAY_SIGNATORIES = [
    _OPERATOR,
    Words("Ventilation officer", "通风部门负责人"),
    Words("Chief engineer", "总工程师"),
    Words("Mine manager", "矿长"),
]


def compose(site: Site, period: Period, record: Record, history: History, now: int) -> Report:
    """`record` covers at least the period, which has begun."""
    start, end = period.start, min(period.end, now)
    events, spans = record.during(start, end), record.alarms.touching(start, end)
    exceedances, faults, system = (
        [span for span in spans if span.first.kind == kind] for kind in ("limit", "fault", "system")
    )
    points = list(read_points(site, history, start, end))
    exceedances += logged_exceedances(site, history, points, record, start, end)
    exceeded = {span.first.signal for span in exceedances}
    unalarmed = [p.id for p in points if p.id not in exceeded and reached_a_limit(p)]
    alarmed = {*exceeded, *unalarmed, *(span.first.signal for span in spans)}
    listed = [
        point
        for point in points
        if point.id in alarmed or any(fnmatchcase(point.id, p) for p in site.reports.points)
    ]
    tables, states = EventTables(site.zone, end), record.states_at(end)
    shares = [point.availability for point in points if point.availability is not None]
    summary: list[tuple[Words, Cell]] = [
        (Words("Exceedances", "超限"), len(exceedances)),
        (
            Words("of them critical", "其中危急"),
            sum(worst_of(span).level == "critical" for span in exceedances),
        ),
        (Words("Sensor faults", "传感器故障"), len(faults)),
        (Words("System alarms", "系统报警"), len(system)),
        (Words("Not acknowledged", "未确认"), sum(map(is_unanswered, spans))),
        (Words("Open at the end", "期末未了"), len(states)),
        (
            Words("Changes of settings", "设置变更"),
            sum(event.type == "settings_changed" for _, event in events),
        ),
        (Words("Sensors available", "传感器可用率"), Share(fmean(shares)) if shares else None),
    ]

    def stamp(wall: int) -> str:
        return Moment(wall).local(site.zone).isoformat(" ", "minutes")

    particulars: list[tuple[Words, Cell]] = [
        (Words("From", "起"), stamp(period.start)),
        (Words("To", "止"), stamp(period.end)),
        (Words("Length", "时长"), lasted(period.start, period.end)),
        (Words("Time zone", "时区"), str(site.zone)),
        (Words("Regulation", "适用规程"), site.regulation),
        (Words("Written", "生成时间"), stamp(now)),
    ]
    return Report(
        site.id,
        site.zone,
        period,
        _title(site, period),
        record.head,
        particulars,
        summary,
        [*_caveats(site, period, record, points, now), *_unwatched(points, exceedances, unalarmed)],
        _SHIFT_SIGNATORIES if period.shift else _DAY_SIGNATORIES,
        [
            tables.open_items(states),
            tables.exceedances(exceedances, read_peaks(history, exceedances, start, end)),
            tables.troubles(Words("Sensor faults", "传感器故障"), faults),
            tables.troubles(Words("System alarms", "系统报警"), system),
            tables.calibrations(record.calibrations.touching(start, end), points),
            tables.quietened(record.quiet.touching(start, end)),
            tables.changes(events),
            tables.others(events),
            *load_tables(alarm_load(events, start, end), spans, start, end),
            points_table(listed, exceedances),
        ],
    )


def _title(site: Site, period: Period) -> Words:
    if shift := period.shift:
        return Words(
            f"Shift report: {site.id}, {period.day}, {shift}",
            f"安全监测班报：{site.id}，{period.day}，{_SHIFTS.get(shift, shift)}",
        )
    return Words(f"Daily report: {site.id}, {period.day}", f"安全监测日报：{site.id}，{period.day}")


def _caveats(
    site: Site, period: Period, record: Record, points: Sequence[Point], now: int
) -> Iterator[Words]:
    """Whatever would make an empty table mean less than "nothing happened"."""
    if site.simulated:
        yield Words(
            "A simulated mine: nothing here is a measurement.", "模拟矿井：所有数据均非实测。"
        )
    if now < period.end:
        yield Words(
            "Provisional: the period is not over, and is covered up to the time of writing.",
            "临时报表：本时段尚未结束，统计至生成时间为止。",
        )
    if not any(point.has_readings for point in points):
        yield Words(
            "No valid reading is stored for this period, so it says nothing about the mine.",
            "本时段没有任何有效读数，不能据此判断井下情况。",
        )
    if record.purged_before is not None and record.purged_before > period.start:
        yield Words(
            "Events of this period may have been purged, so alarms may be missing here.",
            "本时段的事件可能已被清理，报警记录可能不全。",
        )
    if record.unreadable:
        yield Words(
            f"Stored events that cannot be read: {record.unreadable}. Run pitwatch audit.",
            f"有 {record.unreadable} 条事件无法读取，请运行 pitwatch audit。",
        )
    if any(event.clock_untrusted for _, event in record.during(period.start, period.end)):
        yield Words(
            "The gateway's clock was in doubt in this period, so some times may be wrong.",
            "本时段内网关时钟不可信，部分时间可能有误。",
        )
    if record.settings_changed_at >= period.end:
        yield Words(
            "Limits or models have changed since. The points' remarks follow the present ones.",
            "此后限值或模型有过变更，测点备注以现行设置为准。",
        )
    if any(point.signal and point.signal.simulated for point in points):
        yield Words(
            "Some estimates come from models trained on simulated data, and are marked so.",
            "部分估计值来自由模拟数据训练的模型，已逐项注明。",
        )


def _unwatched(
    points: Sequence[Point], exceedances: Sequence[Span], unalarmed: Sequence[str]
) -> Iterator[Words]:
    """What the alarms on record leave out."""

    def named(ids: Sequence[str]) -> str:
        more = len(ids) - _MOST_NAMED
        return ", ".join(ids[:_MOST_NAMED]) + (f" (+{more})" if more > 0 else "")

    if count := sum(span.is_from_a_log for span in exceedances):
        yield Words(
            f"Exceedances found in imported logs by the present limits: {count}. They raised no "
            "alarm, and are followed up to an hour either side of the period.",
            f"按现行限值在导入记录中发现 {count} 次超限，当时未报警。起止查至前后各一小时。",
        )
    if unalarmed:
        yield Words(
            f"Reached a present limit with no alarm on record: {named(unalarmed)}.",
            f"达到现行限值，但无报警记录：{named(unalarmed)}。",
        )
    patchy = [p.id for p in points if p.availability is not None and p.availability < _WELL_WATCHED]
    if patchy and any(point.has_readings for point in points):
        yield Words(
            f"Available for under {100 * _WELL_WATCHED:g} % of the period, so an exceedance may "
            f"have gone unseen: {named(patchy)}.",
            f"可用率低于 {100 * _WELL_WATCHED:g} %，可能有超限未被发现：{named(patchy)}。",
        )
