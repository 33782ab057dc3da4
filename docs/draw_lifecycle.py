"""Redraw the alarm diagram in architecture.md from the transition table."""

import re
from pathlib import Path

from pitwatch.alarms.lifecycle import QUIET_STATES, TRANSITIONS, State

PAGE = Path(__file__).with_name("architecture.md")


def diagram() -> str:
    lines = ["stateDiagram-v2", f"    [*] --> {State.NORMAL}"]
    into_quiet = set()
    for state, moves in TRANSITIONS.items():
        arrows: dict[State, list[str]] = {}
        for trigger, (after, _) in moves.items():
            if after in QUIET_STATES and state not in QUIET_STATES:
                into_quiet.add(f"    any_other --> {after}: {trigger}")
            elif after is not state:
                arrows.setdefault(after, []).append(trigger.replace("_", " "))
        lines += [f"    {state} --> {after}: {', '.join(why)}" for after, why in arrows.items()]
    return "\n".join(["```mermaid", *lines, *sorted(into_quiet), "```"])


if __name__ == "__main__":
    text = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(re.sub(r"```mermaid.*?```", diagram(), text, flags=re.S), encoding="utf-8")
