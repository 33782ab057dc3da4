"""Join a sensor list, which knows what each sensor is, to a survey, which knows where it sends."""

from collections import defaultdict
from collections.abc import Iterator

from pitwatch.drafting.sensor_list import Listed
from pitwatch.drafting.survey_text import Drafted, slow_stale_s
from pitwatch.inputs.cells import listed
from pitwatch.site.tags import levels_of
from pitwatch.units import standard_spelling


def give_addresses(sensors: list[Listed], heard: list[Drafted]) -> list[str]:
    """Each listed sensor gets the one address that fits it. Returns what is left to say."""
    by_name = defaultdict(list)
    for each in heard:
        for name in {each.name.casefold(), each.qualified.casefold()}:
            by_name[name].append(each)
    silent, doubled, remarks, matched = list[str](), list[str](), list[str](), set[str]()
    for sensor in sensors:
        keys = sensor.keys
        tag, device = keys["tag"] or keys["id"], set(levels_of((keys["device"] or "").casefold()))
        fitting = [each for each in by_name[tag.casefold()] if device <= _levels(each)]
        matched |= {each.id for each in fitting}
        if len(fitting) == 1:
            remarks += _adopt(sensor, fitting[0], len(by_name[fitting[0].name.casefold()]) > 1)
        else:
            (doubled if fitting else silent).append(tag)
    unlisted = [each.qualified for each in heard if each.id not in matched]
    for tags, words in (
        (silent, "Listed, and kept, but not heard"),
        (doubled, "Heard from several devices, so give each its device"),
        (unlisted, "Heard, but not listed, and so left out"),
    ):
        if tags:
            remarks.append(f"{words}: {listed(tags)}")
    return remarks


def _levels(heard: Drafted) -> set[str]:
    levels = levels_of(f"{heard.tag.topic}/{heard.tag.device}".casefold())
    return {*levels, *(level.rpartition("=")[2] for level in levels)}


def _adopt(sensor: Listed, heard: Drafted, is_name_shared: bool) -> Iterator[str]:
    keys = sensor.keys
    # Logs know a sensor by its bare tag. A Sparkplug node must be named to be asked for its birth.
    needs_device = is_name_shared or (heard.source or "").startswith("sparkplug")
    keys["source"] = heard.source or keys["source"]
    keys["device"] = heard.device if needs_device and heard.device else None
    keys["tag"] = None if heard.name == keys["id"] else heard.name
    keys["stale_after_s"] = keys["stale_after_s"] or slow_stale_s(heard.tag)
    sensor.remarks["unit"] = f"it last sent {heard.tag.value:g}"
    sent = standard_spelling(heard.tag.unit or "")
    if sent and sent != keys["unit"] and not keys["scale"]:
        yield f"{keys['id']} is listed in {keys['unit']}, but sends {sent}; correct its unit"
