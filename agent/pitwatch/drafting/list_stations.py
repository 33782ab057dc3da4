"""The beam-tube stations in a sensor list. Gases warn of a heating only when taken together."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from pitwatch.drafting.quantity_names import without_quantity
from pitwatch.drafting.sensor_list import Listed
from pitwatch.drafting.site_text import as_id
from pitwatch.mining.gas_sample import GASES

_IN_THE_GOAF = re.compile(r"束管|采空区|\b(goaf|gob|tube)\b", re.IGNORECASE)
_FEWEST_GASES = 3
_MISSED_SAMPLES = 3
_LEAST_STALE_S = 60


@dataclass
class ListedStation:
    id: str
    members: list[Listed]

    def adopt_members(self, sample_every_s: float) -> dict[str, Any]:
        """Give them the ids by which a [[station]] knows its sensors, and return its keys."""
        stale_s = max(_MISSED_SAMPLES * sample_every_s, _LEAST_STALE_S)
        roles = [_role(member) for member in self.members]
        for member, role in zip(self.members, roles, strict=True):
            keys = member.keys
            keys["id"], keys["tag"] = f"{self.id}.{role}", keys["tag"] or keys["id"]
            keys["stale_after_s"] = keys["stale_after_s"] or stale_s
        distances = (each.distance_m for each in self.members if each.distance_m is not None)
        return {
            "id": self.id,
            "gases": [role for role in roles if role in GASES],
            "thermocouple": "thermocouple" in roles,
            "sample_every_s": sample_every_s,
            "distance_m": next(distances, None),
        }


def stations_among(sensors: list[Listed]) -> list[ListedStation]:
    """By a station column, or else by names in the goaf that differ only in what is measured."""
    stated, alike = defaultdict(list), defaultdict(list)
    for sensor in filter(_role, sensors):
        words = f"{sensor.keys['name'] or ''} {sensor.place or ''}"
        if sensor.station:
            stated[as_id(sensor.station)].append(sensor)
        elif _IN_THE_GOAF.search(words) and not sensor.keys["location"]:
            alike[without_quantity(words, sensor.keys["quantity"])].append(sensor)
    stations = [ListedStation(id_, members) for id_, members in stated.items()]
    groups = [members for members in alike.values() if _is_one_sample(members)]
    ids = [_shared_start(members) for members in groups]
    if "" in ids or len({*ids, *stated}) < len(ids) + len(stated):
        ids = [f"tube{number}" for number in range(1, len(groups) + 1)]
    return [*stations, *map(ListedStation, ids, groups)]


def _role(sensor: Listed) -> str | None:
    quantity: str = sensor.keys["quantity"]
    return "thermocouple" if quantity == "temperature" else quantity if quantity in GASES else None


def _is_one_sample(members: list[Listed]) -> bool:
    roles = list(map(_role, members))
    return len(set(roles)) == len(roles) and sum(role in GASES for role in roles) >= _FEWEST_GASES


def _shared_start(members: list[Listed]) -> str:
    """Such as SG1, of SG1-O2 and SG1-CO. 001A07 and 001A08 have none."""
    starts = {re.sub(r"[._-]?[^._-]*$", "", member.keys["id"] or "") for member in members}
    return starts.pop() if len(starts) == 1 else ""
