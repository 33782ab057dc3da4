"""Check one table of a TOML file against its schema, and collect mistakes instead of stopping."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import tomli
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from pitwatch.errors import UserError, suggest

MAX_FILE_BYTES = 32 << 20
_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.-]+)\s*\]")


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)


SomeEntry = TypeVar("SomeEntry", bound=Entry)


@dataclass
class Document:
    """A TOML file, and the mistakes found in it so far."""

    path: Path
    text: str
    tables: dict[str, Any]
    mistakes: list[tuple[int, str]] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, remedy: str = "check its name") -> "Document":
        if not path.exists():
            raise UserError(f"{path}: there is no such file; {remedy}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: it is over {MAX_FILE_BYTES >> 20} MiB; is it the right file?")
        try:
            text = path.read_text(encoding="utf-8-sig")
            return cls(path, text, tomli.loads(text))
        except UnicodeDecodeError:
            raise UserError(f"{path}: a TOML file must be UTF-8; save it again as UTF-8") from None
        except tomli.TOMLDecodeError as error:
            raise UserError(
                f"{path}: this is not valid TOML: {error}. Text goes in straight quotes, "
                "numbers take a decimal point, and a key appears once in its table"
            ) from None
        except RecursionError:
            raise UserError(f"{path}: its brackets are nested too deeply") from None

    def refuse_unknown_sections(self, known: list[str]) -> None:
        for name in self.tables:
            if name not in known:
                Place(self, name, 0, f"[{name}]").wrong("", f"unknown; {suggest(name, known)}")

    def entries(self, section: str) -> list[tuple["Place", Any]]:
        """Each `[[section]]`, with its place."""
        found = self.tables.get(section, [])
        if not isinstance(found, list):
            Place(self, section, 0, f"[{section}]").wrong("", f"write it as [[{section}]]")
            found = [found]
        labelled = []
        for index, table in enumerate(found):
            name = table.get("id", table.get("name")) if isinstance(table, dict) else None
            label = f'{section} "{name}"' if name else f"{section} {index + 1}"
            labelled.append((Place(self, section, index, label), table))
        return labelled

    def raise_mistakes(self) -> None:
        if not self.mistakes:
            return
        ordered = sorted(dict.fromkeys(self.mistakes), key=lambda mistake: mistake[0])
        lines = [f"{self.path}:{line}: {text}" for line, text in ordered]
        if len(lines) > 1:
            lines.append(f"{len(lines)} mistakes")
        raise UserError("\n".join(lines))

    def line_of(self, section: str, index: int, key: str) -> int:
        """tomli keeps no positions, so look for the key's line under the section's header."""
        starts = self._section_starts.get(section, [])
        if index >= len(starts):
            return 1
        for number in range(starts[index] + 1, len(self._lines)):
            header = _HEADER.match(self._lines[number])
            if header and not header[2].startswith(f"{section}."):
                break
            if key and re.match(rf"\s*\"?{re.escape(key)}\"?\s*=", self._lines[number]):
                return number + 1
        return starts[index] + 1

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _section_starts(self) -> dict[str, list[int]]:
        starts: dict[str, list[int]] = {}
        for number, line in enumerate(self._lines):
            if header := _HEADER.match(line):
                starts.setdefault(header[2], []).append(number)
        return starts


@dataclass(slots=True)
class Place:
    document: Document
    section: str
    index: int
    label: str
    outer_key: str = ""

    def within(self, key: str, label: str) -> "Place":
        """The place of a table that is nested under `key`."""
        nested = f"{self.label}, {label}"
        return Place(self.document, self.section, self.index, nested, self.outer_key or key)

    def wrong(self, key: str, text: str) -> None:
        line = self.document.line_of(self.section, self.index, self.outer_key or key)
        where = f"{self.label}, {key}" if key else self.label
        self.document.mistakes.append((line, f"{where}: {text}"))

    def parse(self, schema: type[SomeEntry], table: object) -> SomeEntry | None:
        """Wrong optional keys are reported and left out, so that later checks see the rest."""
        if not isinstance(table, dict):
            self.wrong("", "this must be a table of key = value pairs")
            return None
        try:
            return schema.model_validate(table)
        except ValidationError as invalid:
            by_key = {str(error["loc"][0]): error for error in reversed(invalid.errors())}
        for key, error in reversed(by_key.items()):
            self.wrong(key, _explain(schema, key, error))
        try:
            return schema.model_validate({k: v for k, v in table.items() if k not in by_key})
        except ValidationError:
            return None


def _explain(schema: type[Entry], key: str, error: ErrorDetails) -> str:
    if error["type"] == "extra_forbidden":
        return f"unknown key; {suggest(key, schema.model_fields)}"
    wanted = schema.model_fields[key].description
    if error["type"] == "missing" and len(error["loc"]) == 1:
        return f"it is missing; add {wanted or 'it'}"
    remedy = f"give {wanted}" if wanted else error["msg"].replace("Input should", "it must")
    return f"{str(error['input'])[:60]!r} will not do; {remedy}"
