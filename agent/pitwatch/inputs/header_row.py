"""Which of a file's first rows names its columns, and which gives their units."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from pitwatch.inputs.cells import is_data, kind_of, plain
from pitwatch.inputs.columns import unit_from
from pitwatch.units import standard_spelling

_COLUMNS_EXAMINED = 100
_FAMILY = {"stamp": "time", "date": "time", "clock": "time", "no value": "empty"}
_TIME_WORD = re.compile(r"(date|time|ts\b|czas|datum|zeit|дата|время|.{0,4}(时间|日期))", re.I)
_UNITS_LABEL = re.compile(r"(units?|单位|jednostka|einheit):?|[-–—]*|[\[(].*[\])]", re.I)


class TopRows:
    """A file's first rows, judged against what the later ones hold in each column."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self._kinds = [
            [_FAMILY.get(kind, kind) for kind in map(kind_of, row[:_COLUMNS_EXAMINED])]
            for row in rows
        ]
        with_data = [row for row in self._kinds if "time" in row or "number" in row]
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for row in with_data[len(with_data) // 2 :]:
            for position, kind in enumerate(row):
                counts[position][kind] += 1
        usual = {
            position: max(("time", "number", "word"), key=count.__getitem__)
            for position, count in counts.items()
            if count.total() > count["empty"]
        }
        self._figures = {position: kind for position, kind in usual.items() if kind != "word"}
        self._wordy = usual.keys() - self._figures.keys()

    def header(self) -> int | None:
        """The row that names most columns of figures; None if the data starts without one."""
        filled = [len(row) - row.count("empty") for row in self._kinds]
        if not self._figures:
            return next(at for at, count in enumerate(filled) if count >= min(2, max(filled)))
        best, best_score = None, (0, 0)
        for index, row in enumerate(self._kinds):
            over = {at: kind for at, kind in enumerate(row) if at in self._figures}
            over = {at: kind for at, kind in over.items() if kind != "empty"}
            score = len(over), filled[index]
            if over and over.items() <= self._figures.items():
                # The data has begun, unless this is a line of the title, such as a lone date.
                if len(over) > 1 or best_score[0] == len(self._figures):
                    break
            elif "word" in over.values() and self._could_name_columns(index):
                tied = best is not None and score == best_score and self._supersedes(index, best)
                if score > best_score or tied:
                    best, best_score = index, score
        return best if 2 * best_score[0] >= len(self._figures) else None

    def holds_units(self, index: int) -> bool:
        cells = list(map(plain, self._rows[index]))
        labels = [cell for at, cell in enumerate(cells) if at in self._wordy]
        if not self._figures or any(map(is_data, cells)):
            return False
        if not all(map(_UNITS_LABEL.fullmatch, labels)):
            return False
        units = [cell for cell in cells if unit_from(cell)]
        return 3 * sum(map(_looks_like_a_unit, units)) >= len(units)

    def _could_name_columns(self, index: int) -> bool:
        """Supports are numbered, so a header may hold whole numbers, but no other figures."""
        row = self._rows[index]
        if any(is_data(cell) and not plain(cell).isdigit() for cell in row):
            return False
        # Under a header, "m,t,K" are units; as the first row they are its names.
        return not (index and self.holds_units(index) and "word" in self._kinds[index - 1][1:])

    def _supersedes(self, later: int, earlier: int) -> bool:
        """In doubt the earlier row wins: words among the data get noticed, a lost row does not."""
        label, kinds = plain(self._rows[earlier][0]), self._kinds[earlier]
        names_groups = any(kinds[at : at + 1] in ([], ["empty"]) for at in self._figures)
        names_time = any(
            _TIME_WORD.match(plain(cell))
            for at, cell in enumerate(self._rows[later])
            if self._figures.get(at) == "time"
        )
        is_remark = label.startswith("# ") or label.endswith(":")
        differs = self._rows[later] != self._rows[earlier]
        return differs and (names_groups or names_time or is_remark)


def _looks_like_a_unit(cell: str) -> bool:
    if kind_of(cell) != "word":
        return False
    spelt_like_one = re.fullmatch(r"[\[(].*[\])]|%\w*|[a-zμ]{1,3}\d?/[a-z]{1,3}\d?", cell, re.I)
    return bool(spelt_like_one or standard_spelling(cell))
