"""Schemas within the limit on size, for which each item of a list takes thousands of steps."""

from typing import Any

from stage.member import Member

# Each with an item that fits only its last choice.
SCHEMAS = {
    "alternatives": ({"anyOf": [*({"maximum": -n} for n in range(2500)), True]}, 1),
    "choices": ({"enum": [[n] for n in range(8000)]}, [7999]),
}


def slow_artifact(admin: Member, kind: str, items: int) -> dict[str, Any]:
    """Defines one of these kinds, and gives the body that would create a list of it."""
    schema, item = SCHEMAS[kind]
    admin.post("kinds", name=kind, schema={"items": schema})
    return {"kind": kind, "name": "list", "content": [item] * items}
