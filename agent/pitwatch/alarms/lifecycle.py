"""The ISA-18.2 life cycle of an alarm, as one table.

A trigger that the table does not list for a state cannot happen there: a command is refused.
Shelved and out-of-service alarms still record what their condition does, under event types that
do not call for attention.
"""

from enum import StrEnum, auto


class State(StrEnum):
    NORMAL = auto()
    UNACKNOWLEDGED = auto()
    ACKNOWLEDGED = auto()
    RETURNED_UNACKNOWLEDGED = auto()
    LATCHED_UNACKNOWLEDGED = auto()
    LATCHED = auto()
    SHELVED = auto()
    OUT_OF_SERVICE = auto()


class Trigger(StrEnum):
    # What the condition does.
    RAISE = auto()
    ESCALATE = auto()
    DEESCALATE = auto()
    CLEAR = auto()
    LATCH = auto()
    # What an operator, or the expiry of a command, does.
    ACKNOWLEDGE = auto()
    RESET = auto()
    RESET_TO_LOWER_LEVEL = auto()
    SHELVE = auto()
    REMOVE = auto()
    RESUME_ACTIVE = auto()
    RESUME_NORMAL = auto()


_S, _T = State, Trigger
_QUIETEN = {_T.SHELVE: (_S.SHELVED, "shelved"), _T.REMOVE: (_S.OUT_OF_SERVICE, "out_of_service")}
_RAISE = {_T.RAISE: (_S.UNACKNOWLEDGED, "raised")}
_ESCALATE = {_T.ESCALATE: (_S.UNACKNOWLEDGED, "escalated")}

TRANSITIONS: dict[State, dict[Trigger, tuple[State, str]]] = {
    _S.NORMAL: {**_RAISE, **_QUIETEN},
    _S.UNACKNOWLEDGED: {
        _T.ACKNOWLEDGE: (_S.ACKNOWLEDGED, "acknowledged"),
        _T.DEESCALATE: (_S.UNACKNOWLEDGED, "deescalated"),
        _T.CLEAR: (_S.RETURNED_UNACKNOWLEDGED, "cleared"),
        _T.LATCH: (_S.LATCHED_UNACKNOWLEDGED, "latched"),
        **_ESCALATE,
        **_QUIETEN,
    },
    _S.ACKNOWLEDGED: {
        _T.DEESCALATE: (_S.ACKNOWLEDGED, "deescalated"),
        _T.CLEAR: (_S.NORMAL, "cleared"),
        _T.LATCH: (_S.LATCHED, "latched"),
        **_ESCALATE,
        **_QUIETEN,
    },
    _S.RETURNED_UNACKNOWLEDGED: {
        _T.ACKNOWLEDGE: (_S.NORMAL, "acknowledged"),
        **_RAISE,
        **_QUIETEN,
    },
    _S.LATCHED_UNACKNOWLEDGED: {
        _T.ACKNOWLEDGE: (_S.LATCHED, "acknowledged"),
        **_RAISE,
        **_ESCALATE,
        **_QUIETEN,
    },
    _S.LATCHED: {
        _T.RESET: (_S.NORMAL, "cleared"),
        _T.RESET_TO_LOWER_LEVEL: (_S.ACKNOWLEDGED, "deescalated"),
        **_RAISE,
        **_ESCALATE,
        **_QUIETEN,
    },
    _S.SHELVED: {
        _T.RAISE: (_S.SHELVED, "recurred"),
        _T.DEESCALATE: (_S.SHELVED, "deescalated"),
        _T.CLEAR: (_S.SHELVED, "cleared"),
        _T.RESUME_ACTIVE: (_S.UNACKNOWLEDGED, "unshelved"),
        _T.RESUME_NORMAL: (_S.NORMAL, "unshelved"),
        **_ESCALATE,
        **_QUIETEN,
    },
    _S.OUT_OF_SERVICE: {
        _T.RAISE: (_S.OUT_OF_SERVICE, "recurred"),
        _T.ESCALATE: (_S.OUT_OF_SERVICE, "recurred"),
        _T.DEESCALATE: (_S.OUT_OF_SERVICE, "deescalated"),
        _T.CLEAR: (_S.OUT_OF_SERVICE, "cleared"),
        _T.REMOVE: (_S.OUT_OF_SERVICE, "out_of_service"),
        _T.RESUME_ACTIVE: (_S.UNACKNOWLEDGED, "in_service"),
        _T.RESUME_NORMAL: (_S.NORMAL, "in_service"),
    },
}
QUIET_STATES = frozenset({_S.SHELVED, _S.OUT_OF_SERVICE})
LATCHED_STATES = frozenset({_S.LATCHED, _S.LATCHED_UNACKNOWLEDGED})
AWAITING_STATES = frozenset(
    state for state, moves in TRANSITIONS.items() if _T.ACKNOWLEDGE in moves
)
