"""Finds the changes between two OpenAPI documents that would break a program."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

ANY_TYPE = {"array", "boolean", "integer", "null", "number", "object", "string"}
FLOORS = ["minimum", "minLength", "minItems"]
CEILINGS = ["maximum", "maxLength", "maxItems"]


@dataclass
class Shape:
    """A schema with its references followed and its alternatives merged."""

    types: set[str] = field(default_factory=set)
    # None if any string will do.
    words: set[str] | None = field(default_factory=set)
    properties: Json = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    # The schemas of an array's items and of a map's values.
    parts: Json = field(default_factory=dict)
    keywords: Json = field(default_factory=dict)
    is_closed: bool = False


def resolve(document: Json, node: Any) -> Any:
    while isinstance(node, dict) and "$ref" in node:
        _, section, name = node["$ref"].rsplit("/", 2)
        beside = {key: value for key, value in node.items() if key != "$ref"}
        node = document["components"][section][name] | beside
    return node


def alternatives(document: Json, schema: Any) -> Iterator[Json]:
    schema = {} if schema is True else resolve(document, schema)
    assert "allOf" not in schema, "this check does not understand allOf"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from alternatives(document, choice)
    else:
        yield schema


def shape_of(document: Json, schema: Any) -> Shape:
    shape = Shape()
    for one in alternatives(document, schema):
        named = one.get("type", ANY_TYPE)
        types = {named} if isinstance(named, str) else set(named)
        shape.types |= (types | {"integer"}) if "number" in types else types
        if "string" in types and shape.words is not None:
            words = [one["const"]] if "const" in one else one.get("enum")
            shape.words = None if words is None else shape.words | set(words)
        shape.properties |= one.get("properties", {})
        shape.required |= set(one.get("required", []))
        shape.is_closed |= one.get("additionalProperties") is False
        for name, key in [("[]", "items"), ("{}", "additionalProperties")]:
            if isinstance(one.get(key), dict):
                shape.parts[name] = one[key]
        shape.keywords |= one
    return shape


def narrowings(old: Shape, new: Shape) -> Iterator[str]:
    """What a program could send, and now cannot."""
    yield from (f"no longer takes {name}" for name in sorted(old.types - new.types))
    if old.words is None and new.words is not None:
        yield "now takes only some words"
    yield from (f"now requires {name}" for name in sorted(new.required - old.required))
    if new.is_closed and not old.is_closed:
        yield "now refuses other fields"
    for keyword in [*FLOORS, *CEILINGS]:
        before, after = old.keywords.get(keyword), new.keywords.get(keyword)
        is_tighter = before is None or (after or 0) * sign(keyword) > before * sign(keyword)
        if after is not None and is_tighter:
            yield f"has a tighter {keyword}"
    if new.keywords.get("pattern") not in [None, old.keywords.get("pattern")]:
        yield "has another pattern"


def sign(keyword: str) -> int:
    return 1 if keyword in FLOORS else -1


def widenings(old: Shape, new: Shape) -> Iterator[str]:
    """What a program could count on, and now cannot. It must expect new fields and words."""
    yield from (f"may now be {name}" for name in sorted(new.types - old.types))
    kept = old.required & new.properties.keys()
    yield from (f"may now lack {name}" for name in sorted(kept - new.required))


class Comparison:
    def __init__(self, old: Json, new: Json) -> None:
        self.old, self.new = old, new

    def schemas(
        self, place: str, old: Any, new: Any, is_sent: bool, above: tuple = ()
    ) -> Iterator[str]:
        if old in above:
            return
        before, after = shape_of(self.old, old), shape_of(self.new, new)
        faults = list((narrowings if is_sent else widenings)(before, after))
        faults += [f"lost {name}" for name in sorted(before.properties.keys() - after.properties)]
        if before.words and after.words is not None:
            faults += [f"lost the word {word}" for word in sorted(before.words - after.words)]
        yield from (f"{place}: {fault}" for fault in faults)
        if is_sent:
            yield from self.defaults(place, before, after)

        inside = [
            (f".{name}", schema, after.properties[name])
            for name, schema in before.properties.items()
            if name in after.properties
        ]
        for name in sorted(before.parts | after.parts):
            if {"[]": "array", "{}": "object"}[name] in before.types & after.types:
                inside.append((name, before.parts.get(name, True), after.parts.get(name, True)))
        for name, old_part, new_part in inside:
            yield from self.schemas(place + name, old_part, new_part, is_sent, (*above, old))

    def defaults(self, place: str, old: Shape, new: Shape) -> Iterator[str]:
        """A program relies only on the defaults of what it could leave out."""
        for name in sorted((old.properties.keys() - old.required) & new.properties.keys()):
            before = shape_of(self.old, old.properties[name])
            after = shape_of(self.new, new.properties[name])
            is_changed = before.keywords.get("default") != after.keywords.get("default")
            if is_changed and not before.properties:
                yield f"{place}.{name}: has another default"

    def bodies(self, place: str, old: Json, new: Json, is_sent: bool) -> Iterator[str]:
        contents = resolve(self.new, new).get("content", {})
        for media_type, content in resolve(self.old, old).get("content", {}).items():
            if media_type not in contents:
                yield f"{place}: lost {media_type}"
                continue
            schemas = content.get("schema", True), contents[media_type].get("schema", True)
            yield from self.schemas(place, *schemas, is_sent)

    def operations(self, place: str, old: Json, new: Json) -> Iterator[str]:
        if old["operationId"] != new["operationId"]:
            yield f"{place}: has another operationId"
        before = old.get("security", self.old["security"])
        after = new.get("security", self.new["security"])
        if after and (not before or any(way not in after for way in before)):
            yield f"{place}: takes fewer credentials"
        yield from self.schemas(f"{place} parameters", parameters(old), parameters(new), True)

        before, after = old.get("requestBody", {}), new.get("requestBody", {})
        if after.get("required") and not before.get("required"):
            yield f"{place}: now requires a body"
        yield from self.bodies(f"{place} body", before, after, True)

        for status, response in old["responses"].items():
            if status in new["responses"]:
                yield from self.bodies(
                    f"{place} {status}", response, new["responses"][status], False
                )
            else:
                yield f"{place}: no longer answers {status}"


def parameters(operation: Json) -> Json:
    """As the schema of one object."""
    named = {f"{given['in']} {given['name']}": given for given in operation.get("parameters", [])}
    return {
        "type": "object",
        "properties": {name: given["schema"] for name, given in named.items()},
        "required": [name for name, given in named.items() if given.get("required")],
    }


def breaks(old: Json, new: Json) -> list[str]:
    comparison, found = Comparison(old, new), []
    for path, methods in old["paths"].items():
        for method, operation in methods.items():
            place = f"{method.upper()} {path}"
            if successor := new["paths"].get(path, {}).get(method):
                found += comparison.operations(place, operation, successor)
            else:
                found.append(f"{place}: is gone")
    return found
