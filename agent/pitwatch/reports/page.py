"""A report as one printable HTML file, with no script and nothing to fetch."""

import math
from datetime import timedelta
from decimal import Decimal
from functools import cache, partial
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from pitwatch.reports import document
from pitwatch.reports.document import Cell, Mean, Moment, Report, Share, Table, Trend
from pitwatch.words import Language, Words

_TREND_HEIGHT = 14


def as_page(report: Report, language: Language) -> bytes:
    return (
        _template()
        .render(
            report=report,
            language=language,
            fixed=document,
            show=partial(_text, report, language),
            rows_of=partial(_rows, report, language),
        )
        .encode()
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("pitwatch.reports", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def _rows(report: Report, language: Language, table: Table) -> str:
    """Not left to the template, which takes seconds over a large mine's points."""
    kinds, parts = [column.holds for column in table.columns], []
    for cells, level in table.rows:
        parts.append(f'<tr class="{escape(level)}">' if level else "<tr>")
        for holds, cell in zip(kinds, cells, strict=True):
            if isinstance(cell, Trend):
                content = (
                    f'<svg viewBox="0 -1 {len(cell.highs)} 16" preserveAspectRatio="none">'
                    f'<path d="{_trend_path(cell)}"/></svg>'
                )
            else:
                content = escape(_text(report, language, cell), quote=False)
                if holds == "time":
                    content = " ".join(f"<span>{part}</span>" for part in content.split())
            parts.append(f'<td class="{holds}">{content}</td>')
        parts.append("</tr>\n")
    return "".join(parts)


def _text(report: Report, language: Language, cell: Cell) -> str:
    match cell:
        case str():
            return cell
        case Words():
            return cell.in_language(language)
        case Moment():
            local = cell.local(report.zone)
            text = f"{local:%H:%M:%S}" if local.date() == report.period.day else f"{local:%F %T}"
            is_repeated = local.replace(fold=1 - local.fold).utcoffset() != local.utcoffset()
            return f"{text} {local:%z}" if is_repeated else text
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case Share(fraction):
            # Never rounded to all or to nothing.
            percent = min(max(100 * fraction, 0.1), 99.9) if 0 < fraction < 1 else 100 * fraction
            return f"{round(percent, 1):g} %"
        case Mean():
            return _number(float(f"{cell:.4g}") if abs(cell) < 100 else round(cell, 1))
        case float():
            return _number(cell)
    return "" if cell is None else str(cell)


def _number(value: float) -> str:
    """Six digits hide float32's noise, and keep any reading from rounding onto a limit."""
    text = f"{value:.6g}"
    return f"{Decimal(text):f}" if "e" in text and 1e-9 < abs(value) < 1e12 else text


def _trend_path(trend: Trend) -> str:
    """A step for each slice of the period, and a gap where it has no reading."""
    known = list(filter(math.isfinite, (*trend.highs, *trend.lows)))
    if not known:
        return ""
    lowest, spread = min(known), max(known) - min(known)
    path = []
    for values in trend:
        last = None
        for x, value in enumerate(values):
            y = None
            if math.isfinite(value):
                height = (value - lowest) / spread if 0 < spread < math.inf else 0.5
                y = round(_TREND_HEIGHT * (1 - height))
                path.append(f"M{x} {y}h1" if last is None else "h1" if y == last else f"V{y}h1")
            last = y
    return "".join(path)
