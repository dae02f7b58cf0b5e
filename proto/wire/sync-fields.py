#!/usr/bin/env python3
"""Rewrite the parts of the JSON Schema and of gpuinfo-fields(7) that list the fields.

usage: sync-fields.py GPUINFO-CLI SCHEMA MAN-PAGE
"""

import json
from pathlib import Path
import subprocess
import sys
from typing import Any

Json = dict[str, Any]

SETS = {"inventory": "The inventory", "gpu": "A GPU or other agent", "status": "Live readings"}
AGENT_LISTS = ("gpus", "cpus", "other_agents")
TYPES: dict[str, Json] = {
    "text": {"type": "string"},
    "uint": {"type": "integer", "minimum": 0},
    "real": {"type": "number"},
    "bigint": {"type": "string", "pattern": "^[0-9]+$"},
    "bool": {"type": "boolean"},
    "object": {"type": "object"},
}
BEGIN, END = '.\\" begin generated fields\n', '.\\" end generated fields\n'


def read_fields(cli: str, name: str) -> list[Json]:
    rows: list[Json] = json.loads(subprocess.check_output([cli, "fields", name, "--json"]))[
        "fields"
    ]
    return rows


def object_schema(rows: list[Json]) -> Json:
    objects: dict[str, Json] = {"": {"type": "object"}}
    for row in rows:
        parent, _, key = row["field"].rpartition(".")
        value = dict(TYPES[row["type"].removesuffix("[]")])
        if row["field"] in AGENT_LISTS:
            value = {"$ref": "#/$defs/gpu_fields"}
        objects[row["field"]] = value
        if row["type"].endswith("[]"):
            value = {"type": "array", "items": value}
        value["description"] = row["meaning"]
        objects[parent].setdefault("properties", {})[key] = value
    return objects[""]


def dump(value: Any, indent: str = "") -> str:
    """JSON with a line for each field, which keeps the schema short enough to read."""
    flat = json.dumps(value)
    if not isinstance(value, dict) or '"properties"' not in flat:
        return flat
    inner = indent + "  "
    members = (f"{inner}{json.dumps(key)}: {dump(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


def man_section(title: str, rows: list[Json]) -> str:
    entries = (f'.TP\n.BR {row["field"]} " ({row["type"]})"\n{row["meaning"]}.\n' for row in rows)
    return f".SS {title}\n.PD 0\n{''.join(entries)}.PD\n"


def main(cli: str, schema_path: str, man_path: str) -> None:
    fields = {name: read_fields(cli, name) for name in SETS}
    schema = json.loads(Path(schema_path).read_text())
    schema["$defs"] |= {f"{name}_fields": object_schema(rows) for name, rows in fields.items()}
    Path(schema_path).write_text(dump(schema) + "\n")

    page = Path(man_path).read_text()
    sections = "".join(man_section(SETS[name], rows) for name, rows in fields.items())
    Path(man_path).write_text(page.split(BEGIN)[0] + BEGIN + sections + END + page.split(END)[1])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
