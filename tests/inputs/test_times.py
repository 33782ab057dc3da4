from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from pitwatch.errors import UserError
from pitwatch.inputs.zones import fixed_zone

WARSAW = "Europe/Warsaw"


def log_of(*stamps):
    return "time;T1\n" + "".join(f"{stamp};{n}\n" for n, stamp in enumerate(stamps))


def utc(readings):
    return [f"{datetime.fromtimestamp(ms / 1000, UTC):%m-%d %H:%M}" for ms, *_ in readings]


@pytest.mark.parametrize(
    "stamp",
    [
        "2026-03-14 20:05:00",
        "2026/3/14 20:05",
        "2026.03.14 20:05:00,000",
        "2026-03-14 20:05:00:000",
        "2026-03-14T12:05:00Z",
        "2026-03-14 12:05:00 UTC",
        "2026-03-14T17:35:00.000000000+05:30",
        "2026-03-14 07:05:00 -0500",
        "2026-03-14 20:05:00+08",
        "14.03.2026, 20:05",
        "14.03.26 20:05",
        "14-03-2026 20:05",
        "3/14/2026 8:05:00 PM",
        "3/14/26 8:05 pm",
        "20:05:00 14/03/2026",
        "14-Mar-26 20:05",
        "14 March 2026 20:05",
        "Mar 14, 2026 8:05 PM",
        "Sat Mar 14 20:05:00 2026",
        "Sat, 14 Mar 2026 12:05:00 GMT",
        "2026年3月14日 20时05分00秒",
        "2026年03月14日20:05",
        "2026/3/14 下午 8:05:00",
        "20260314200500",
        "202603142005",
        "20260314T120500Z",
        "20260314200500000",
        "46095.8368055556",
        "46095,83681",
        "1773489900",
        "1773489900.0",
        "1773489900000",
        "1773489900000000",
        "1773489900000000000",
    ],
)
def test_the_usual_spellings_give_one_instant(read, stamp):
    assert read(log_of(stamp))[0][0] == 1_773_489_900_000


@pytest.mark.parametrize(
    "stamp",
    [
        "2026-02-30 08:00",
        "2026-03-14 25:00",
        "2026-03-14 08:61",
        "2026-03-14 13:00 AM",
        "2026-03-14 08:00 CST",
        "2026-03-14 08",
        "14 Mar 08:00",
        "March 2026",
        "3/14 08:00",
        "1.77349E+12",
        "30",
        "9999999999999999999",
    ],
)
def test_anything_else_is_refused(read, stamp):
    with pytest.raises(UserError, match=r"line 3.*cannot be read as a date and time"):
        read(log_of("2026-03-14 08:00", stamp, "2026-03-14 09:00"))


def test_midnight_and_noon(read):
    stamps = "2026-03-14", "2026-03-14 12:01 AM", "2026-03-14 12:01 PM", "2026-03-14 24:00"
    expected = ["03-14 00:00", "03-14 00:01", "03-14 12:01", "03-15 00:00"]
    assert utc(read(log_of(*stamps), zone="UTC")) == expected


@pytest.mark.parametrize("stamp", ["03/04/2026 08:00", "26-03-14 08:00"])
def test_an_ambiguous_date_asks_for_its_order(read, stamp):
    with pytest.raises(UserError, match=r"line 2.*--date-order dmy"):
        read(log_of(stamp))


def test_the_option_settles_the_order(read):
    log = log_of("03/04/2026 08:00")
    assert utc(read(log, date_order="dmy")) == ["04-03 00:00"]
    assert utc(read(log, date_order="mdy")) == ["03-04 00:00"]


def test_a_date_far_down_settles_the_order(read):
    log = "time,T1\n" + "03/04/2026 08:00,1\n" * 20_000 + "03/13/2026 08:00,1\n"
    assert utc(read(log)) == ["03-04 00:00", "03-13 00:00"]


def test_two_orders_in_one_file_are_refused(read):
    with pytest.raises(UserError, match="does not fit the order"):
        read(log_of("13/03/2026 08:00", "03/14/2026 08:00"))


def test_a_format_reads_what_has_no_usual_spelling(read):
    with pytest.raises(UserError, match="--time-format %Y%m%d%H"):
        read(log_of("2026031408"))
    assert utc(read(log_of("2026031408"), time_format="%Y%m%d%H")) == ["03-14 00:00"]
    assert read(log_of("30"), time_format="epoch-s")[0][0] == 30_000


def test_elapsed_seconds_are_not_taken_for_excel_days(read):
    for log in ("time [s],T1\n43200.5,1\n", "time,T1\n43200,1\n43201,1\n"):
        with pytest.raises(UserError, match="--time-format"):
            read(log)
    assert utc(read("time,T1\n46095,1\n", time_format="excel")) == ["03-13 16:00"]


@pytest.mark.parametrize("minutes", [1, 10, 30, 60])
@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        (WARSAW, "2026-10-24T20:00Z"),
        (WARSAW, "2026-03-28T20:00Z"),
        ("America/Santiago", "2026-04-04T22:00Z"),  # where the clocks change at midnight
        ("America/Santiago", "2026-09-05T22:00Z"),
    ],
)
def test_a_log_runs_evenly_through_a_change_of_the_clocks(read, zone, start, minutes, newest_first):
    moments = [datetime.fromisoformat(start) + timedelta(minutes=m) for m in range(0, 600, minutes)]
    rows = [f"{t.astimezone(ZoneInfo(zone)):%F %T},{n},0\n" for n, t in enumerate(moments)]
    readings = read("time,T1,CO1\n" + "".join(rows[:: -1 if newest_first else 1]), zone=zone)
    assert [(ms, value) for ms, _, value, _ in readings[::2]] == [
        (t.timestamp() * 1000, n) for n, t in enumerate(moments)
    ]


def test_a_log_grouped_by_sensor_passes_the_repeated_hour_for_each(read):
    clocks = "01:40", "02:10", "02:40", "02:10", "02:40", "03:10"
    rows = [f"2026-10-25 {clock},{sensor},1\n" for sensor in ("T1", "CO1") for clock in clocks]
    times = [ms for ms, *_ in read("time,tag,value\n" + "".join(rows), zone=WARSAW)]
    assert times[::2] == times[1::2] == list(range(times[0], times[-1] + 1, 1_800_000))


def test_a_log_may_end_or_begin_in_the_repeated_hour(read):
    ends = log_of("2026-10-25 01:59", "2026-10-25 02:00")
    begins = log_of("2026-10-25 02:59", "2026-10-25 03:00")
    assert utc(read(ends, zone=WARSAW)) == ["10-24 23:59", "10-25 00:00"]
    assert utc(read(begins, zone=WARSAW)) == ["10-25 01:59", "10-25 02:00"]


def test_a_lone_time_in_the_repeated_hour_needs_the_option(read):
    log = log_of("2026-10-25 01:00", "2026-10-25 02:30", "2026-10-25 04:00")
    with pytest.raises(UserError, match=r"line 3.*--repeated-hour"):
        read(log, zone=WARSAW)
    assert utc(read(log, zone=WARSAW, repeated_hour="second"))[1] == "10-25 01:30"


def test_a_skipped_time_shows_a_logger_that_ignores_daylight_saving(read):
    log = log_of("2026-03-29 02:30")
    with pytest.raises(UserError, match=r"never happened.*--log-timezone UTC\+1$"):
        read(log, zone=WARSAW)
    assert utc(read(log, zone=WARSAW, log_timezone=fixed_zone("UTC+1"))) == ["03-29 01:30"]
