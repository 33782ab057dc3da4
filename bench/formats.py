"""The agent's CPU time per reading in each payload format, through mosquitto (Linux only).

The readings are simulated: random values under the limit, from 2,000 sensors, sent at QoS 1 as
fast as the broker takes them. A run counts only if every reading was journalled.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import median

from sparkplub_b_packets.core.sparkplug_b_pb2 import Payload

from edgebench.processes import free_port, mosquitto, spawn
from edgebench.wire import Connection, encode_publish

SENSORS = 2_000
INT32, FLOAT = 3, 9
SITE = """\
[site]
id = "bench"
timezone = "UTC"
regulation = "none"
[broker]
url = "mqtt://127.0.0.1:{port}"
"""
SENSOR = """
[[sensor]]
id = "s{number}"
quantity = "ch4"
unit = "%"
stale_after_s = 86400
limits = [{{ level = "alarm", at_or_above = 1.0, clear_below = 0.8 }}]
"""
PATHS = 'records_path = "data"\ntag_path = "point"\nvalue_path = "value"\ntime_path = "time"\n'
SOURCES = {
    "native": None,
    "sparkplug": 'format = "sparkplug"\ntopic = "spBv1.0/#"',
    "sparkplug-mixed": 'format = "sparkplug"\ntopic = "spBv1.0/#"',
    "sparkplug-named": 'format = "sparkplug"\ntopic = "spBv1.0/#"',
    "thingsboard": 'format = "thingsboard"',
    "neuron": 'format = "neuron"',
    "kepware": 'format = "kepware"',
    "telegraf": 'format = "telegraf"',
    "influx": 'format = "influx"',
    "json": f'format = "json"\n{PATHS}time_unit = "ms"',
    "json-text": f'format = "json"\n{PATHS}time_format = "iso"\nstatus_path = "state"',
    "scaled": 'format = "neuron"\nscale = 0.25\noffset = -1',
}


@cache
def iso(ts):
    return datetime.fromtimestamp(ts / 1000, UTC).strftime("%F %T")


def encode(name, ts, values, seq):
    """`values` is by sensor number."""
    named = {f"s{number}": value for number, value in values.items()}
    match name:
        case "sparkplug" | "sparkplug-mixed":
            body = Payload(timestamp=ts, seq=seq % 256)
            for number, value in values.items():
                if name == "sparkplug-mixed" and number % 2:
                    body.metrics.add(alias=number, timestamp=ts, double_value=value)
                else:
                    body.metrics.add(alias=number, timestamp=ts, float_value=value)
            return "spBv1.0/g/NDATA/n", body.SerializeToString()
        case "sparkplug-named":
            body = Payload(timestamp=ts, seq=seq % 256)
            for number, value in values.items():
                kind = {"float_value": value} if number % 4 else {"int_value": 0}
                body.metrics.add(name=f"s{number}", timestamp=ts, **kind)
            return "spBv1.0/g/NDATA/n", body.SerializeToString()
        case "influx":
            fields = ",".join(f"{tag}={value}" for tag, value in named.items())
            return "gw", f"gas,face=LW1 {fields} {ts}000000".encode()
        case "thingsboard":
            body = {"LW1": [{"ts": ts, "values": named}]}
        case "neuron" | "scaled":
            if name == "scaled":
                named = {tag: round(4 + 4 * value, 6) for tag, value in named.items()}
            body = {"timestamp": ts, "node": "p", "group": "g", "values": named, "errors": {}}
        case "kepware":
            items = [{"id": tag, "v": value, "q": True, "t": ts} for tag, value in named.items()]
            body = {"timestamp": ts, "values": items}
        case "telegraf":
            body = {"name": "gas", "tags": {"face": "1"}, "fields": named, "timestamp": ts // 1000}
        case "json":
            body = {"data": [{"point": tag, "value": v, "time": ts} for tag, v in named.items()]}
        case _:
            record = {"time": iso(ts), "state": "0"}
            body = {"data": [record | {"point": t, "value": str(v)} for t, v in named.items()]}
    return "gw", json.dumps(body).encode()


def messages(name, readings, size, digits):
    """A native message holds one sensor's readings; the others, several sensors' at one time."""
    draw = random.Random(1).random
    start = (int(time.time()) - 40_000) * 1000
    if name.startswith("sparkplug"):
        birth = Payload(timestamp=start, seq=0)
        for number in range(SENSORS):
            datatype = INT32 if name == "sparkplug-named" and not number % 4 else FLOAT
            birth.metrics.add(name=f"s{number}", alias=number, datatype=datatype, float_value=0)
        yield "spBv1.0/g/NBIRTH/n", birth.SerializeToString()
    for index in range(readings // size):
        values = [round(0.7 * draw(), digits) for _ in range(size)]
        if name == "native":
            turn, number = divmod(index, SENSORS)
            first = start + turn * size * 1000
            body = [{"ts": first + at * 1000, "value": value} for at, value in enumerate(values)]
            yield (
                f"mine/bench/sensors/s{number}",
                json.dumps(body if size > 1 else body[0]).encode(),
            )
        else:
            turn, number = divmod(index * size, SENSORS)
            yield encode(
                name, start + (turn + 1) * 1000, dict(enumerate(values, number)), index + 1
            )


def await_journalled(watcher, agent, count):
    give_up_at = time.monotonic() + 120
    while time.monotonic() < give_up_at:
        agent.check_alive()
        for message in watcher.receive(0.1):
            status = json.loads(message.payload)
            if status.get("journalled", -1) >= count:
                return status
    raise TimeoutError(f"fewer than {count} readings were journalled")


def packets_of(name, arguments):
    return [
        encode_publish(topic, payload, 1, number, False)
        for number, (topic, payload) in enumerate(
            messages(name, arguments.readings, arguments.per_message, arguments.digits)
        )
    ]


def measure(name, packets, arguments, folder):
    total = arguments.readings + (SENSORS if name.startswith("sparkplug") else 0)
    port, site = free_port(), folder / "site.toml"
    text = SITE.format(port=port)
    if source := SOURCES[name]:
        text += f"[[source]]\n{source}\n" + ("" if "topic" in source else 'topic = "gw"\n')
    site.write_text(text + "".join(SENSOR.format(number=number) for number in range(SENSORS)))
    command = [sys.executable, "-m", "pitwatch", "run", str(site)]
    with (
        mosquitto(folder, port, ["max_queued_messages 1000000"]),
        spawn(command, folder / "agent.log", {}) as agent,
    ):
        watcher, sender = Connection(port, "watcher"), Connection(port, "sender")
        watcher.subscribe("mine/bench/status")
        await_journalled(watcher, agent, 0)
        before = agent.cpu_seconds()
        for at in range(0, len(packets), 200):
            sender.send(b"".join(packets[at : at + 200]))
            sender.discard_input()
        status = await_journalled(watcher, agent, total)
        if status["rejected"] or status["alarms"]["active"]:
            raise RuntimeError(f"the run was not clean: {status}")
        return (agent.cpu_seconds() - before) / total * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=100_000)
    parser.add_argument("--per-message", type=int, default=1, choices=(1, 5, 10, 50, 200))
    parser.add_argument("--digits", type=int, default=3, help="decimal places of the values")
    parser.add_argument(
        "--formats", nargs="+", choices=list(SOURCES)[1:], default=list(SOURCES)[1:]
    )
    parser.add_argument("--runs", type=int, default=3, help="each figure is their median")
    arguments = parser.parse_args()
    packets = {name: packets_of(name, arguments) for name in ["native", *arguments.formats]}
    runs = {name: [] for name in packets}
    for _ in range(arguments.runs):  # by turns, so that a slow spell of the machine falls on all
        for name, costs in runs.items():
            with tempfile.TemporaryDirectory() as folder:
                costs.append(measure(name, packets[name], arguments, Path(folder)))
    for name, costs in runs.items():
        cost, spread = median(costs), f"{min(costs):.2f} to {max(costs):.2f}"
        print(f"{name:16}{cost:6.2f} µs{cost / median(runs['native']):6.2f} ×   ({spread})")


if __name__ == "__main__":
    main()
