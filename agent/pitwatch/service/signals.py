"""Publish derived values and estimates as they are made. They are shed before any alarm waits."""

from collections.abc import Sequence

import msgspec

from pitwatch.engine.outputs import Computed
from pitwatch.inputs.readings import quality_words
from pitwatch.mqtt.link import Link
from pitwatch.mqtt.topics import Topics


class SignalValue(msgspec.Struct, omit_defaults=True, gc=False):
    ts: int
    value: float  # msgspec writes NaN as null
    unit: str
    basis: str
    quality: str
    low: float | None = None
    high: float | None = None
    simulated: bool = False


_encode = msgspec.json.Encoder().encode


def publish_signals(computed: Sequence[Computed], links: Sequence[Link], topics: Topics) -> None:
    ready = [
        link.connection
        for link in links
        if link.is_up and link.connection and not link.connection.is_congested
    ]
    for signal, ts, value, quality, low, high in computed:
        words = quality_words(quality)
        topic = f"{topics.signals}{signal.id}".encode()
        body = _encode(
            SignalValue(ts, value, signal.unit, signal.basis, words, low, high, signal.simulated)
        )
        for connection in ready:
            connection.publish_once(topic, body)
