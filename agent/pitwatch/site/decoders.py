"""The decoder that a [[source]] describes. Sparkplug B has none: its messages depend on others."""

from datetime import tzinfo
from functools import partial

from pitwatch.inputs.payloads import gateways
from pitwatch.inputs.payloads.json_paths import PathDecoder, Paths
from pitwatch.inputs.payloads.line_protocol import decode_lines
from pitwatch.inputs.payloads.samples import Decoder
from pitwatch.inputs.payloads.stamps import CalendarReader, epoch_reader
from pitwatch.inputs.payloads.statuses import StatusMap, with_status_field
from pitwatch.site.sources import SourceEntry

_FIXED_SHAPES = {
    "thingsboard": gateways.decode_thingsboard,
    "neuron": gateways.decode_neuron,
    "kepware": gateways.decode_kepware,
    "telegraf": gateways.decode_telegraf,
    "influx": decode_lines,
}
USUAL_TIME_UNITS = {"telegraf": "s", "influx": "ns"}
"""The others use ms."""


def decoder_of(source: SourceEntry, site_zone: tzinfo) -> Decoder:
    read_stamp = (
        CalendarReader(source.time_format, source.zone or site_zone)
        if source.time_format
        else epoch_reader(source.time_unit or USUAL_TIME_UNITS.get(source.format, "ms"))
    )
    meaning_of = StatusMap(source.status_codes, source.status_bits, source.status_path or "")
    status = source.status_path
    decode: Decoder
    is_field = source.format != "json" or "{tag}" in (status or "")
    if source.format == "json":
        paths = Paths(
            records=source.records_path,
            device=source.device_path,
            tag=source.tag_path,
            value=source.value_path,
            time=source.time_path,
            status=None if is_field else status,
        )
        decode = PathDecoder(paths, read_stamp, meaning_of)
    else:
        decode = partial(_FIXED_SHAPES[source.format], read_stamp)
    if status and is_field:
        decode = with_status_field(decode, status, meaning_of)
    if encoding := source.encoding:
        return lambda payload: decode(payload.decode(encoding, "replace").encode(errors="replace"))
    return decode
