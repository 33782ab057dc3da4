"""The [[plan]] section: a staged trigger plan for goaf stations."""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import Any

import tomli
from pydantic import Field

from pitwatch.errors import suggest
from pitwatch.site.description import Level
from pitwatch.site.draft import Draft
from pitwatch.site.entries import Entry, Place
from pitwatch.site.hazards.parts import Condition, Stage
from pitwatch.site.limits import LimitEntry, read_limit
from pitwatch.site.regulations import PRESETS
from pitwatch.site.schema import Id, LevelWord, Text
from pitwatch.words import Words

_CONDITIONS = 'a list such as [{ of = "graham", at_or_above = 0.4 }]'
NOT_IN_PLANS = ("level", "on_delay_s", "off_delay_s", "latch", "action", "action_zh")


class PlanEntry(Entry):
    id: Id
    stage: list[Any] = Field(
        min_length=1, max_length=20, description="from 1 to 20 [[plan.stage]] tables under it"
    )


class StageEntry(Entry):
    name: Text
    name_zh: Text = None
    level: LevelWord
    any: list[dict[str, Any]] = Field([], description=_CONDITIONS)
    all: list[dict[str, Any]] = Field([], description=_CONDITIONS)
    action: Text = None
    action_zh: Text = None
    latch: bool = Field(False, description="true or false")


def add_plan(draft: Draft, place: Place, entry: PlanEntry) -> None:
    """Its stages are read for each station that uses it, in the units of that station."""
    if entry.id in draft.plans:
        place.wrong("id", f'another plan is called "{entry.id}"; give each its own')
    draft.plans[entry.id] = place, entry.stage

    def refuse_if_unused() -> None:
        if ("plan", entry.id) not in draft.parts and not place.document.mistakes:
            place.wrong("", f'no station follows it; give one plan = "{entry.id}"')

    draft.last_checks.append(refuse_if_unused)


def read_plan(
    draft: Draft, place: Place, plan_id: str | None, units: Mapping[str, str]
) -> list[Stage]:
    """`units`: what the station can tell. The default plan leaves out whatever it cannot."""
    if plan_id is None:
        tables = [
            stage | {"any": [each for each in stage["any"] if each["of"] in units]}
            for stage in _default_stages()
        ]
        tables = [stage for stage in tables if stage["any"]]
    elif plan_id in draft.plans:
        draft.parts.add(("plan", plan_id))
        place, tables = draft.plans[plan_id]
    else:
        if plan_id not in draft.rejected:
            place.wrong("plan", f'there is no plan "{plan_id}"; {suggest(plan_id, draft.plans)}')
        return []
    read = (
        _read_stage(place.within("stage", f"stage {number}"), table, units)
        for number, table in enumerate(tables, 1)
    )
    stages = [stage for stage in read if stage]
    if any(later.level < earlier.level for earlier, later in pairwise(stages)):
        place.wrong("stage", "a stage has a lower level than the one before; put the mildest first")
    return stages


def _read_stage(place: Place, table: object, units: Mapping[str, str]) -> Stage | None:
    entry = place.parse(StageEntry, table)
    if entry is None or entry.name is None:
        return None
    if not entry.any and not entry.all:
        place.wrong("", f"it has no conditions; give any or all, as {_CONDITIONS}")

    def conditions(tables: list[dict[str, Any]]) -> list[Condition]:
        return [found for each in tables if (found := _read_condition(place, each, units))]

    return Stage(
        name=Words(entry.name, entry.name_zh or entry.name),
        level=Level[entry.level.upper()],
        action=Words(entry.action, entry.action_zh or entry.action) if entry.action else None,
        any_of=conditions(entry.any),
        all_of=conditions(entry.all),
        latch=entry.latch,
    )


def _read_condition(
    place: Place, table: dict[str, Any], units: Mapping[str, str]
) -> Condition | None:
    keys = dict(table)
    of = str(keys.pop("of", ""))
    if of not in units:
        place.wrong("of", f'a station that follows it has no "{of}"; {suggest(of, units)}')
        return None
    for key in NOT_IN_PLANS:
        if keys.pop(key, None) is not None:
            place.wrong(key, "a condition does not take it; remove it")
    entry = place.parse(LimitEntry, {"level": "warning", **keys})
    limit = entry and read_limit(place, entry, units[of])
    return Condition(of, limit) if limit else None


@cache
def _default_stages() -> list[dict[str, Any]]:
    text = (PRESETS / "goaf-plan.toml").read_text(encoding="utf-8")
    stages: list[dict[str, Any]] = tomli.loads(text)["plan"][0]["stage"]
    return stages
