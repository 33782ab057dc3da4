"""Whatever a file looks like, it gives the right readings or a message."""

import csv
import io
import random
import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitwatch.errors import UserError
from pitwatch.inputs.tables import read_table

seeded = settings(max_examples=150, derandomize=True, deadline=None)
IDS = ("T1", "CO1", "leg1")
SPELLINGS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%z",
    "%Y/%-m/%-d %-H:%M:%S",
    "%d.%m.%Y %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%-m/%-d/%Y %-I:%M:%S %p",
    "%y-%m-%d %H:%M:%S",
    "%d-%b-%y %H:%M:%S",
    "%Y%m%d%H%M%S",
]
numbers = st.builds(lambda n, places: n / 10**places, st.integers(-9999, 10**7), st.integers(0, 4))


@seeded
@given(
    log=st.dictionaries(
        st.integers(1_700_000_000, 1_800_000_000),
        st.dictionaries(st.sampled_from(IDS), numbers, min_size=1),
        min_size=1,
        max_size=6,
    ),
    spelling=st.sampled_from(SPELLINGS),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gbk"]),
    habits=st.sets(st.sampled_from(["long", "comma", "thousands", "title", "quotes", "twice"])),
)
def test_a_log_is_read_rightly_or_called_ambiguous(
    read, log, spelling, separator, encoding, habits
):
    def written(number):
        text = f"{number:{',' if 'thousands' in habits else ''}}"
        return text.translate(str.maketrans(".,", ",.")) if "comma" in habits else text

    rows = []
    for second, row in log.items():
        stamp = datetime.fromtimestamp(second, ZoneInfo("Asia/Shanghai")).strftime(spelling)
        if "long" in habits:
            rows += [[stamp, sensor, written(value)] for sensor, value in row.items()]
        else:
            rows.append([stamp, *(written(row[s]) if s in row else "" for s in IDS)])
    header = ["时间", "测点", "监测值"] if "long" in habits else ["时间", *IDS]
    title = [["历史数据查询报表"], ["打印日期", "2026-03-15"], []] if "title" in habits else []
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if "quotes" in habits else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([*title, header, *rows])
    files = [text.getvalue().encode(encoding)] * (2 if "twice" in habits else 1)
    try:
        readings = read(*files)
    except UserError as error:
        assert "add --date-order" in str(error) or "--decimal point" in str(error)
        order = "ymd" if spelling[1] in "yY" else "dmy" if spelling[1] == "d" else "mdy"
        readings = read(*files, date_order=order, decimal="comma" if "comma" in habits else "point")
    assert [ms for ms, *_ in readings] == sorted(ms for ms, *_ in readings)
    assert sorted(readings) == sorted(
        (second * 1000, sensor, value, "")
        for second, row in log.items()
        for sensor, value in row.items()
    )


PIECES = [
    *("time", "T1", "CO1", "tag", "value", "unit", "date", "status", "year", "month", "day"),
    *("2026-03-14", "08:00", "3/4/26", "1773489900", "46095.5", "14 Mar 2026", "1,234", "0.5"),
    *("1", "-", "%", "(", ")", '"', "'", " ", ";", "\t", "\0", "时", "٣", "²", "Total", "#", "\r"),
]
cells = st.lists(st.sampled_from(PIECES), max_size=2).map(" ".join)


@seeded
@given(
    st.sampled_from(
        ["", "time,T1\n", "time,tag,value,unit\n2026-03-14,T1,1,%\n", "date,time,T1\n"]
    ),
    st.lists(st.lists(cells, max_size=4).map(",".join), max_size=5).map("\n".join).map(str.encode)
    | st.binary(max_size=30),
)
def test_no_file_gives_a_traceback(read, save, start, rest):
    path = save(start.encode() + rest)
    with suppress(UserError):
        assert read(path)
    with suppress(UserError):
        table = read_table(path, warn=len)
        assert all(len(table.numbers(c, allow_empty=True)) == len(table) for c in table.columns)


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_large_overlapping_files_merge_into_one_order(read, order):
    expected = [(1_773_446_400_000 + n // 2, IDS[n % 2], n, "") for n in range(90_000)]
    logs = []
    for part in (expected[30_000:], expected[:50_000]):
        rows = [f"{ms},{sensor},{value}\n" for ms, sensor, value, _ in part]
        if order == "shuffled":
            random.Random(0).shuffle(rows)
        logs.append("ts,tag,value\n" + "".join(rows[:: -1 if order == "newest first" else 1]))
    readings = read(*logs)
    if order == "shuffled":
        assert [reading[0] for reading in readings] == [reading[0] for reading in expected]
        readings.sort(key=lambda reading: reading[2])
    assert readings == expected


def test_a_plain_log_loads_none_of_the_heavy_libraries(save):
    script = (
        "import sys, pathlib, pitwatch.inputs.tables, pitwatch.inputs.logs;"
        "pitwatch.inputs.tables.read_table(pathlib.Path(sys.argv[1]));"
        "print({'charset_normalizer', 'python_calamine', 'dateutil'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save("a\n1\n")]
    assert subprocess.check_output(command, text=True) == "set()\n"
