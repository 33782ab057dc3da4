import re
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from pitwatch.errors import UserError
from pitwatch.inputs.logs import LogSensor, as_tuples, read_log_arrays, sensors_in
from pitwatch.inputs.options import FileOptions

EIGHT = 1_773_446_400_000  # 2026-03-14 08:00 in Shanghai
A, B = "2026-03-14 08:00:00", "2026-03-14 08:00:30"
CLEAN = [
    (EIGHT, "T1", 0.42, ""),
    (EIGHT, "CO1", 3, ""),
    (EIGHT + 30_000, "T1", 1.5, ""),
    (EIGHT + 30_000, "CO1", 24, ""),
]
ROWS = f"{A},0.42,3\n{B},1.5,24\n"


def values(readings):
    return [value for _, _, value, _ in readings]


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("forms").iterdir()), ids=str)
def test_every_form_of_export_gives_the_same_readings(read, path):
    warnings = []
    rows = [(0.42, 3), (0.98, 8), (1.0, 24), (1.52, 25), (0.61, 4)]
    assert read(path, warnings=warnings) == [
        (EIGHT + 30_000 * n, sensor, value, "")
        for n, row in enumerate(rows)
        for sensor, value in zip(("T1", "CO1"), row, strict=True)
    ]
    assert warnings == []


SAME_AS_CLEAN = {
    "tag and case": f"TIME,001a01,co1\n{ROWS}",
    "name": f"time,15101 Face,CO1\n{ROWS}",
    "name and id": f"time,15101 face (T1),CO1\n{ROWS}",
    "other units": f"time,T1 (ppm),CO1_pct\n{A},4200,0.0003\n{B},15000,0.0024\n",
    "units row": f"time,T1,CO1\n,ppm,ppm\n{A},4200,3\n{B},15000,24\n",
    "units in cells": f"time,T1,CO1\n{A},0.42%,3 ppm\n{B},15000 ppm,24ppm\n",
    "title": f"Gas report, mine 3, March\n\ntime,T1,CO1\n{ROWS}",
    "details": f"Sensor,T1\nExported,2026-03-15\nRows,2\ntime,T1,CO1\n{ROWS}",
    "period": f"Report\n2026-03-01,2026-03-15\ntime,T1,CO1\n{ROWS}",
    "two-row header": f"时间,气体,\n,T1,CO1\n{ROWS}",
    "comment header": f"# time,T1,CO1\n{ROWS}",
    "unnamed time": f",T1,CO1\n{ROWS}",
    "unknown time name": f"Fecha y hora,T1,CO1\n{ROWS}",
    "row numbers": f"No,time,T1,CO1\n1,{A},0.42,3\n2,{B},1.5,24\n",
    "pages": f"Report\ntime,T1,CO1\n{A},0.42,3\nPage 1 of 2\nReport\ntime,T1,CO1\n{B},1.5,24\n",
    "totals": f"time,T1,CO1\n{ROWS}合计,1.92,27\nMax,1.5,24\n制表人：,,审核：\n",
    "empty rows": f"time,T1,CO1,\n\n{A},0.42,3,\n,,,\n \t\n{B},1.5,24,\n",
    "zeros after a power cut": f"time,T1,CO1\n{ROWS}\0\0\0\0",
    "old line ends": f"time,T1,CO1\n{ROWS}".replace("\n", "\r"),
    "kept as text": f'time,T1,CO1\n{A}\t,0.42\t,3\t\n\'{B},="1.5",24\t\n',
    "date and time": "Date,Time,T1,CO1\n14/3/2026,8:00,0.42,3\n14/3/2026,8:00:30,1.5,24\n",
    "date at midnight": (
        "date,time,T1,CO1\n2026-03-14 00:00:00,8:00,0.42,3\n2026-03-14 00:00:00,8:00:30,1.5,24\n"
    ),
    "date beside stamp": f"date,ts,T1,CO1\n2026-03-14,{A},0.42,3\n2026-03-14,{B},1.5,24\n",
    "date beside epoch": (
        "date,ts,T1,CO1\n2026-03-14,1773446400,0.42,3\n2026-03-14,1773446430,1.5,24\n"
    ),
    "date and parts": (
        "date,hour,minute,second,T1,CO1\n2026-03-14,8,0,0,0.42,3\n2026-03-14,8,0,30,1.5,24\n"
    ),
    "compact date and time": "date,time,T1,CO1\n20260314,080000,0.42,3\n20260314,080030,1.5,24\n",
    "zone in header": f"Time (UTC),T1,CO1\n{ROWS}".replace(" 08:", " 00:"),
    "long": f"time,tag,value\n{A},t1,0.42\n{A},CO1,3\n{B},001A01,1.5\n{B},CO1,24\n",
    "long by sensor": f"id,time,tag,val\n1,{A},T1,0.42\n2,{B},T1,1.5\n3,{A},CO1,3\n4,{B},CO1,24\n",
    "long with flags": (
        f"time,tag,value\n{A},T1,0.42\n{A},T1_F,0\n{A},CO1,3\n{B},T1,1.5\n{B},CO1,24\n"
    ),
    "long by name": (
        f"time,tag,name,value\n{A},a,T1,0.42\n{A},b,CO1,3\n{B},a,T1,1.5\n{B},b,CO1,24\n"
    ),
    "long, other words": f"wann,wer,was\n{A},T1,0.42\n{A},CO1,3\n{B},T1,1.5\n{B},CO1,24\n",
    "long with units": (
        f"time,tag,value,unit\n{A},T1,0.42,%CH4\n{A},CO1,3,\n{B},T1,15000,ppm\n{B},CO1,24,ppm\n"
    ),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_log_as_users_save_it_reads_as_the_clean_one(read, form):
    assert read(SAME_AS_CLEAN[form]) == CLEAN


REFUSED = {
    "no header": (ROWS, "no header"),
    "title but no header": (f"Report\n{ROWS}", "no header"),
    "no rows": ("time,T1\n", "no readings"),
    "no sensor": (f"time,X,Y\n{ROWS}", 'none of its columns ("X", "Y") matches a sensor'),
    "no long sensor": (f"time,tag,value\n{A},X,1\n", 'none of its ids ("X")'),
    "shared name": (f"time,tag,name,value\n{A},a,T1,1\n{A},b,T1,2\n", "--sensor-column"),
    "a slip of the comma": (f'time,T1\n{A},1.234\n{B},"1,5"\n', "--decimal"),
    "no time": ("T1,CO1\n0.42,3\n", "--time-column"),
    "two times": (f"from,to,T1\n{A},{B},1\n", "--time-column"),
    "clock only": ("time,T1\n08:00:00,1\n", '"08:00:00" cannot be read'),
    "bad time": (f"time,T1,CO1\n{ROWS}soon,1.6,3\n", 'line 4, column "time": "soon"'),
    "bad first time": (f"time,T1,CO1\nsoon,1.6,3\n{ROWS}", "line 2"),
    "bad time, failed value": (f"time,T1,CO1\n{ROWS}soon,NaN,\n", "line 4"),
    "bad time, worded value": (f"time,T1,CO1\n{ROWS}####,超量程,\n{ROWS}", "line 4"),
    "empty time": (f"time,T1,CO1\n{ROWS},1.6,3\n", 'line 4, column "time": the row has no time'),
    "empty time, worded value": (f"time,T1,CO1\n{ROWS},超量程,\n{ROWS}", "line 4"),
    "empty clock": ("date,time,T1\n2026-03-14,8:00,1\n2026-03-14,,2\n", "line 3"),
    "cut short": (f"time,T1,CO1\n{ROWS}2026-03-14 0", "line 4"),
    "unit": (f"time,T1,CO1 [mg/m3]\n{ROWS}", '"mg/m3", which cannot be converted'),
    "explosive limit": (f"time,T1 (%LEL),CO1\n{ROWS}", "cannot be converted"),
    "same sensor twice": (f"time,T1,001A01\n{ROWS}", 'both the sensor "T1"'),
    "columns change": (f"time,T1,CO1\n{ROWS}time,CO1,T1\n{ROWS}", "line 4: a different header"),
    "units change": (f"time,T1,CO1\n,%,ppm\n{ROWS},ppm,ppm\n{ROWS}", "line 5: the units"),
    "unquoted comma": (f"time,T1,CO1\n{ROWS}{B},1,5,24\n", "line 4: has more cells"),
    "comma before remark": (f"time,T1,note\n{A},1,ok\n{B},1,5,ok\n", "line 3: has more cells"),
    "open quote": (f'time,T1,CO1,note\n{A},1,2,"a\n{ROWS}', "line 2: cannot be split"),
    "ditto marks": (f'time,T1,note\n{A},1,"\n{B},2,"\n', "line 2: a quote"),
    "thousands or decimals": (f"time;CO1\n{A};1,234\n", "--decimal"),
    "points in semicolons": (f"time;CO1\n{A};1.234\n", "--decimal"),
    "web page": ("<html><table><tr><td>1</td></tr></table>", "HTML"),
    "binary": (b"\x1f\x8b\x08\0\0\0\0\0\xff\x81\x98\x90", "--encoding"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_log_that_cannot_be_read_safely_is_refused_with_its_cause(read, form):
    log, cause = REFUSED[form]
    with pytest.raises(UserError, match=rf"log\.csv.*{re.escape(cause)}"):
        read(log)


def test_a_mistake_far_down_comes_before_any_reading_and_names_its_line(save):
    path = save("time,T1\n" + f"{A},1\n" * 30_000 + "\nsoon,1\n")
    sensors = [LogSensor("T1", None, None, "%")]
    chunks = as_tuples(
        read_log_arrays([path], sensors, ZoneInfo("UTC"), FileOptions(), print, float)
    )
    with pytest.raises(UserError, match="line 30003,"):
        next(chunks)


def test_text_in_a_wide_log_is_a_failed_reading_and_an_empty_cell_is_none(read):
    warnings = []
    log = f"time,T1,CO1,1#,spare\n{A},超量程,,-999999,1\n{B},NaN,-,1_0,2\n"
    assert [reading[1:] for reading in read(log, warnings=warnings)] == [
        ("T1", None, "超量程"),
        ("leg1", -999999, ""),
        ("T1", None, "NaN"),
        ("CO1", None, "-"),
        ("leg1", None, "1_0"),
    ]
    assert len(warnings) == 2
    assert '"spare"' in warnings[0]
    assert '4 ("超量程"' in warnings[1]
    assert 'line 2, column "T1"' in warnings[1]


def test_an_export_reads_back_with_its_quality(read):
    log = (
        "time,signal,value,quality\n2026-03-14T00:00:00Z,T1,,invalid\n"
        "2026-03-14T08:00:00.250+08:00,T1,0.30000000000000004,late+spike\n"
    )
    assert read(log) == [
        (EIGHT, "T1", None, "invalid"),
        (EIGHT + 250, "T1", 0.30000000000000004, "late+spike"),
    ]


def test_unknown_ids_are_listed_once_over_all_files(read):
    warnings = []
    log = f"time,tag,value\n{A},X\x1b[2J,1\n{A},T1,1\n{B},X\x1b[2J,1\n"
    read(log, log, warnings=warnings)
    assert warnings == [r'Not read, because no sensor has that id, tag or name: "X\x1b[2J"']


def test_a_leg_log_keeps_rows_that_share_a_minute(read):
    log = "时间,1#(bar),2,\n2024/9/1 0:02,315,20,\n2024/9/1 0:02,315,20,\n2024/9/1 0:02,50,20,\n"
    assert values(read(log)) == [31.5, 20, 5, 20]


def test_a_value_that_returns_within_one_stamp_is_no_duplicate(read):
    log = f"time,T1\n{A},1.5\n{A},0.4\n{A},1.5\n"
    assert values(read(log)) == values(read(log, log)) == [1.5, 0.4, 1.5]
    assert values(read(f"time,T1\n{A},1.5\n", log)) == [1.5, 0.4, 1.5]


def test_a_newest_first_log_is_reversed_within_a_stamp_too(read):
    assert values(read(f"time,T1\n{B},3\n{A},2\n{A},1\n")) == [1, 2, 3]


def test_a_file_named_after_a_sensor_needs_no_id(read, save):
    assert read(save(f"时间,压力/bar\n{A},315\n", "1#.csv")) == [(EIGHT, "leg1", 31.5, "")]


def test_a_name_that_two_sensors_share_is_refused(read):
    twins = [LogSensor(id, None, "Methane", "%") for id in ("T1", "T2")]
    with pytest.raises(UserError, match='could be any of the sensors "T1", "T2"'):
        read(f"time,methane\n{A},1\n", sensors=twins)


def test_a_log_that_starts_at_midnight_takes_no_other_column_for_its_clock(read):
    assert read("time,T1,lasted\n2026-03-14 00:00:00,1,00:05:00\n")[0][0] == EIGHT - 8 * 3_600_000


def test_options_name_the_columns(read):
    log = f"a,b,who,max,avg\n{B},{A},T1,2,1\n"
    options = {"time_column": "b", "sensor_column": "who", "value_column": "avg"}
    assert read(log, **options) == [(EIGHT, "T1", 1, "")]


@pytest.mark.parametrize(
    "log",
    [
        f"time,1# [bar],2#,note\n{A},1,2,ok\n{B},1,2,ok\n",
        f"time,tag,value,unit\n{A},1#,1,bar\n{A},2#,2,\n{B},1#,1,bar\nTotal,all,4,\n",
    ],
)
def test_a_log_lists_its_own_sensors(read, save, log):
    sensors = sensors_in([save(log)], FileOptions())
    assert [(sensor.id, sensor.unit) for sensor in sensors] == [("1#", "bar"), ("2#", "")]
    assert values(read(log, sensors=sensors))[:3] == [1, 2, 1]


def test_progress_rises_to_one(save):
    shares, sensors = [], [LogSensor("T1", None, None, "%")]
    paths = [save(f"time,T1\n{time},1\n", f"{time[-2:]}.csv") for time in (A, B)]
    list(read_log_arrays(paths, sensors, ZoneInfo("UTC"), FileOptions(), print, shares.append))
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


def test_a_value_above_a_bound_is_over_range_and_one_below_it_asks_for_a_rule(read, save):
    path, warnings = save(f"time,T1,CO1\n{A},>4,<1\n"), []
    assert [status for *_, status in read(path, warnings=warnings)] == ["over_range", "<1"]
    assert "--below-limit" in warnings[-1]
    assert read(path, below_limit="half")[1] == (EIGHT, "CO1", 0.5, "")


def test_a_tag_needs_its_device_only_where_another_has_the_same(read):
    tags = {"A": "KJ95/SG1-TC", "B": "LW1/ch4", "C": "LW2/ch4"}
    sensors, warnings = [LogSensor(id_, tag, None, "") for id_, tag in tags.items()], []
    found = read(f"time,SG1-TC,ch4,LW2/ch4\n{A},31,1,2\n", sensors=sensors, warnings=warnings)
    assert [reading[1:3] for reading in found] == [("A", 31), ("C", 2)]
    assert warnings[0].endswith('"ch4"')
