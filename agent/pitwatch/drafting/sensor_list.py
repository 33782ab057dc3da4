"""The [[sensor]] sections for a spreadsheet with one row a sensor."""

import math
from typing import Any

from pitwatch.drafting.quantity_names import quantity_called
from pitwatch.errors import UserError
from pitwatch.inputs.cells import plain, quoted
from pitwatch.inputs.tables import Column, Table
from pitwatch.site.limits import amount_in
from pitwatch.units import UnitError, standard_spelling

_TEXTS = {
    "id": ("id", "sensor id", "sensor", "point", "测点编号", "传感器编号", "编号", "点号"),
    "name": ("name", "description", "测点名称", "名称", "安装地点", "安装位置"),
    "tag": ("tag", "tag name", "标签", "位号"),
    "device": ("device", "设备", "分站"),
    "source": ("source", "数据源"),
    "quantity": ("quantity", "type", "measures", "传感器类型", "类型"),
    "unit": ("unit", "units", "单位"),
    "location": ("location", "地点类型"),
}
_NUMBERS = {
    "stale_after_s": ("stale_after_s", "stale after"),
    "scale": ("scale", "系数"),
    "offset": ("offset", "偏移"),
}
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


class SensorList:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._used: set[Column] = set()
        for key in ("quantity", "unit"):
            table.require(*_TEXTS[key])
        if not table.find(*_TEXTS["tag"]):
            table.require(*_TEXTS["id"])
        self._texts = {
            key: [plain(cell) if key in ("id", "location") else cell for cell in table.cells(found)]
            for key, names in _TEXTS.items()
            if (found := self._find(names))
        }
        self._numbers = {key: self._amounts(names) for key, names in _NUMBERS.items()}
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

    def sensors(self) -> list[dict[str, Any]]:
        return [self._sensor(row) for row in range(len(self._table))]

    def _sensor(self, row: int) -> dict[str, Any]:
        keys: dict[str, Any] = dict.fromkeys(_TEXTS)
        keys |= {key: " ".join(cells[row].split()) or None for key, cells in self._texts.items()}
        if "id" not in self._texts:
            keys["id"], keys["tag"] = keys["tag"], None
        quantity = keys["quantity"] = quantity_called(keys["quantity"] or "") or keys["quantity"]
        unit = keys["unit"] or ("" if quantity == "other" else None)
        keys["unit"] = standard_spelling(unit or "") or unit
        if keys["location"]:
            keys["location"] = keys["location"].casefold().replace(" ", "-").replace("_", "-")
        keys |= {key: amounts[row] for key, amounts in self._numbers.items()}
        lowest, highest = (self._in_unit(amounts[row], keys["unit"]) for amounts in self._range)
        if (lowest, highest) != (None, None):
            keys["range"] = [each for each in (lowest, highest) if each is not None]
        keys["limits"] = self._limits_of(row, quantity) or None
        return keys

    def _limits_of(self, row: int, quantity: str) -> list[dict[str, Any]]:
        usual_side = _SIDE_OF.get(quantity, "high")
        limits: list[tuple[str, dict[str, Any]]] = []
        for (level, side), amounts in self._limits.items():
            if amounts[row] is None:
                continue
            if (chosen := side or usual_side) is None:
                raise UserError(
                    f"{self._table.place(row)}: its {level} could be an upper or a lower limit; "
                    f'put it in a column "{level} high" or "{level} low"'
                )
            limits.append((chosen, {"level": level, _SIDES[chosen][0]: amounts[row]}))
        if (clear := self._clear[row]) is not None:
            sides = {side for side, _ in limits}
            if len(sides) != 1:
                raise UserError(
                    f"{self._table.place(row)}: it is not plain which limit {quoted(str(clear))} "
                    "clears; give limits on one side only, or leave the cell empty"
                )
            # It is the level at which power may be restored, so it belongs to the gravest limit.
            side, gravest = max(limits, key=lambda limit: list(_LEVELS).index(limit[1]["level"]))
            gravest["clear_below" if side == "high" else "clear_above"] = clear
        return [limit for _, limit in limits]

    def _find(self, names: tuple[str, ...]) -> Column | None:
        column = self._table.find(*names)
        if column is None or column in self._used:
            return None
        self._used.add(column)
        return column

    def _amounts(self, names: tuple[str, ...]) -> list[float | str | None]:
        """A number is in its own sensor's unit, unless the header or the cell gives another."""
        table, column = self._table, self._find(names)
        if column is None:
            return [None] * len(table)
        values, units = table.as_written(column, allow_empty=True)
        amounts: list[float | str | None] = []
        for row, value in enumerate(values.tolist()):
            unit = units.get(row, column.unit)
            amount = value if unit in (None, "s") else f"{value:.12g} {unit}"
            amounts.append(None if math.isnan(value) else amount)
        return amounts

    @staticmethod
    def _in_unit(amount: float | str | None, unit: str | None) -> float | str | None:
        """What cannot be converted is left as text, which the check of the site file refuses."""
        try:
            return None if amount is None else amount_in(unit or "", amount)
        except UnitError:
            return amount
