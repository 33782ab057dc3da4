"""TOML for a site file. Users' and senders' text stays text, and the result is always checked."""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pitwatch.errors import UserError
from pitwatch.site.description import Site
from pitwatch.site.load import draft_site

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Header:
    id: str
    timezone: str
    regulation: str
    language: str
    broker: Mapping[str, str]

    def text(self) -> str:
        site = {"id": self.id, "timezone": self.timezone, "regulation": self.regulation}
        site |= {"language": self.language, "data_dir": "data"}
        remarks = {
            "timezone": "also the zone of times that carry none",
            "regulation": '"cn-2025", "us-msha", "au-qld" or "none"',
            "language": '"en" or "zh", for terminals and reports',
        }
        return section("[site]", site, remarks) + "\n" + section("[broker]", self.broker)


def section(header: str, keys: Mapping[str, Any], remarks: Mapping[str, str] | None = None) -> str:
    lines = [header]
    for key, value in keys.items():
        if value is not None:
            remark = (remarks or {}).get(key)
            lines.append(f"{key} = {_toml(value)}" + (f"  {comment(remark)}" if remark else ""))
    return "\n".join(lines) + "\n"


def comment(text: str) -> str:
    return f"# {printable(text)}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def is_one_line(text: str) -> bool:
    return len(text) <= 300 and not _UNPRINTABLE.search(text)


def as_id(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("_.-")[-90:].lstrip(".-") or "sensor"


def checked(text: str) -> tuple[Site, list[tuple[int, str]]]:
    """What the agent would make of it, and each mistake with its line."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "site.toml")
        path.write_text(text, encoding="utf-8")
        document, site = draft_site(path)
    return site, sorted(dict.fromkeys(document.mistakes))


def checked_header(header: Header) -> Site:
    trial = section("[[sensor]]", {"id": "trial", "quantity": "other", "unit": ""})
    site, mistakes = checked(header.text() + trial)
    if mistakes:
        raise UserError("\n".join(f"On the command line: {text}" for _, text in mistakes))
    return site


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path}: already exists, and is left as it is; choose another name")
    if not path.parent.is_dir():
        raise UserError(f"{path}: there is no folder {path.parent}; create it first")


def write_new(path: Path, text: str) -> None:
    stream = path.open("x", encoding="utf-8")
    try:
        with stream:
            stream.write(text)
    except OSError:
        path.unlink()  # half a site file would watch half a mine
        raise


def _toml(value: Any) -> str:
    if isinstance(value, str):
        escaped = json.dumps(value.encode(errors="replace").decode(), ensure_ascii=False)
        return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped)
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        items = [_toml(item) for item in value]
        if sum(map(len, items)) > 80:
            return "[\n" + "".join(f"  {item},\n" for item in items) + "]"
        return f"[{', '.join(items)}]"
    return f"{value:.15g}"
