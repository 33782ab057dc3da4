"""The site file's JSON Schema, from the entries that the loader reads it with."""

import re
from typing import Any, get_type_hints

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from pitwatch.schemas.messages import DIALECT, Schema
from pitwatch.site.brokers import BrokerEntry
from pitwatch.site.description import Site
from pitwatch.site.entries import Entry
from pitwatch.site.hazards.emissions import BaselineEntry, SeamEntry
from pitwatch.site.hazards.plans import NOT_IN_PLANS, StageEntry
from pitwatch.site.limits import COMPARISONS, LimitEntry
from pitwatch.site.load import SECTIONS, SETTINGS
from pitwatch.site.quantities import QUANTITIES
from pitwatch.site.regulations import REGULATIONS
from pitwatch.site.schema import SiteEntry

_NESTED = (LimitEntry, StageEntry, BaselineEntry, SeamEntry)
"""The loader reads these apart from the table that holds them, to report every mistake."""


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is there or it is not."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def str_schema(self, schema: core_schema.StringSchema) -> Schema:
        described = super().str_schema(schema)
        if pattern := described.get("pattern"):
            # In JSON Schema \w is ASCII alone, and would refuse a Chinese id.
            described["pattern"] = re.sub(r"\[\\w[^]]*]|\\w", r"(?:\g<0>|[^\\x00-\\x7f])", pattern)
        return described

    def time_schema(self, schema: core_schema.TimeSchema) -> Schema:
        return {"type": "string", "pattern": r"^\d\d?:\d\d"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def site_schema() -> Schema:
    settings = get_type_hints(Site)
    sections: dict[str, Any] = {
        "site": (SiteEntry, ...),
        "broker": (BrokerEntry, ...),
        "uplink": (BrokerEntry, None),
        **{name: (settings[name], None) for name in SETTINGS},
        **{name: (list[entry], None) for name, (entry, _) in SECTIONS.items()},  # type: ignore[valid-type]
    }
    whole = create_model("SiteFile", __base__=Entry, **sections)
    _, described = models_json_schema(
        [(entry, "validation") for entry in (whole, *_NESTED)], schema_generator=_ForToml
    )
    tables = described["$defs"]
    _join_nested(tables)
    tables["SiteEntry"]["properties"]["regulation"]["enum"] = list(REGULATIONS)
    tables["SensorEntry"]["properties"]["quantity"]["examples"] = list(QUANTITIES)
    top = tables.pop("SiteFile") | {"title": "pitwatch site file"}
    return {"$schema": DIALECT, **top, "$defs": tables}


def _join_nested(tables: dict[str, Schema]) -> None:
    limit = tables["LimitEntry"]
    limit["oneOf"] = [{"required": [key]} for key in COMPARISONS]
    limit["dependentRequired"] = {"rise": ["within_s"], "fall": ["within_s"]}
    for table in tables.values():
        if limits := table.get("properties", {}).get("limits"):
            limits.get("additionalProperties", limits)["items"] = _reference("LimitEntry")
    keys = {key: value for key, value in limit["properties"].items() if key not in NOT_IN_PLANS}
    tables["Condition"] = limit | {
        "title": "Condition",
        "properties": {"of": {"type": "string", "examples": ["graham", "co"]}, **keys},
        "required": ["of"],
    }
    for table_name, key, inner in (
        ("PlanEntry", "stage", StageEntry.__name__),
        (StageEntry.__name__, "any", "Condition"),
        (StageEntry.__name__, "all", "Condition"),
        (BaselineEntry.__name__, "adjacent", SeamEntry.__name__),
    ):
        tables[table_name]["properties"][key]["items"] = _reference(inner)
    tables["EmissionEntry"]["properties"]["baseline"] = _reference(BaselineEntry.__name__)


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}
