"""[[source]] sections, and Sparkplug B messages from Eclipse Tahu's own encoder."""

from sparkplub_b_packets.core import sparkplug_b as tahu
from sparkplub_b_packets.core.sparkplug_b_pb2 import Payload

TYPES = tahu.MetricDataType


def source(format="thingsboard", topic="gw/#", more="", id="plc"):
    return f'\n[[source]]\nid = "{id}"\nformat = "{format}"\ntopic = "{topic}"\n{more}\n'


def metric(name=None, value=0.0, alias=None, type=TYPES.Float, ts=0, quality=None, **fields):
    """As in a DATA message, one that goes by its alias does not say its type."""
    made = tahu.addMetric(Payload(), name, alias, type, value, ts)
    if name is None:
        made.ClearField("datatype")
    if quality is not None:
        made.properties.keys.append("Quality")
        made.properties.values.add(type=TYPES.Int32, int_value=quality)
    for field, setting in fields.items():
        setattr(made, field, setting)
    return made


def session(number):
    return metric("bdSeq", number, type=TYPES.Int64)


def sparkplug(ts, seq, *metrics):
    return Payload(timestamp=ts, seq=seq, metrics=metrics).SerializeToString()
