"""The pieces of a page. Every text that passes through them is escaped."""

import io
import re
import warnings
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

import matplotlib
from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums;
        display: block; overflow-x: auto }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #e4e8ed; text-align: right }
th:first-child, td:first-child { text-align: left }
summary { font-weight: 600; margin: .6rem 0; cursor: pointer }
img { max-width: 100% }
.notice { background: #fff3cd; border-left: 5px solid #c98a00; padding: .7rem 1rem }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def page(title: str, parts: Iterable[str]) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(title)}</h1>\n"
        + "\n".join(parts)
        + "\n</html>\n"
    )


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def folded(title: str, parts: Iterable[str], shown_open: bool) -> str:
    opening = "<details open>" if shown_open else "<details>"
    return "\n".join([opening, f"<summary>{escape(title)}</summary>", *parts, "</details>"])


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def notice(text: str) -> str:
    return f'<p class="notice">{escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    lines += ["".join(f"<td>{escape(shown(cell))}</td>" for cell in row) for row in rows]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return "–" if value is None else str(value)


def picture(figure: Figure, description: str) -> str:
    drawing = io.StringIO()
    # Text stays text, so the browser's fonts draw Chinese headings; the salt makes ids repeatable.
    svg = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pitwatch"})
    with svg, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    source = b64encode(re.sub(r"\n\s+", "\n", drawing.getvalue()).encode()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{source}">'
