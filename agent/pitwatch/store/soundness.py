"""SQLite does not notice damage inside a value, and the engine would fail on it at every start."""

import struct
from collections.abc import Iterable

import msgspec

from pitwatch.alarms.events import decode_event
from pitwatch.engine import site_changes
from pitwatch.engine.copies import Copies
from pitwatch.engine.memory import Memory, Orders, recall
from pitwatch.inputs.readings import RECORD
from pitwatch.store.database import Encoded

_NUMBER = struct.Struct(f"<I{RECORD.size - 4}x")


def check_contents(memory: Memory, events: Iterable[Encoded]) -> None:
    """Raises msgspec.DecodeError on anything that a start reads and could not use."""
    try:
        recall(Memory(checkpoint=memory.checkpoint), {}, Copies())
        msgspec.json.decode(memory.facts.get("orders", b"{}"), type=Orders)
        msgspec.json.decode(memory.facts.get(site_changes.FACT, b"{}"), type=dict[str, str])
        for _, body in events:
            decode_event(body)
        for catalogue, block in (*memory.blocks_before, *memory.blocks_after):
            if block and max(_NUMBER.iter_unpack(block))[0] >= len(catalogue):
                raise msgspec.DecodeError("a journal record names no signal")
    except (struct.error, UnicodeDecodeError, TypeError) as error:
        raise msgspec.DecodeError(str(error)) from None
