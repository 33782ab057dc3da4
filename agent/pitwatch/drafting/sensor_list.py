"""What each row of a spreadsheet of sensors says, in the keys of a [[sensor]]."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pitwatch.drafting.list_amounts import NOTHING, Amount, read_amounts
from pitwatch.drafting.location_names import location_called
from pitwatch.drafting.quantity_names import quantity_called
from pitwatch.drafting.site_text import as_id
from pitwatch.errors import UserError
from pitwatch.inputs.cells import plain, quoted
from pitwatch.inputs.options import FileOptions
from pitwatch.inputs.tables import Column, Table
from pitwatch.site.limits import amount_in
from pitwatch.units import UnitError, standard_spelling

_TEXTS = {
    "id": ("id", "sensor id", "sensor", "point", "测点编号", "传感器编号", "编号", "点号"),
    "name": ("name", "description", "测点名称", "传感器名称", "名称"),
    "tag": ("tag", "tag name", "标签", "位号"),
    "device": ("device", "设备"),
    "source": ("source", "substation", "数据源", "分站", "所属分站"),
    "quantity": ("quantity", "type", "measures", "传感器类型", "类型"),
    "unit": ("unit", "units", "单位"),
    "location": ("location", "地点类型"),
    "place": ("place", "position", "安装地点", "安装位置", "地点"),
    "station": ("station", "束管测点", "采样点"),
}
_NUMBERS = {
    "stale_after_s": ("stale_after_s", "stale after"),
    "scale": ("scale", "系数"),
    "offset": ("offset", "偏移"),
}
_DISTANCE = ("distance", "距工作面距离")
_RANGE = (("range low", "range min", "量程下限"), ("range high", "range max", "量程上限"))
_LEVELS = {
    "warning": ("warning", "预警值", "预警"),
    "alarm": ("alarm", "报警值", "报警浓度"),
    "critical": ("critical", "cut off", "断电值", "断电浓度"),
}
_SIDES = {"high": ("at_or_above", "上限"), "low": ("at_or_below", "下限")}
_CLEAR = ("clear", "restore", "复电值", "复电浓度")
# A bare "alarm" is an upper limit, but for these.
_SIDE_OF = {"o2": "low", "air_speed": None, "airflow": None, "barometric_pressure": None}


@dataclass
class Listed:
    row: int
    keys: dict[str, Any]
    place: str | None
    """Where it is, in the list's own words."""
    station: str | None
    distance_m: float | str | None
    remarks: dict[str, str] = field(default_factory=dict)


class SensorList:
    def __init__(self, table: Table, options: FileOptions) -> None:
        self._table, self._options = table, options
        self._used: set[Column] = set()
        for key in ("quantity", "unit"):
            table.require(*_TEXTS[key])
        if not table.find(*_TEXTS["tag"]):
            table.require(*_TEXTS["id"])
        self._texts = {
            key: [plain(cell) if key == "id" else cell for cell in table.cells(found)]
            for key, names in _TEXTS.items()
            if (found := self._find(names))
        }
        self._numbers = {key: self._amounts(names) for key, names in _NUMBERS.items()}
        self._distance = self._amounts(_DISTANCE)
        self._range = [self._amounts(names) for names in _RANGE]
        self._clear = self._amounts(_CLEAR)
        self._limits = {(level, ""): self._amounts(names) for level, names in _LEVELS.items()}
        for level, names in _LEVELS.items():
            for side, (_, zh) in _SIDES.items():
                sided = f"{level} {side}", f"{side} {level}", names[-1][:2] + zh
                self._limits[level, side] = self._amounts(sided)

    @property
    def unused_columns(self) -> list[str]:
        return [column.header for column in self._table.columns if column not in self._used]

    def sensors(self) -> list[Listed]:
        return [self._sensor(row) for row in range(len(self._table))]

    def _sensor(self, row: int) -> Listed:
        keys: dict[str, Any] = dict.fromkeys(_TEXTS)
        for key, cells in self._texts.items():
            keys[key] = None if NOTHING.fullmatch(cells[row]) else " ".join(cells[row].split())
        place, station = keys.pop("place"), keys.pop("station")
        if "id" not in self._texts:
            keys["id"], keys["tag"] = keys["tag"], None
        keys["name"] = keys["name"] or place
        keys["source"] = keys["source"] and as_id(keys["source"])
        keys["location"] = keys["location"] and location_called(keys["location"])
        quantity = keys["quantity"] = quantity_called(keys["quantity"] or "") or keys["quantity"]
        unit = keys["unit"] or ("" if quantity == "other" else None)
        keys["unit"] = standard_spelling(unit or "") or unit
        keys |= {key: _in_unit(amounts[row], None) for key, amounts in self._numbers.items()}
        ends = [_in_unit(amounts[row], keys["unit"]) for amounts in self._range]
        keys["range"] = [end for end in ends if end is not None] or None
        self._check_limit_units(row, keys["unit"])
        keys["limits"] = self._limits_of(row, quantity) or None
        return Listed(row, keys, place, station, _in_unit(self._distance[row], "m"))

    def _check_limit_units(self, row: int, unit: str | None) -> None:
        """A column headed in % for methane's sake would make CO's 24 a limit of 240,000 ppm."""
        for amounts in (*self._limits.values(), self._clear):
            headed = (amount := amounts[row]) and amount.header_unit
            if headed and unit and (standard_spelling(headed) or headed) != unit:
                raise UserError(
                    f"{self._table.place(row)}: its limit could be in {headed}, as the heading "
                    f"says, or in its own {unit}; write the unit after the number"
                )

    def _limits_of(self, row: int, quantity: str) -> list[dict[str, Any]]:
        place = self._table.place(row)
        limits: list[tuple[str, dict[str, Any]]] = []
        for (level, of_column), amounts in self._limits.items():
            if (amount := amounts[row]) is None:
                continue
            if (side := of_column or amount.side or _SIDE_OF.get(quantity, "high")) is None:
                raise UserError(
                    f"{place}: its {level} could be an upper or a lower limit; "
                    f'write > or < before it, or put it in a column "{level} high" or "{level} low"'
                )
            # "≤24" for CO states what is allowed; as a limit it would stay quiet in a fire.
            expected = of_column or _SIDE_OF.get(quantity, "high")
            if expected not in (None, amount.side or side):
                raise UserError(
                    f"{place}: the sign of its {level} is that of a {amount.side} limit; write "
                    f'what raises the alarm or, if so meant, put it under "{level} {amount.side}"'
                )
            key = amount.comparison or _SIDES[side][0]
            limits.append((side, {"level": level, key: amount.value}))
        if clear := self._clear[row]:
            sides = {side for side, _ in limits}
            if len(sides) != 1 or clear.side in sides:
                raise UserError(
                    f"{place}: it is not plain which limit {quoted(str(clear.value))} clears; "
                    "give limits on one side only, or leave the cell empty"
                )
            # It is the level at which power may be restored, so it belongs to the gravest limit.
            side, gravest = max(limits, key=lambda limit: list(_LEVELS).index(limit[1]["level"]))
            gravest["clear_below" if side == "high" else "clear_above"] = clear.value
        return [limit for _, limit in limits]

    def _find(self, names: tuple[str, ...]) -> Column | None:
        column = self._table.find(*names)
        if column is None or column in self._used:
            return None
        self._used.add(column)
        return column

    def _amounts(self, names: tuple[str, ...]) -> list[Amount | None]:
        if column := self._find(names):
            return read_amounts(self._table, column, self._options)
        return [None] * len(self._table)


def _in_unit(amount: Amount | None, unit: str | None) -> float | str | None:
    """What cannot be converted is left as text, which the check of the site file refuses."""
    if amount and unit:
        with suppress(UnitError):
            return amount_in(unit, amount.value)
    return amount.value if amount else None
