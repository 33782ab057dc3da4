"""InfluxDB line protocol: `gas,point=T1 ch4=0.42,status=0i 1700000000000000000`."""

import re
from functools import lru_cache

from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.samples import FLAW, MAX_NAME_LENGTH, Sample, number
from pitwatch.inputs.payloads.stamps import StampReader
from pitwatch.inputs.readings import GOOD

# Possessive throughout, so that no line takes longer than its length.
_WORD = r"(?:[^\\, =]|\\.)++"
_FIELD = re.compile(rf'({_WORD})=("(?:[^"\\]|\\.)*+"|[^", =]++)')
_TAG = re.compile(rf",({_WORD})=((?:[^\\, ]|\\.)++)")
_SERIES = re.compile(rf"((?:[^\\, ]|\\.)++)((?:{_TAG.pattern})*+)")
_ONE_FIELD = rf'{_WORD}=(?:"(?:[^"\\]|\\.)*+"|[^", =]++)'
_LINE = re.compile(rf"((?:[^\\ ]|\\.)++) ++({_ONE_FIELD}(?:,{_ONE_FIELD})*+)(?: ++(\S++))?")
_ESCAPED = re.compile(r'\\([, ="\\])')
_NOT_LINES = "not line protocol"


def decode_lines(read_stamp: StampReader, payload: bytes) -> list[Sample]:
    samples: list[Sample] = []
    last_stamp, ts = None, None
    for line in payload.decode(errors="replace").split("\n"):
        line = line.strip()
        if not line or line[0] == "#":
            continue
        parts = line.split(" ")
        if len(parts) == 3 and "\\" not in line and '"' not in line and parts[1]:
            series, written, stamp = parts
            fields = [field.split("=") for field in written.split(",")]
        elif match := _LINE.fullmatch(line):
            series, written, stamp = match.groups()
            fields = [[_unescaped(key), text] for key, text in _FIELD.findall(written)]
        else:
            samples.append(FLAW)
            continue
        if len(series) > MAX_NAME_LENGTH or (device := _device(series)) is None:
            samples.append(FLAW)
            continue
        if stamp != last_stamp:
            last_stamp, ts = stamp, None if stamp is None else read_stamp(_whole(stamp))
        first = len(samples)
        try:
            for name, text in fields:
                value = number(text) if text[-1] not in 'iu"' else _typed(text)
                samples.append((device, name, ts, value, GOOD))
        except (ValueError, IndexError):
            # "ch4=1,6" must not pass for 1, so none of the line is believed.
            samples[first:] = [FLAW]
    if samples and samples[0] is FLAW and samples.count(FLAW) == len(samples):
        raise Undecodable(_NOT_LINES)
    return samples


@lru_cache(maxsize=8192)
def _device(series: str) -> str | None:
    """ "gas/point=T1", as for the same metric in Telegraf's JSON."""
    match = _SERIES.fullmatch(series)
    if not match:
        return None
    tags = sorted((_unescaped(key), _unescaped(text)) for key, text in _TAG.findall(match[2]))
    return "/".join([_unescaped(match[1]), *map("=".join, tags)])


def _typed(text: str) -> float | str:
    return _unescaped(text[1:-1]) if text[-1] == '"' else number(text[:-1])


def _whole(stamp: str) -> int | None:
    """Nanoseconds have more digits than a float holds."""
    return int(stamp) if stamp.isascii() and stamp.isdigit() and len(stamp) < 30 else None


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text
