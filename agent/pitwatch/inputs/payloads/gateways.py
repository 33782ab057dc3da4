"""The JSON of ThingsBoard, EMQX Neuron, Kepware's IoT Gateway and Telegraf."""

from typing import Any

from pitwatch.inputs.native import Undecodable
from pitwatch.inputs.payloads.samples import FLAW, Sample, label, listed, parse_json
from pitwatch.inputs.payloads.stamps import StampReader
from pitwatch.inputs.readings import BAD_TIME, FAULT, GOOD, UNCERTAIN

_OPC_GOOD, _OPC_BAD = range(192, 256), range(64)


def decode_thingsboard(read_stamp: StampReader, payload: bytes) -> list[Sample]:
    """A gateway's {device: [record, …]}, or a device's own record or list of records."""
    body = parse_json(payload)
    if type(body) is list:
        body = {"": body}
    elif type(body) is not dict:
        raise Undecodable("not ThingsBoard telemetry")
    elif "ts" in body or "values" in body or not any(map(_holds_records, body.values())):
        body = {"": body}
    samples: list[Sample] = []
    for device, records in body.items():
        for record in listed(records):
            if type(record) is not dict:
                samples.append(FLAW)
                continue
            ts = read_stamp(record.pop("ts")) if "ts" in record else None
            values, bits = record.get("values"), GOOD
            if type(values) is not dict:
                values = record
            elif ts is None and len(record) > 1:
                bits = BAD_TIME  # its time may be under a key that we do not know
            for name, value in values.items():
                samples.append((device, name, ts, value, bits))
    return samples


def _holds_records(member: Any) -> bool:
    if type(member) is list:
        return bool(member) and type(member[0]) is dict
    return type(member) is dict and "values" in member


def decode_neuron(read_stamp: StampReader, payload: bytes) -> list[Sample]:
    """Either "values" and "errors" by name, or a list of "tags"."""
    body = parse_json(payload)
    if type(body) is not dict:
        raise Undecodable("not a Neuron upload")
    values, errors, tags = body.get("values"), body.get("errors"), body.get("tags")
    if type(values) is not dict and type(errors) is not dict and type(tags) is not list:
        raise Undecodable("not a Neuron upload")
    device = f"{label(body.get('node')) or ''}/{label(body.get('group')) or ''}"
    ts = read_stamp(body.get("timestamp"))
    samples: list[Sample] = []
    if errors and type(errors) is dict:
        failed = [name for name, code in errors.items() if code]
        samples += [(device, name, ts, None, FAULT) for name in failed]
        if type(values) is dict:
            for name in failed:
                values.pop(name, None)
    if type(values) is dict:
        for name, value in values.items():
            samples.append((device, name, ts, value, GOOD))
    if type(tags) is list:
        for tag in tags:
            if type(tag) is dict and type(name := tag.get("name")) is str:
                bits = FAULT if tag.get("error") else GOOD
                samples.append((device, name, ts, tag.get("value"), bits))
            else:
                samples.append(FLAW)
    return samples


def decode_kepware(read_stamp: StampReader, payload: bytes) -> list[Sample]:
    """The standard template. An id may come several times, each with its own time."""
    body = parse_json(payload)
    if type(body) is not dict or type(items := body.get("values")) is not list:
        raise Undecodable("not a Kepware message")
    sent = body.get("timestamp")
    samples: list[Sample] = []
    for item in items:
        if type(item) is dict and type(name := item.get("id")) is str:
            bits = GOOD if (quality := item.get("q")) is True else _opc_quality(quality)
            samples.append(("", name, read_stamp(item.get("t", sent)), item.get("v"), bits))
        else:
            samples.append(FLAW)
    return samples


def _opc_quality(quality: Any) -> int:
    """A template of the user's own may give the word, or the OPC DA code, for the boolean."""
    if type(quality) is int:
        return GOOD if quality in _OPC_GOOD else FAULT if quality in _OPC_BAD else UNCERTAIN
    word = quality.casefold() if type(quality) is str else None
    if quality is False or word in ("false", "bad"):
        return FAULT
    return GOOD if word in ("true", "good") else UNCERTAIN


def decode_telegraf(read_stamp: StampReader, payload: bytes) -> list[Sample]:
    """One metric, or a batch of "metrics". The device is the name with its tags."""
    body = parse_json(payload)
    samples: list[Sample] = []
    for metric in listed(body.get("metrics", body) if type(body) is dict else body):
        if type(metric) is not dict or type(fields := metric.get("fields")) is not dict:
            samples.append(FLAW)
            continue
        device = label(metric.get("name")) or ""
        if type(tags := metric.get("tags")) is dict:
            device = "/".join([device, *[f"{key}={label(tags[key])}" for key in sorted(tags)]])
        ts = read_stamp(metric.get("timestamp"))
        for name, value in fields.items():
            samples.append((device, name, ts, value, GOOD))
    if samples == [FLAW]:
        raise Undecodable("not a Telegraf metric")
    return samples
